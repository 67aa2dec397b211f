//! Brings the HDR picture into the range of the screen.

use crate::{Input, Node, Resources, SCREEN, ScreenEffect, Shader, ShaderValue};

crate::shader_struct! {
    /// `tone mapping`: exposure, and the curve from light to the screen.
    #[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
    #[serde(default)]
    pub struct ToneMapping {
        /// The curve.
        pub curve: ToneCurve,
        /// Manual exposure, in stops. A view's own and the automatic one apply too.
        pub exposure: f32,
    }
}

impl Default for ToneMapping {
    fn default() -> Self {
        Self { curve: ToneCurve::Neutral, exposure: 0.0 }
    }
}

impl ToneMapping {
    /// The group `display`. It reads `hdr`, and `exposure` if anything writes that, and writes the screen.
    pub fn node(resources: &mut Resources) -> Node {
        resources.add_settings("tone mapping", Self::default());
        super::add_exposure(resources);
        let inputs =
            [Input::texture("picture"), Input::texture("stops").optional(), Input::constants::<Self>("settings")];
        let effect = ScreenEffect::new(Shader::new("tone mapping", include_str!("tone_mapping.wesl")), inputs);
        let passes = [
            // Nothing needs this while tone mapping is on, so it runs only in its place.
            Node::pass("copy to screen", ScreenEffect::copy()).reads(["hdr"]).writes([SCREEN]),
            Node::pass("tone mapping", effect).reads(["hdr", "exposure", "tone mapping"]).filters(SCREEN),
        ];
        Node::group("display", passes)
    }
}

/// How light brighter than the screen can show is brought into its range.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ToneCurve {
    /// It is not: the screen clips it.
    None,
    /// Khronos PBR Neutral, which keeps base colours true and rolls highlights off to white.
    Neutral,
    /// Troy Sobotka's AgX, which fades bright colours towards white as film does.
    AgX,
}

impl ShaderValue for ToneCurve {
    const WGSL: &'static str = u32::WGSL;
    const BYTES: usize = u32::BYTES;

    fn write(&self, bytes: &mut [u8]) -> bool {
        (*self as u32).write(bytes)
    }
}
