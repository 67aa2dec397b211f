//! Writes `renderq::own`: a material's parameters, textures, globals and buffers, by name.

use crate::gpu::layouts::EFFECT_GROUP;
use crate::shader::{Bindings, declare_struct};
use crate::{Field, Shader};

pub(super) fn own_module(parameters: &[Field], textures: &[&str], bindings: &Bindings) -> Shader {
    let mut text = bindings.wgsl(EFFECT_GROUP, 0);
    if !parameters.is_empty() {
        text += &declare_struct("Parameters", parameters);
        text +=
            &format!("fn parameters(material: u32) -> Parameters {{ return Parameters({}); }}\n", readers(parameters));
    }
    for (slot, name) in textures.iter().enumerate() {
        let (page, layer) =
            (format!("renderq::textures::page_{slot}"), format!("renderq::material::material_layer(material, {slot})"));
        text += &format!(
            "fn {name}_at(material: u32, uv: vec2f) -> vec4f {{ return renderq::textures::sample_{slot}(material, uv); }}\n\
             fn {name}_at_level(material: u32, uv: vec2f, level: f32) -> vec4f {{ \
                 return textureSampleLevel({page}, renderq::textures::sampler_{slot}, uv, {layer}, level); }}\n"
        );
    }
    Shader::new("renderq::own", text)
}

/// For each field, an expression that takes it from the material table.
fn readers(fields: &[Field]) -> String {
    let words = |offset: usize| format!("renderq::material::material_words(material, {})", offset / 16);
    let mut end = 0;
    let reader = |field: &Field| {
        let start = field.offset_after(end);
        end = start + field.bytes;
        if field.wgsl_type().starts_with(['a', 'm']) {
            let vectors: String =
                (start..end).step_by(16).map(|offset| format!("bitcast<vec4f>({}), ", words(offset))).collect();
            format!("{}({vectors}), ", field.wgsl_type())
        } else {
            format!(
                "bitcast<{}>({}.{}), ",
                field.wgsl_type(),
                words(start),
                &"xyzw"[start % 16 / 4..][..field.bytes / 4]
            )
        }
    };
    fields.iter().map(reader).collect()
}
