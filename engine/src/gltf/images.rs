//! PNG and JPEG images, as textures with mipmaps.

use std::borrow::Cow;
use std::io::Cursor;

use image::{DynamicImage, ImageDecoder, ImageReader};

use super::document::Document;
use super::{GltfFault, Result, invalid, json, within};
use crate::load::LONGEST_SIDE;
use crate::{ColorSpace, TextureData};

/// An image, and what a material takes its bytes for.
pub(super) type ImageUse = (json::Index<json::Image>, ColorSpace);

/// An image whose size is known and has been allowed.
pub(super) struct Encoded<'a> {
    index: usize,
    space: ColorSpace,
    uri: Option<&'a str>,
    bytes: Cow<'a, [u8]>,
}

impl<'a> Encoded<'a> {
    pub(super) fn open(document: &'a Document<'_>, (index, space): ImageUse) -> Result<Self> {
        let image = document.get(index)?;
        // Any number of images can name the same bytes, and each goes through them all.
        let allow_bytes = |count: u64| document.read_budget.allow("images", count, 1).map(|_| count);
        let open = || {
            let bytes = match (&image.uri, image.buffer_view) {
                (Some(uri), _) => Cow::Owned(document.files.read(uri, allow_bytes)?),
                (None, Some(view)) => {
                    let (bytes, _) = document.view(view)?;
                    allow_bytes(bytes.len() as u64).map(|_| Cow::Borrowed(bytes))?
                }
                (None, None) => return Err(invalid!("it has neither a URI nor a buffer view")),
            };
            let encoded = Self { index: index.value(), space, uri: image.uri.as_deref(), bytes };
            let (width, height) = encoded.decoder()?.dimensions();
            if width.max(height) > LONGEST_SIDE {
                return Err(invalid!("it is {width}×{height}, and the limit is {LONGEST_SIDE} on a side"));
            }
            document.budget.allow("images", u64::from(width) * u64::from(height) * 4 / 3, size_of::<[u8; 4]>())?;
            Ok(encoded)
        };
        open().map_err(within("image", index.value()))
    }

    pub(super) fn decode(self) -> Result<TextureData> {
        let _span = tracing::info_span!("decode image").entered();
        let decode = || {
            let pixels = DynamicImage::from_decoder(self.decoder()?).map_err(|error| self.undecodable(&error))?;
            TextureData::new(pixels.width(), pixels.height(), self.space, &pixels.into_rgba8())
                .map_err(|error| invalid!("{error}"))
        };
        decode().map_err(within("image", self.index))
    }

    fn decoder(&self) -> Result<impl ImageDecoder> {
        let reader = ImageReader::new(Cursor::new(&self.bytes[..])).with_guessed_format();
        reader.map_err(|error| self.undecodable(&error))?.into_decoder().map_err(|error| self.undecodable(&error))
    }

    fn undecodable(&self, error: &dyn std::error::Error) -> GltfFault {
        let name = self.uri.filter(|uri| uri.len() < 200).map_or("it".into(), |uri| format!("{uri:?}"));
        invalid!("{name} cannot be decoded as PNG or JPEG: {error}")
    }
}
