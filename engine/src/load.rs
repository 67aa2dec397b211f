//! What the readers of models, textures and skies share.

use std::fs::File;
use std::io::{self, Read, Take};
use std::path::{Path, PathBuf};

/// Of an image in a file. A panorama of 16,384×8,192 takes 1.5 GiB as it is converted.
pub(crate) const LONGEST_SIDE: u32 = 16_384;
/// As much as binary glTF can hold.
const MOST_FILE_BYTES: u64 = 4 << 30;

/// Why a file was not loaded.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("cannot load {}: {cause}", path.display())]
pub struct LoadError<Cause> {
    /// The file.
    pub path: PathBuf,
    /// What is wrong with it.
    pub cause: Cause,
}

/// Opens a file, with its size as the limit. A device or a pipe might never end, and is refused.
pub(crate) fn open(path: &Path) -> io::Result<Take<File>> {
    let metadata = path.metadata()?;
    match metadata.len() {
        _ if !metadata.is_file() => Err(io::Error::other("it is not a regular file")),
        size @ ..=MOST_FILE_BYTES => Ok(File::open(path)?.take(size)),
        size => Err(io::Error::other(format!("it has {size} bytes, and the limit is {MOST_FILE_BYTES}"))),
    }
}

#[cfg(any(feature = "gltf", feature = "ktx2"))]
pub(crate) fn read_all(mut file: Take<File>) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(file.limit() as usize)?;
    file.read_to_end(&mut bytes).map(|_| bytes)
}
