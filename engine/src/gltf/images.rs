//! PNG and JPEG images, as textures with mipmaps.

use std::borrow::Cow;
use std::io::Cursor;

use image::{DynamicImage, ImageDecoder, ImageReader};

use super::document::Document;
use super::{Result, invalid, json, within};
use crate::{ColorSpace, TextureData};

const LONGEST_SIDE: u32 = 16_384;

/// An image, and what a material takes its bytes for.
pub(super) type ImageUse = (json::Index<json::Image>, ColorSpace);

pub(super) fn decode(document: &Document<'_>, (index, space): ImageUse) -> Result<TextureData> {
    let (_span, image) = (tracing::info_span!("decode image").entered(), document.get(index)?);
    let read = || {
        let bytes = match (&image.uri, image.buffer_view) {
            (Some(uri), _) => Cow::Owned(document.files.read(uri)?),
            (None, Some(view)) => Cow::Borrowed(document.view(view)?.0),
            (None, None) => return Err(invalid!("it has neither a URI nor a buffer view")),
        };
        let name = image.uri.as_ref().filter(|uri| uri.len() < 200).map_or("it".into(), |uri| format!("{uri:?}"));
        let undecodable = |error: &dyn std::error::Error| invalid!("{name} cannot be decoded as PNG or JPEG: {error}");
        let reader = ImageReader::new(Cursor::new(bytes)).with_guessed_format().map_err(|error| undecodable(&error))?;
        let decoder = reader.into_decoder().map_err(|error| undecodable(&error))?;
        let (width, height) = decoder.dimensions();
        if width.max(height) > LONGEST_SIDE {
            return Err(invalid!("it is {width}×{height}, and the limit is {LONGEST_SIDE} on a side"));
        }
        document.allow(u64::from(width) * u64::from(height) * 4 / 3, size_of::<[u8; 4]>())?;
        let pixels = DynamicImage::from_decoder(decoder).map_err(|error| undecodable(&error))?.into_rgba8();
        TextureData::new(width, height, space, &pixels).map_err(|error| invalid!("{error}"))
    };
    read().map_err(within("image", index.value()))
}
