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
        let mut modules = wesl::VirtualResolver::new();
        for (name, source) in LIBRARY {
            modules
                .add_module(ModulePath::new(PathOrigin::Package("renderq".into()), vec![name.into()]), source.into());
        }
        let root = ModulePath::new(PathOrigin::Absolute, vec!["main".into()]);
        modules.add_module(root.clone(), Cow::Borrowed(self.source.trim_start_matches('\u{feff}')));

        let mut options = wesl::CompileOptions::default();
        options.features.flags.extend(features.iter().map(|&feature| (feature.into(), true.into())));
        let linked = wesl::compile_sourcemap(&root, &modules, &wesl::EscapeMangler, &options);
        linked.map(|module| module.to_string()).map_err(|error| error.to_string())
    }
}
