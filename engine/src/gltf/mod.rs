//! Reads glTF 2.0. `gltf-json` parses the document. Every number in it is checked here before it is used.

mod accessors;
mod animations;
mod budget;
mod container;
mod document;
mod files;
mod images;
mod materials;
mod meshes;
#[cfg(feature = "meshopt")]
mod meshopt;
mod nodes;
mod tangents;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use gltf_json as json;
use rayon::prelude::*;

use crate::{LoadError, ModelData};
use document::Document;

/// What is wrong with a glTF file.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages explain the fields")]
pub enum GltfFault {
    #[error("it cannot be read: {0}")]
    Unreadable(String),
    #[error("it requires the extension {0}, which this program does not have")]
    NeedsExtension(String),
    #[error("it refers to {uri:?}, which {reason}")]
    Uri { uri: String, reason: String },
    #[error("{0}")]
    Invalid(String),
    #[error("with its {what} it would take more than the limit of {limit} bytes")]
    TooLarge { what: &'static str, limit: u64 },
}

type Result<T, E = GltfFault> = std::result::Result<T, E>;

macro_rules! invalid {
    ($($words:tt)*) => { $crate::gltf::GltfFault::Invalid(format!($($words)*)) };
}
use invalid;

/// Says in which entry of the file a fault is.
fn within(what: &'static str, index: usize) -> impl Fn(GltfFault) -> GltfFault {
    move |fault| match fault {
        GltfFault::Invalid(cause) => invalid!("{what} {index}: {cause}"),
        other => other,
    }
}

/// Converts each entry of one of the file's lists.
fn each<T, U>(list: &[T], what: &'static str, mut convert: impl FnMut(&T) -> Result<U>) -> Result<Vec<U>> {
    list.iter().enumerate().map(|(index, entry)| convert(entry).map_err(within(what, index))).collect()
}

/// The folder that a game's models may take their buffers and images from.
///
/// A URI in a file must be a data URI, or a relative path to a regular file under this folder, with
/// links followed. So a model from a stranger cannot read anything else.
#[derive(Clone, Debug)]
pub struct AssetRoot(PathBuf);

impl AssetRoot {
    /// The root at `folder`.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self(folder.into())
    }

    /// Reads a `.gltf` or `.glb` file. A relative `path` starts at the root. Images and meshes are decoded
    /// in parallel, on the caller's rayon pool.
    pub fn read_gltf(&self, path: impl AsRef<Path>) -> Result<ModelData, LoadError<GltfFault>> {
        self.read_gltf_with_progress(path, |_, _| ())
    }

    /// The same, telling `progress`, from any thread, how many images and primitives are done and how many
    /// there are.
    pub fn read_gltf_with_progress(
        &self,
        path: impl AsRef<Path>,
        progress: impl Fn(usize, usize) + Sync,
    ) -> Result<ModelData, LoadError<GltfFault>> {
        let (_span, path) = (tracing::info_span!("read glTF").entered(), self.0.join(path));
        let read = || {
            let files = files::Files { root: &self.0, model: &path };
            convert(&Document::new(&files.read_model()?, files)?, &progress)
        };
        read().map_err(|cause| LoadError { path: path.clone(), cause })
    }
}

fn convert(document: &Document<'_>, progress: &(impl Fn(usize, usize) + Sync)) -> Result<ModelData> {
    let mut palette = materials::Palette::default();
    let plans = meshes::plan(document, &mut palette)?;
    let (done, total) = (AtomicUsize::new(0), palette.images.len() + plans.len());
    let count = || progress(done.fetch_add(1, Ordering::Relaxed) + 1, total);
    progress(0, total);

    document.allow_buffers_and_accessors()?;
    plans.iter().try_for_each(|plan| plan.allow(document))?;
    let images = palette.images.iter().map(|&image| images::Encoded::open(document, image));
    let images = images.collect::<Result<Vec<_>>>()?;

    // All are tried, so that the fault that is reported does not depend on the threads.
    let (textures, primitives): (Vec<_>, Vec<_>) = rayon::join(
        || images.into_par_iter().with_max_len(1).map(|image| image.decode().inspect(|_| count())).collect(),
        || plans.par_iter().map(|plan| plan.build(document).inspect(|_| count())).collect(),
    );
    let primitives = primitives.into_iter().collect::<Result<Vec<_>>>()?;
    let mut blueprint = nodes::blueprint(document, meshes::parts(document, &plans, &primitives)?)?;
    blueprint.clips =
        each(&document.root.animations, "animation", |it| animations::clip(document, it, &blueprint.nodes))?;
    Ok(ModelData {
        textures: textures.into_iter().collect::<Result<_>>()?,
        materials: palette.materials.into_values().collect(),
        primitives: primitives.into_iter().zip(plans.iter().map(|plan| plan.material)).collect(),
        blueprint: Arc::new(blueprint),
    })
}
