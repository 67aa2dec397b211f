//! A parsed file, whose buffers are fetched when they are first needed.

use std::borrow::Cow;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use json::root::Get;
use json::validation::{Checked, USize64};
use serde_json::{Map, Value};

use super::files::Files;
use super::{GltfFault, Result, container, invalid, json, within};

/// The most that a file's accessors, meshes and images may decode to.
const MOST_BYTES: u64 = 8 << 30;

/// Something that is worked out once for each entry of a list, by the first thread to need it.
pub(super) struct Cache<T>(Vec<OnceLock<Result<T>>>);

impl<T> Cache<T> {
    fn new<Entry>(list: &[Entry]) -> Self {
        Self(list.iter().map(|_| OnceLock::new()).collect())
    }

    pub(super) fn get(&self, index: usize, work: impl FnOnce() -> Result<T>) -> Result<&T> {
        self.0[index].get_or_init(work).as_ref().map_err(Clone::clone)
    }
}

pub(super) struct Document<'a> {
    pub(super) root: json::Root,
    pub(super) files: Files<'a>,
    binary: Option<&'a [u8]>,
    buffers: Cache<Cow<'a, [u8]>>,
    #[cfg(feature = "meshopt")]
    pub(super) decompressed: Cache<Vec<u32>>,
    pub(super) floats: Cache<Arc<[f32]>>,
    decoded_bytes: AtomicU64,
}

impl<'a> Document<'a> {
    pub(super) fn new(bytes: &'a [u8], files: Files<'a>) -> Result<Self> {
        let (root, binary) = container::parse(bytes)?;
        Ok(Self {
            buffers: Cache::new(&root.buffers),
            #[cfg(feature = "meshopt")]
            decompressed: Cache::new(&root.buffer_views),
            floats: Cache::new(&root.accessors),
            root,
            files,
            binary,
            decoded_bytes: AtomicU64::new(0),
        })
    }

    pub(super) fn get<T>(&self, index: json::Index<T>) -> Result<&T>
    where
        json::Root: Get<T>,
    {
        let kind = || std::any::type_name::<T>().rsplit("::").next().unwrap_or_default().to_lowercase();
        self.root.get(index).ok_or_else(|| invalid!("there is no {} {index}", kind()))
    }

    /// Counts memory before it is taken, and returns the count of things as a size.
    pub(super) fn allow(&self, count: u64, bytes_each: usize) -> Result<usize> {
        let bytes = count.saturating_mul(bytes_each as u64).min(MOST_BYTES + 1);
        let is_within = self.decoded_bytes.fetch_add(bytes, Ordering::Relaxed) + bytes <= MOST_BYTES;
        usize::try_from(count).ok().filter(|_| is_within).ok_or(GltfFault::TooLarge(MOST_BYTES))
    }

    pub(super) fn buffer(&self, index: json::Index<json::Buffer>) -> Result<&[u8]> {
        let json::Buffer { uri, byte_length, .. } = self.get(index)?;
        let fetch = || match (uri, self.binary) {
            (Some(uri), _) => self.files.read(uri).map(Cow::Owned),
            (None, Some(binary)) if index.value() == 0 => Ok(Cow::Borrowed(binary)),
            (None, _) => Err(invalid!("it has no URI, and is not the binary chunk")),
        };
        self.buffers
            .get(index.value(), fetch)
            .and_then(|bytes| part(bytes, None, *byte_length))
            .map_err(within("buffer", index.value()))
    }

    /// A buffer view's bytes, and its stride if it has one.
    pub(super) fn view(&self, index: json::Index<json::buffer::View>) -> Result<(&[u8], Option<usize>)> {
        let view = self.get(index)?;
        let bytes = || {
            #[cfg(feature = "meshopt")]
            if let Some(decompressed) = super::meshopt::decompressed(self, index)? {
                return part(decompressed, None, view.byte_length);
            }
            part(self.buffer(view.buffer)?, view.byte_offset, view.byte_length)
        };
        let stride = view.byte_stride.map(|stride| stride.0).filter(|&stride| stride > 0);
        Ok((bytes().map_err(within("buffer view", index.value()))?, stride))
    }
}

pub(super) fn part(bytes: &[u8], offset: Option<USize64>, USize64(length): USize64) -> Result<&[u8]> {
    let start = offset.unwrap_or_default().0;
    match start.saturating_add(length) {
        end if end <= bytes.len() as u64 => Ok(&bytes[start as usize..end as usize]),
        end => Err(invalid!("it needs {end} bytes, and there are only {}", bytes.len())),
    }
}

/// A value that glTF has a fixed list for.
pub(super) fn known<T: Copy>(value: Checked<T>, field: &str) -> Result<T> {
    match value {
        Checked::Valid(value) => Ok(value),
        Checked::Invalid => Err(invalid!("its {field} is none that glTF has")),
    }
}

/// An extension that `gltf-json` does not parse in this place.
pub(super) fn extension<T: serde::de::DeserializeOwned>(
    others: Option<&Map<String, Value>>,
    name: &str,
) -> Result<Option<T>> {
    let value = others.and_then(|others| others.get(name));
    value.map(|value| container::typed(value.clone()).map_err(|fault| invalid!("{name}: {fault}"))).transpose()
}
