//! Colours in the API are linear. Image files and colour pickers give sRGB.

/// One sRGB channel, from 0 to 1, as linear light.
pub fn srgb_to_linear(value: f32) -> f32 {
    if value <= 0.04045 { value / 12.92 } else { ((value + 0.055) / 1.055).powf(2.4) }
}

/// One channel of linear light as sRGB, from 0 to 1.
pub fn linear_to_srgb(value: f32) -> f32 {
    if value <= 0.003_130_8 { value * 12.92 } else { 1.055 * value.powf(1.0 / 2.4) - 0.055 }
}

/// Whether `format` stores sRGB values that the shader has to encode, since the device will not.
pub(crate) fn needs_srgb_encoding(format: wgpu::TextureFormat) -> bool {
    use wgpu::TextureFormat::*;
    let is_float =
        matches!(format, R16Float | Rg16Float | Rgba16Float | R32Float | Rg32Float | Rgba32Float | Rg11b10Ufloat);
    !is_float && !format.has_srgb_suffix()
}
