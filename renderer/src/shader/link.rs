//! Resolves imports and `@if`s.

use std::borrow::Cow;
use std::path::PathBuf;

use wesl::syntax::{ModulePath, PathOrigin};

use super::{Shader, diagnose};
use crate::ShaderError;

/// The modules under `renderq::` that every shader has.
const LIBRARY: [(&str, &str); 16] = [
    ("renderq::view", include_str!("view.wesl")),
    ("renderq::object", include_str!("object.wesl")),
    ("renderq::pose", include_str!("../mesh/pose/pose.wesl")),
    ("renderq::material", include_str!("material.wesl")),
    ("renderq::textures", include_str!("textures.wesl")),
    ("renderq::surface", include_str!("surface.wesl")),
    ("renderq::lighting", include_str!("lighting.wesl")),
    ("renderq::lights", include_str!("../light_grid/lights.wesl")),
    ("renderq::shadows", include_str!("../shadows/shadows.wesl")),
    ("renderq::environment", include_str!("../environment/environment.wesl")),
    ("renderq::reflection", include_str!("../reflection/reflection.wesl")),
    ("renderq::refraction", include_str!("../refraction/refraction.wesl")),
    ("renderq::atmosphere", include_str!("atmosphere.wesl")),
    ("renderq::gbuffer", include_str!("gbuffer.wesl")),
    ("renderq::noise", include_str!("noise.wesl")),
    ("renderq::screen", include_str!("screen.wesl")),
];

/// The text of the files that have been saved since they were loaded.
pub(crate) type Edits = foldhash::HashMap<PathBuf, String>;

/// All that goes into one shader module.
pub(crate) struct Program<'a> {
    pub(crate) root: &'a Shader,
    /// Further modules under `renderq::`.
    pub(crate) modules: Vec<(&'static str, &'a Shader)>,
    pub(crate) features: Vec<String>,
    pub(crate) edits: &'a Edits,
}

impl Program<'_> {
    /// Plain WGSL.
    pub(crate) fn link(&self) -> Result<String, ShaderError> {
        self.compile(false).map(|linked| linked.to_string())
    }

    /// Links and type-checks, which wgpu does too. This names the place in the source files.
    pub(crate) fn check(&self) -> Result<(), ShaderError> {
        diagnose::check(self, &self.compile(false)?)
    }

    fn compile(&self, keep_root: bool) -> Result<wesl::CompileResult, ShaderError> {
        let mut options = wesl::CompileOptions { keep_root, ..Default::default() };
        options.features.flags.extend(self.features.iter().map(|feature| (feature.clone(), true.into())));
        let linked = wesl::compile_sourcemap(&root_path(), self, &wesl::EscapeMangler, &options);
        linked.map_err(|error| diagnose::link_error(self, error))
    }

    /// Its own modules, and then the root.
    pub(super) fn paths(&self) -> impl Iterator<Item = ModulePath> {
        let path = |&(name, _): &(&str, _)| ModulePath::new(PathOrigin::Package("renderq".into()), vec![name.into()]);
        self.modules.iter().map(path).chain([root_path()])
    }

    /// The name and the text of a module.
    pub(super) fn module(&self, path: &ModulePath) -> Option<(&str, &str)> {
        let named = |shader| (Shader::name(shader), Shader::text(shader, self.edits).trim_start_matches('\u{feff}'));
        match (&path.origin, &path.components[..]) {
            _ if *path == root_path() => Some(named(self.root)),
            (PathOrigin::Package(package), [name]) if package == "renderq" => {
                let own = self.modules.iter().find(|module| module.0 == name).map(|module| named(module.1));
                own.or_else(|| LIBRARY.into_iter().find(|module| module.0.strip_prefix("renderq::") == Some(name)))
            }
            _ => None,
        }
    }
}

pub(super) fn root_path() -> ModulePath {
    ModulePath::new(PathOrigin::Absolute, vec!["main".into()])
}

impl wesl::Resolver for Program<'_> {
    fn resolve_source<'a>(&'a self, path: &ModulePath) -> Result<Cow<'a, str>, wesl::ResolveError> {
        let unknown = || wesl::ResolveError::ModuleNotFound(path.clone(), "it is not in the library".into());
        self.module(path).map(|(_, text)| Cow::Borrowed(text)).ok_or_else(unknown)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_function_of_the_library_is_valid() {
        for (name, text) in LIBRARY {
            let program =
                Program { root: &Shader::new(name, text), modules: vec![], features: vec![], edits: &Edits::default() };
            let linked = program.compile(true).unwrap();
            assert!(linked.to_string().len() > 20, "{name} was stripped");
            diagnose::check(&program, &linked).unwrap_or_else(|error| panic!("{error}"));
        }
    }
}
