//! Shader source, and the library that it can import.

use std::borrow::Cow;

use wesl::syntax::{ModulePath, PathOrigin};

/// The modules under `renderq::`.
const LIBRARY: [(&str, &str); 6] = [
    ("view", include_str!("view.wesl")),
    ("object", include_str!("object.wesl")),
    ("material", include_str!("material.wesl")),
    ("textures", include_str!("textures.wesl")),
    ("lighting", include_str!("lighting.wesl")),
    ("screen", include_str!("screen.wesl")),
];

/// WGSL with [WESL](https://wesl-lang.dev)'s `import` and `@if`.
///
/// It can import from `renderq::view`, `object`, `material`, `textures`, `lighting` and `screen`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Shader {
    name: Cow<'static, str>,
    source: Cow<'static, str>,
}

impl Shader {
    /// Source code, and the name that errors give it.
    pub fn new(name: impl Into<Cow<'static, str>>, source: impl Into<Cow<'static, str>>) -> Self {
        Self { name: name.into(), source: source.into() }
    }

    /// The name that errors give it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Plain WGSL, with imports resolved and `features` on.
    pub(crate) fn link(&self, features: &[&str]) -> Result<String, String> {
        let root = ModulePath::new(PathOrigin::Absolute, vec!["main".into()]);
        let mut options = wesl::CompileOptions::default();
        options.features.flags.extend(features.iter().map(|&feature| (feature.into(), true.into())));
        let linked =
            wesl::compile_sourcemap(&root, &Modules { root: &root, shader: self }, &wesl::EscapeMangler, &options);
        // The message comes coloured for a terminal, wherever it may end up.
        linked
            .map(|module| module.to_string())
            .map_err(|error| anstream::adapter::strip_str(&error.to_string()).to_string())
    }
}

/// A shader, and the library.
struct Modules<'a> {
    root: &'a ModulePath,
    shader: &'a Shader,
}

impl wesl::Resolver for Modules<'_> {
    fn resolve_source<'a>(&'a self, path: &ModulePath) -> Result<Cow<'a, str>, wesl::ResolveError> {
        let source = match &path.origin {
            _ if path == self.root => Some(self.shader.source.trim_start_matches('\u{feff}')),
            PathOrigin::Package(package) if package == "renderq" => {
                LIBRARY.into_iter().find(|(name, _)| path.components == [*name]).map(|(_, source)| source)
            }
            _ => None,
        };
        let unknown = || wesl::ResolveError::ModuleNotFound(path.clone(), "it is not in the library".into());
        source.map(Cow::Borrowed).ok_or_else(unknown)
    }

    fn display_name(&self, path: &ModulePath) -> Option<String> {
        (path == self.root).then(|| self.shader.name().into())
    }
}
