//! The plugins that most apps have.

use crate::{App, AppBuilder, Recipe, Renderer};

impl App {
    /// A builder with a [`Renderer`] of `recipe`, and as far as their features are on, input, a UI and the
    /// inspector. It has no window and no camera plugin.
    pub fn standard(recipe: Recipe) -> AppBuilder {
        let builder = Self::builder().plugin_with(|gpu| Renderer::new(gpu, recipe));
        #[cfg(feature = "window")]
        let builder = builder.plugin(crate::window::Input::default());
        #[cfg(feature = "ui")]
        let builder = builder.plugin_with(crate::Ui::new).plugin(crate::Inspector::default());
        builder
    }
}
