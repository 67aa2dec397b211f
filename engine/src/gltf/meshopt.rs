//! Buffer views that `EXT_meshopt_compression` has packed.

use json::validation::USize64;
use meshopt::ffi;

use super::document::{Document, extension, part};
use super::{Result, invalid, json};

pub(super) const NAME: &str = "EXT_meshopt_compression";

#[derive(serde::Deserialize)]
#[serde(rename_all = "camelCase")]
struct Packed {
    buffer: json::Index<json::Buffer>,
    byte_offset: Option<USize64>,
    byte_length: USize64,
    byte_stride: usize,
    count: u64,
    mode: Mode,
    #[serde(default)]
    filter: Filter,
}

#[derive(Clone, Copy, Debug, serde::Deserialize)]
#[serde(rename_all = "UPPERCASE")]
enum Mode {
    Attributes,
    Triangles,
    Indices,
}

#[derive(Clone, Copy, Debug, Default, serde::Deserialize)]
#[serde(rename_all = "UPPERCASE")]
enum Filter {
    #[default]
    None,
    Octahedral,
    Quaternion,
    Exponential,
}

/// A view's bytes, if it is packed.
pub(super) fn decompressed<'a>(
    document: &'a Document<'_>,
    view: json::Index<json::buffer::View>,
) -> Result<Option<&'a [u8]>> {
    let others = document.get(view)?.extensions.as_ref().map(|it| &it.others);
    let decode = || extension(others, NAME)?.map(|packed: Packed| packed.decode(document)).transpose();
    Ok(document.decompressed.get(view.value(), decode)?.as_deref().map(bytemuck::cast_slice))
}

impl Packed {
    /// As words, since the decoders need their output aligned.
    #[expect(unsafe_code, reason = "the safe wrappers need the stride at compile time")]
    fn decode(&self, document: &Document<'_>) -> Result<Vec<u32>> {
        let &Self { byte_stride: stride, mode, filter, .. } = self;
        let is_allowed = match (mode, filter) {
            (Mode::Attributes, Filter::None | Filter::Exponential) => (4..=256).contains(&stride) && stride % 4 == 0,
            (Mode::Attributes, Filter::Octahedral) => matches!(stride, 4 | 8),
            (Mode::Attributes, Filter::Quaternion) => stride == 8,
            (Mode::Triangles, Filter::None) => matches!(stride, 2 | 4) && self.count.is_multiple_of(3),
            (Mode::Indices, Filter::None) => matches!(stride, 2 | 4),
            _ => false,
        };
        if !is_allowed {
            return Err(invalid!(
                "{NAME} has no {mode:?} with filter {filter:?} of {} elements of {stride} bytes",
                self.count
            ));
        }
        let source = part(document.buffer(self.buffer)?, self.byte_offset, self.byte_length)?;
        let count = document.budget.allow("buffer views", self.count, stride)?;
        let mut words = vec![0u32; (count * stride).div_ceil(4)];
        let decode = match mode {
            Mode::Attributes => ffi::meshopt_decodeVertexBuffer,
            Mode::Triangles => ffi::meshopt_decodeIndexBuffer,
            Mode::Indices => ffi::meshopt_decodeIndexSequence,
        };
        let output = words.as_mut_ptr().cast();
        // SAFETY: `output` has room for `count` elements, the count and stride are ones that these functions
        // take, and they are documented as safe for any `source`.
        unsafe {
            if decode(output, count, stride, source.as_ptr(), source.len()) != 0 {
                return Err(invalid!("its {NAME} data is damaged"));
            }
            match filter {
                Filter::None => {}
                Filter::Octahedral => ffi::meshopt_decodeFilterOct(output, count, stride),
                Filter::Quaternion => ffi::meshopt_decodeFilterQuat(output, count, stride),
                Filter::Exponential => ffi::meshopt_decodeFilterExp(output, count, stride),
            }
        }
        Ok(words)
    }
}
