//! Shader source, the library that it can import, and the code that is generated for it.

mod bindings;
mod diagnose;
mod limits;
mod link;
mod value;

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub(crate) use bindings::{Binding, BindingKind, Bindings};
pub(crate) use link::{Edits, Program};
pub(crate) use value::declare_struct;
pub use value::{Field, ShaderStruct, ShaderValue};

use crate::ShaderError;

/// WGSL with [WESL](https://wesl-lang.dev)'s `import` and `@if`. It can import the library under
/// `renderq::`, which the manual lists.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Shader(Arc<Source>);

#[derive(Debug, PartialEq, Eq, Hash)]
struct Source {
    name: Cow<'static, str>,
    text: Cow<'static, str>,
    path: Option<PathBuf>,
}

impl Shader {
    /// Source code, and the name that errors give it.
    pub fn new(name: impl Into<Cow<'static, str>>, text: impl Into<Cow<'static, str>>) -> Self {
        Self(Arc::new(Source { name: name.into(), text: text.into(), path: None }))
    }

    /// Reads a file. A process that draws with it reloads it whenever it is saved, and keeps the
    /// last version that worked.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, ShaderError> {
        let path = path.as_ref();
        let text = read(path)?.into();
        // The program may change its working directory later.
        let absolute = std::path::absolute(path).unwrap_or_else(|_| path.into());
        Ok(Self(Arc::new(Source { name: path.display().to_string().into(), text, path: Some(absolute) })))
    }

    /// The name that errors give it.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    pub(crate) fn path(&self) -> Option<&Path> {
        self.0.path.as_deref()
    }

    /// Its text, or what has since been saved over it.
    pub(crate) fn text<'a>(&'a self, edits: &'a Edits) -> &'a str {
        self.path().and_then(|path| edits.get(path)).map_or(&self.0.text, String::as_str)
    }
}

pub(crate) fn read(path: &Path) -> Result<String, ShaderError> {
    let failure = |error: std::io::Error| ShaderError {
        shader: path.display().to_string(),
        line: None,
        cause: error.to_string(),
    };
    crate::text_file::read(path, limits::MOST_BYTES).map_err(failure)
}
