//! The bytes behind a URI.

use std::io;
use std::path::{Component, Path};

use super::{GltfFault, Result};

pub(super) struct Files<'a> {
    pub(super) root: &'a Path,
    pub(super) model: &'a Path,
}

/// A device or a pipe might never end.
pub(super) fn read_regular(path: &Path) -> io::Result<Vec<u8>> {
    if path.metadata()?.is_file() { std::fs::read(path) } else { Err(io::Error::other("it is not a regular file")) }
}

impl Files<'_> {
    pub(super) fn read(&self, uri: &str) -> Result<Vec<u8>> {
        let bytes = match data_url::DataUrl::process(uri) {
            Ok(data) => data.decode_to_vec().map(|(bytes, _)| bytes).map_err(|_| "is not valid base64".into()),
            Err(_) => self.read_relative(uri),
        };
        bytes.map_err(|reason| GltfFault::Uri { uri: uri.chars().take(200).collect(), reason })
    }

    fn read_relative(&self, uri: &str) -> Result<Vec<u8>, String> {
        let decoded = percent_encoding::percent_decode_str(uri).decode_utf8().map_err(|_| "is not UTF-8")?;
        // Some exporters write Windows paths.
        let decoded = decoded.replace('\\', "/");
        let has_scheme = uri.split('/').next().is_some_and(|first| first.contains(':'));
        if has_scheme
            || Path::new(&decoded).components().any(|part| matches!(part, Component::Prefix(_) | Component::RootDir))
        {
            return Err("is not a relative path".into());
        }
        let unreadable = |error: io::Error| format!("cannot be read: {error}");
        let path = self.model.with_file_name(decoded).canonicalize().map_err(unreadable)?;
        let root = self
            .root
            .join(".")
            .canonicalize()
            .map_err(|error| format!("needs the asset root {}: {error}", self.root.display()))?;
        if !path.starts_with(&root) {
            return Err(format!("is outside the asset root {}", root.display()));
        }
        read_regular(&path).map_err(unreadable)
    }
}
