//! A game's own kinds of material.

use std::marker::PhantomData;
use std::sync::Arc;

use super::bindings::OwnBindings;
use super::{AnyGlobals, Coverage, Needs, Shading, SurfaceEffect, own_module};
use crate::range::is_size;
use crate::shader::Edits;
use crate::{
    DepthStencil, Material, MetaEffect, Parameters, Refracts, Shader, ShaderError, ShaderStruct, TextureBinding,
};

/// A buffer's name in a shader, its WGSL type, such as `array<f32>`, and the buffer.
pub type NamedBuffer<'a> = (&'static str, &'static str, &'a wgpu::Buffer);

/// What a [`CustomMaterial`] has besides its shader and parameters.
#[derive(Clone, Default)]
pub struct CustomMaterialDescriptor<'a> {
    /// The names of its textures. `bark` is read with `bark_at(material, uv)`, or in either stage
    /// with `bark_at_level(material, uv, level)`.
    pub textures: &'a [&'static str],
    /// Storage buffers, and the device that they are on.
    pub buffers: Option<(&'a wgpu::Device, &'a [NamedBuffer<'a>])>,
    /// Values that all its objects share, under the name `globals`.
    pub globals: Option<&'a AnyGlobals>,
    /// If the shader has a `displace` function, the farthest that it moves a vertex along any axis,
    /// in world units. Objects' bounds grow by this much.
    pub displacement: Option<f32>,
    /// The `@if` flags of its shader that are on, so that one file can serve several kinds.
    pub features: &'a [&'static str],
    /// Whether light falls on it.
    pub shading: Shading,
    /// What its opacity means.
    pub coverage: Coverage,
    /// Whether it shows what is behind it, by the `transmission` and the like of its `Surface`.
    pub refracts: Refracts,
    /// Whether its back is drawn too.
    pub double_sided: bool,
    /// Its depth test, bias and stencil. With more than a bias changed, it is left out of the
    /// depth-first pass and the G-buffer.
    pub depth: DepthStencil,
    /// Its [sort priority](crate::PipelineSpec::priority). Unless 0, the same holds.
    pub priority: i16,
}

/// A kind of material made of a WGSL `surface` function, perhaps a `displace` function, and a Rust
/// struct `P` of at most 112 bytes. Every standard pass can draw it.
///
/// ```
/// use renderq_renderer::{glam::Vec3, *};
///
/// shader_struct! {
///     struct Stripes { color: Vec3, per_metre: f32 }
/// }
///
/// let shader = Shader::new("stripes", "
///     import renderq::own::parameters;
///     import renderq::surface::{Point, Surface, plain_surface};
///
///     fn surface(point: Point) -> Surface {
///         let stripes = parameters(point.material);
///         var out = plain_surface(point);
///         out.base_color = stripes.color * step(0.5, fract(point.position.y * stripes.per_metre));
///         return out;
///     }
/// ");
/// # let (device, queue) = wgpu::Device::noop(&Default::default());
/// # let mut scene = Scene::new(&device, &queue);
/// let striped = CustomMaterial::<Stripes>::new(shader, &Default::default())?;
/// let wasp = scene.add_material(striped.with(&Stripes { color: Vec3::new(1.0, 0.7, 0.0), per_metre: 40.0 }, []))?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct CustomMaterial<P> {
    effects: MetaEffect,
    parameters: PhantomData<fn(P)>,
}

impl<P: ShaderStruct> CustomMaterial<P> {
    /// Checks the shader against `P` and the descriptor. It is an error for it to use a parameter,
    /// texture, buffer or global that they lack, or as another type than they give.
    pub fn new(shader: Shader, descriptor: &CustomMaterialDescriptor<'_>) -> Result<Self, ShaderError> {
        let &CustomMaterialDescriptor { textures, buffers, globals, displacement, .. } = descriptor;
        let refusal = |cause: String| Err(ShaderError { shader: shader.name().into(), line: None, cause });
        if textures.len() > Material::TEXTURES {
            return refusal(format!("it has {} textures, and a material holds {}", textures.len(), Material::TEXTURES));
        } else if displacement.is_some_and(|margin| !is_size(margin)) {
            return refusal("its displacement is not a distance".into());
        }

        let own = match OwnBindings::new(buffers, globals) {
            Ok(own) => own,
            Err(cause) => return refusal(cause),
        };
        let module = own_module(P::FIELDS, textures, &own.as_ref().map(|own| own.declared.clone()).unwrap_or_default());
        let needs = Needs {
            features: [&["CUSTOM", "NORMALS", "TANGENTS", "UVS"], descriptor.features].concat(),
            material_textures: !textures.is_empty(),
        };
        // These words are the only ways to the time, and a file may gain them when it is saved.
        let reads_time = ["time", "view"].iter().any(|word| shader.text(&Edits::default()).contains(word));
        let effect = SurfaceEffect {
            is_animated: reads_time || shader.path().is_some() || own.is_some(),
            refracts: descriptor.refracts,
            shading: descriptor.shading,
            coverage: descriptor.coverage,
            double_sided: descriptor.double_sided,
            displacement,
            depth: descriptor.depth.clone(),
            priority: descriptor.priority,
            bindings: own.map(Arc::new),
            ..SurfaceEffect::new(shader, module, needs)
        };
        let spec = effect.spec("COLOR", None);
        let edits = Edits::default();
        let program = spec.program(&edits);
        program.guarded(|| program.check())?;
        Ok(Self { effects: effect.into(), parameters: PhantomData })
    }

    /// A material of this kind, with textures in the descriptor's order. Any left out are white.
    pub fn with<const N: usize>(&self, parameters: &P, textures: [TextureBinding; N]) -> Material {
        const { assert!(N <= Material::TEXTURES, "a material holds 8 textures") };
        let textures = std::array::from_fn(|slot| textures.get(slot).copied());
        Material { effects: self.effects.clone(), parameters: Parameters::new(parameters), textures }
    }
}
