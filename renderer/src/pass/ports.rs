//! The types of what a pass reads and writes.

use std::any::{Any, TypeId, type_name};

use crate::{Field, ShaderStruct};

/// Something that a pass reads, under the name that its shaders know it by.
#[derive(Clone, Copy)]
pub struct Input {
    pub(crate) name: &'static str,
    pub(crate) kind: InputKind,
    pub(crate) is_optional: bool,
    pub(crate) resource: Option<&'static str>,
}

#[derive(Clone, Copy)]
pub(crate) enum InputKind {
    Texture,
    Environment,
    Buffer(&'static str),
    /// With its fields and the function that writes them, if shaders read it.
    Value {
        id: TypeId,
        type_name: &'static str,
        constants: Option<(&'static [Field], WriteConstants)>,
    },
}

pub(crate) type WriteConstants = fn(&dyn Any, &mut [u8]) -> bool;

impl Input {
    /// A [`RenderTarget`](crate::RenderTarget), or a 2D `wgpu::TextureView` of the game's. For the
    /// name `source`, shaders get `source_at(uv)`, `source_texel(position)` and `source_size()`.
    pub fn texture(name: &'static str) -> Self {
        Self::new(name, InputKind::Texture)
    }

    /// An [`EnvironmentMap`](crate::EnvironmentMap). Shaders get `name_at(direction, level)`.
    pub fn environment(name: &'static str) -> Self {
        Self::new(name, InputKind::Environment)
    }

    /// A `wgpu::Buffer`, which shaders read as storage of this type, such as `array<f32>`.
    pub fn buffer(name: &'static str, wgsl_type: &'static str) -> Self {
        Self::new(name, InputKind::Buffer(wgsl_type))
    }

    /// A value that shaders read as a uniform. Each frame sends it anew.
    pub fn constants<T: ShaderStruct>(name: &'static str) -> Self {
        let write: WriteConstants = |value, bytes| value.downcast_ref::<T>().is_some_and(|value| value.write(bytes));
        let constants = (!T::FIELDS.is_empty()).then_some((T::FIELDS, write));
        Self::new(name, InputKind::Value { id: TypeId::of::<T>(), type_name: type_name::<T>(), constants })
    }

    /// A value of any type, for [`PassContext::input`](crate::PassContext::input).
    pub fn value<T: Any>(name: &'static str) -> Self {
        Self::new(name, InputKind::Value { id: TypeId::of::<T>(), type_name: type_name::<T>(), constants: None })
    }

    /// Lets the pass do without a target or a [`PerView`](crate::PerView) that nothing writes, or a value that no node
    /// [enables](crate::Node::enables).
    /// Shaders test for an input named `fog` with `@if(HAS_FOG)`.
    #[must_use]
    pub fn optional(self) -> Self {
        Self { is_optional: true, ..self }
    }

    /// Makes it an [optional](Self::optional) input that is bound to `resource` in any recipe that
    /// has one of that name. [`Node::reads`](crate::Node::reads) then passes over it.
    #[must_use]
    pub fn always_from(self, resource: &'static str) -> Self {
        Self { resource: Some(resource), ..self.optional() }
    }

    pub(crate) fn needs_enabling(&self) -> bool {
        self.is_optional && matches!(self.kind, InputKind::Value { .. })
    }

    fn new(name: &'static str, kind: InputKind) -> Self {
        Self { name, kind, is_optional: false, resource: None }
    }
}

/// Something that a pass writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Output {
    /// A colour target, or the screen.
    Color,
    /// A depth target.
    Depth,
    /// A depth target that it only tests against.
    DepthTest,
    /// A `wgpu::Buffer`. Such a pass always runs, since the game may read the buffer.
    Buffer,
    /// A [`PerView`](crate::PerView). Such a pass has no other kind of output.
    PerView,
}
