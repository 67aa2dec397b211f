// The material's textures. The pipeline must set `material_textures`.

import renderq::material::material_layer;

@group(2) @binding(0) var page_0: texture_2d_array<f32>;
@group(2) @binding(1) var page_1: texture_2d_array<f32>;
@group(2) @binding(2) var page_2: texture_2d_array<f32>;
@group(2) @binding(3) var page_3: texture_2d_array<f32>;
@group(2) @binding(4) var page_4: texture_2d_array<f32>;
@group(2) @binding(5) var page_5: texture_2d_array<f32>;
@group(2) @binding(6) var page_6: texture_2d_array<f32>;
@group(2) @binding(7) var page_7: texture_2d_array<f32>;

@group(2) @binding(8) var sampler_0: sampler;
@group(2) @binding(9) var sampler_1: sampler;
@group(2) @binding(10) var sampler_2: sampler;
@group(2) @binding(11) var sampler_3: sampler;
@group(2) @binding(12) var sampler_4: sampler;
@group(2) @binding(13) var sampler_5: sampler;
@group(2) @binding(14) var sampler_6: sampler;
@group(2) @binding(15) var sampler_7: sampler;

fn sample_0(material: u32, uv: vec2f) -> vec4f { return textureSample(page_0, sampler_0, uv, material_layer(material, 0)); }
fn sample_1(material: u32, uv: vec2f) -> vec4f { return textureSample(page_1, sampler_1, uv, material_layer(material, 1)); }
fn sample_2(material: u32, uv: vec2f) -> vec4f { return textureSample(page_2, sampler_2, uv, material_layer(material, 2)); }
fn sample_3(material: u32, uv: vec2f) -> vec4f { return textureSample(page_3, sampler_3, uv, material_layer(material, 3)); }
fn sample_4(material: u32, uv: vec2f) -> vec4f { return textureSample(page_4, sampler_4, uv, material_layer(material, 4)); }
fn sample_5(material: u32, uv: vec2f) -> vec4f { return textureSample(page_5, sampler_5, uv, material_layer(material, 5)); }
fn sample_6(material: u32, uv: vec2f) -> vec4f { return textureSample(page_6, sampler_6, uv, material_layer(material, 6)); }
fn sample_7(material: u32, uv: vec2f) -> vec4f { return textureSample(page_7, sampler_7, uv, material_layer(material, 7)); }
