//! Reads the files that people write: settings and shaders.

use std::io;
use std::path::Path;

/// A device or a pipe might never end, so only a regular file is read.
pub(crate) fn read(path: &Path, most_bytes: usize) -> io::Result<String> {
    let metadata = path.metadata()?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    check_size(metadata.len(), most_bytes).map_err(io::Error::other)?;
    std::fs::read_to_string(path)
}

pub(crate) fn check_size(bytes: u64, limit: usize) -> Result<(), String> {
    if bytes <= limit as u64 { Ok(()) } else { Err(format!("it has {bytes} bytes, and the limit is {limit}")) }
}
