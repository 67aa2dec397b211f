//! The bytes behind a URI.

use std::io;
use std::path::{Component, Path, PathBuf};

use super::{GltfFault, Result};
use crate::load;

#[derive(Clone, Copy)]
pub(super) struct Files<'a> {
    pub(super) root: &'a Path,
    pub(super) model: &'a Path,
}

fn unreadable(error: io::Error) -> String {
    format!("cannot be read: {error}")
}

impl Files<'_> {
    pub(super) fn read_model(&self) -> Result<Vec<u8>> {
        let bytes = load::open(self.model).and_then(load::read_all);
        bytes.map_err(|error| GltfFault::Unreadable(error.to_string()))
    }

    /// Given the size of a file, `wanted` says how much of it to read, or refuses it.
    pub(super) fn read(&self, uri: &str, wanted: impl FnOnce(u64) -> Result<u64>) -> Result<Vec<u8>> {
        let fault = |reason| GltfFault::Uri { uri: uri.chars().take(200).collect(), reason };
        if let Ok(data) = data_url::DataUrl::process(uri) {
            return data.decode_to_vec().map(|(bytes, _)| bytes).map_err(|_| fault("is not valid base64".into()));
        }
        let path = self.locate(uri).map_err(fault)?;
        let mut file = load::open(&path).map_err(unreadable).map_err(fault)?;
        file.set_limit(wanted(file.limit())?);
        load::read_all(file).map_err(unreadable).map_err(fault)
    }

    fn locate(&self, uri: &str) -> Result<PathBuf, String> {
        let decoded = percent_encoding::percent_decode_str(uri).decode_utf8().map_err(|_| "is not UTF-8")?;
        // Some exporters write Windows paths.
        let decoded = decoded.replace('\\', "/");
        let has_scheme = uri.split('/').next().is_some_and(|first| first.contains(':'));
        if has_scheme
            || Path::new(&decoded).components().any(|part| matches!(part, Component::Prefix(_) | Component::RootDir))
        {
            return Err("is not a relative path".into());
        }
        let path = self.model.with_file_name(decoded).canonicalize().map_err(unreadable)?;
        let root = self
            .root
            .join(".")
            .canonicalize()
            .map_err(|error| format!("needs the asset root {}: {error}", self.root.display()))?;
        if !path.starts_with(&root) {
            return Err(format!("is outside the asset root {}", root.display()));
        }
        Ok(path)
    }
}
