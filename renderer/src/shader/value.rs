//! Rust structs that shaders read. Their WGSL is generated, so the two layouts cannot differ.

use glam::{Mat4, Vec2, Vec3, Vec4};

use crate::range::in_range;

/// Defines a struct that shaders can read, with fields of [`ShaderValue`] types.
///
/// ```
/// use renderq_renderer::{glam::Vec3, shader_struct};
///
/// shader_struct! {
///     #[derive(Clone, Default)]
///     pub struct Wind {
///         pub strength: f32,
///         pub direction: Vec3,
///     }
/// }
/// ```
#[macro_export]
macro_rules! shader_struct {
    (
        $(#[$attribute:meta])*
        $visibility:vis struct $name:ident {
            $($(#[$field_attribute:meta])* $field_visibility:vis $field:ident: $type:ty),+ $(,)?
        }
    ) => {
        $(#[$attribute])*
        $visibility struct $name {
            $($(#[$field_attribute])* $field_visibility $field: $type,)+
        }

        impl $crate::ShaderStruct for $name {
            const FIELDS: &'static [$crate::Field] = &[$($crate::Field::of::<$type>(stringify!($field))),+];

            fn write(&self, bytes: &mut [u8]) -> bool {
                let mut end = 0;
                $($crate::Field::write(&self.$field, bytes, &mut end))&+
            }
        }
    };
}

/// A struct that shaders can read. [`shader_struct!`] implements it, and `()` has no fields.
pub trait ShaderStruct: Send + Sync + 'static {
    /// The fields, in order.
    const FIELDS: &'static [Field];

    /// Writes the fields as WGSL lays them out. Returns whether all numbers were within ±1e15.
    fn write(&self, bytes: &mut [u8]) -> bool;
}

impl ShaderStruct for () {
    const FIELDS: &'static [Field] = &[];

    fn write(&self, _: &mut [u8]) -> bool {
        true
    }
}

/// A type for a field of a [`ShaderStruct`]: `f32`, `u32`, `i32`, glam's `Vec2`, `Vec3`, `Vec4` and
/// `Mat4`, or an array of `Vec4`.
pub trait ShaderValue {
    /// Its WGSL type, or `array` for an array of `vec4f`.
    const WGSL: &'static str;
    /// Its size in WGSL.
    const BYTES: usize;

    /// Fills `bytes`, and returns whether its numbers were within ±1e15.
    fn write(&self, bytes: &mut [u8]) -> bool;
}

macro_rules! values {
    ($([$($generics:tt)*] $type:ty: $wgsl:literal, $is_float:literal;)*) => {$(
        impl<$($generics)*> ShaderValue for $type {
            const WGSL: &'static str = $wgsl;
            const BYTES: usize = size_of::<Self>();

            #[inline]
            fn write(&self, bytes: &mut [u8]) -> bool {
                bytes.copy_from_slice(bytemuck::bytes_of(self));
                !$is_float || in_range(bytemuck::cast_slice(bytemuck::bytes_of(self)))
            }
        }
    )*};
}

values! {
    [] u32: "u32", false;
    [] i32: "i32", false;
    [] f32: "f32", true;
    [] Vec2: "vec2f", true;
    [] Vec3: "vec3f", true;
    [] Vec4: "vec4f", true;
    [] Mat4: "mat4x4f", true;
    [const N: usize] [Vec4; N]: "array", true;
}

/// One field of a [`ShaderStruct`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Field {
    pub(crate) name: &'static str,
    wgsl: &'static str,
    pub(crate) bytes: usize,
}

impl Field {
    /// A field of type `T`.
    pub const fn of<T: ShaderValue>(name: &'static str) -> Self {
        Self { name, wgsl: T::WGSL, bytes: T::BYTES }
    }

    /// Writes `value` as the field after the one that ended at `end`, and moves `end` past it.
    #[inline]
    pub fn write<T: ShaderValue>(value: &T, bytes: &mut [u8], end: &mut usize) -> bool {
        let start = Self::of::<T>("").offset_after(*end);
        *end = start + T::BYTES;
        value.write(&mut bytes[start..*end])
    }

    /// The size of a struct of `fields`, as a uniform.
    pub(crate) const fn total_bytes(fields: &[Self]) -> usize {
        let (mut index, mut end) = (0, 0);
        while index < fields.len() {
            end = fields[index].offset_after(end) + fields[index].bytes;
            index += 1;
        }
        end.next_multiple_of(size_of::<Vec4>())
    }

    pub(crate) const fn offset_after(&self, end: usize) -> usize {
        end.next_multiple_of(if self.bytes > size_of::<Vec2>() { size_of::<Vec4>() } else { self.bytes })
    }

    pub(crate) fn wgsl_type(&self) -> String {
        if self.wgsl == "array" {
            format!("array<vec4f, {}>", self.bytes / size_of::<Vec4>())
        } else {
            self.wgsl.into()
        }
    }
}

pub(crate) fn declare_struct(name: &str, fields: &[Field]) -> String {
    let members: String = fields.iter().map(|field| format!(" {}: {},", field.name, field.wgsl_type())).collect();
    format!("struct {name} {{{members} }}\n")
}
