//! A parsed file, whose buffers are fetched when they are first needed.

use std::borrow::Cow;
use std::sync::OnceLock;

use json::root::Get;
use json::validation::{Checked, USize64};
use serde_json::{Map, Value};

use super::accessors::Floats;
use super::budget::Budget;
use super::files::Files;
use super::{Result, container, invalid, json, within};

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
    pub(super) decompressed: Cache<Option<Vec<u32>>>,
    pub(super) floats: Cache<Floats>,
    /// For what is read, and for what that decodes to.
    pub(super) read_budget: Budget,
    pub(super) budget: Budget,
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
            read_budget: Budget::default(),
            budget: Budget::default(),
        })
    }

    pub(super) fn get<T>(&self, index: json::Index<T>) -> Result<&T>
    where
        json::Root: Get<T>,
    {
        let kind = || std::any::type_name::<T>().rsplit("::").next().unwrap_or_default().to_lowercase();
        self.root.get(index).ok_or_else(|| invalid!("there is no {} {index}", kind()))
    }

    /// Each is read at most once, except for indices, which their primitives count again.
    pub(super) fn allow_buffers_and_accessors(&self) -> Result<()> {
        for buffer in self.root.buffers.iter().filter(|buffer| buffer.uri.is_some()) {
            self.read_budget.allow("buffers", buffer.byte_length.0, 1)?;
        }
        for accessor in &self.root.accessors {
            let width = known(accessor.type_, "type").map_or(0, |kind| kind.multiplicity());
            self.budget.allow("accessors", self.possible_count(accessor), width * size_of::<f32>())?;
        }
        Ok(())
    }

    pub(super) fn buffer(&self, index: json::Index<json::Buffer>) -> Result<&[u8]> {
        let json::Buffer { uri, byte_length, .. } = self.get(index)?;
        let fetch = || match (uri, self.binary) {
            (Some(uri), _) => self.files.read(uri, |size| Ok(size.min(byte_length.0))).map(Cow::Owned),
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
