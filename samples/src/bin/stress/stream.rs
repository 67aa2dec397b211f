//! A thread that streams large meshes and textures into a scene, and out again, and its figures.

use std::collections::VecDeque;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use renderq::glam::{Affine3A, Vec3};
use renderq::*;
use renderq_workloads::Timing;

const TEXTURE_SIDE: u32 = 2048;
const SEGMENTS: u32 = 360;
const MESHES_PER_TILE: usize = 4;
/// How many stay in the scene at once.
const TILES_KEPT: usize = 4;
/// A little over 1 GB.
const TILES_TIMED: usize = 28;
const FRAME_AT_60_HZ: Duration = Duration::from_micros(16_667);

/// One texture, and a few objects with a mesh each.
struct Tile {
    texture: TextureHandle,
    material: MaterialHandle,
    parts: Vec<(GeometryHandle, ObjectHandle)>,
}

impl Tile {
    fn add(editor: &SceneEditor, mesh: &MeshData, image: &TextureData, place: Affine3A) -> Result<Self, SceneError> {
        let texture = editor.add_texture(image)?;
        let material =
            editor.add_material(StandardMaterial { base_color_map: Some(texture.into()), ..Default::default() })?;
        let part = |row: usize| {
            let (geometry, step) = (editor.add_mesh(mesh)?, Affine3A::from_translation(Vec3::Y * 0.5 * row as f32));
            editor.insert(Object::new(geometry, material, place * step)).map(|object| (geometry, object))
        };
        Ok(Self { texture, material, parts: (0..MESHES_PER_TILE).map(part).collect::<Result<_, _>>()? })
    }

    fn remove(self, editor: &SceneEditor) -> Result<(), SceneError> {
        self.parts
            .iter()
            .try_for_each(|&(geometry, object)| editor.remove(object).and(editor.remove_geometry(geometry)))?;
        editor.remove_material(self.material).and(editor.remove_texture(self.texture))
    }
}

#[derive(Default)]
pub(crate) struct Loader(Option<JoinHandle<Result<()>>>);

impl Loader {
    /// Streams so many tiles, of 36 MB each, to just in front of a camera.
    pub(crate) fn start(editor: SceneEditor, camera: Camera, tiles: usize) -> Self {
        Self(Some(std::thread::spawn(move || {
            let checks = |at: u32| {
                if (at / 128 + at / TEXTURE_SIDE / 128).is_multiple_of(2) { [250, 90, 20, 255] } else { [255; 4] }
            };
            let pixels = Vec::from_iter((0..TEXTURE_SIDE.pow(2)).flat_map(checks));
            let image = TextureData::new(TEXTURE_SIDE, TEXTURE_SIDE, ColorSpace::Srgb, &pixels)?;
            let (mesh, mut kept, mut behind) = (MeshData::sphere(0.24, SEGMENTS), VecDeque::new(), editor.fence()?);
            for number in 0..tiles {
                let ahead = Vec3::new(0.5 * (number % (TILES_KEPT + 1)) as f32 - 1.0, -0.5, -20.0);
                kept.push_back(Tile::add(
                    &editor,
                    &mesh,
                    &image,
                    camera.transform * Affine3A::from_translation(ahead),
                )?);
                // One tile is prepared while the one before it is sent, so frames never run short.
                std::mem::replace(&mut behind, editor.fence()?).wait(Duration::MAX);
                kept.drain(..kept.len().saturating_sub(TILES_KEPT)).try_for_each(|tile| tile.remove(&editor))?;
            }
            behind.wait(Duration::MAX);
            kept.into_iter().try_for_each(|tile| tile.remove(&editor))?;
            editor.fence()?.wait(Duration::MAX);
            Ok(())
        })))
    }

    /// Whether the thread has ended since the last call, or why it failed.
    pub(crate) fn poll(&mut self) -> Result<Progress> {
        let Some(thread) = self.0.take_if(|thread| thread.is_finished()) else { return Ok(Progress::NoNews) };
        thread.join().map_err(|_| anyhow!("the loader panicked"))?.map(|()| Progress::JustFinished)
    }
}

#[derive(PartialEq)]
pub(crate) enum Progress {
    NoNews,
    JustFinished,
}

/// The figures of a timed run with `--stream`.
#[derive(Default)]
pub(crate) struct Streaming {
    loader: Loader,
    /// Once the idle frames are over.
    idle: Option<Timing>,
    bytes: usize,
    memory_before: u64,
    memory_peak: u64,
    frame_began: Option<Instant>,
}

/// Without the tables, which keep the room that they have once needed.
fn memory(scene: &Scene) -> u64 {
    let report = scene.memory();
    report.total() - report.tables
}

impl Streaming {
    pub(crate) fn has_begun(&self) -> bool {
        self.idle.is_some()
    }

    pub(crate) fn begin(&mut self, scene: &mut Scene, camera: Camera, idle_frames: &[Duration]) {
        (self.idle, self.memory_before) = (Some(Timing::new(Duration::ZERO, idle_frames)), memory(scene));
        (self.loader, self.bytes) = (Loader::start(scene.editor(), camera, TILES_TIMED), 0);
    }

    /// Waits until the next frame is due. At full speed, most frames would find nothing to upload.
    pub(crate) fn pace(&mut self, scene: &Scene) -> Result<Progress> {
        std::thread::sleep(self.frame_began.map_or(Duration::ZERO, |at| FRAME_AT_60_HZ.saturating_sub(at.elapsed())));
        (self.frame_began, self.memory_peak) = (Some(Instant::now()), self.memory_peak.max(memory(scene)));
        self.loader.poll()
    }

    pub(crate) fn count_sent(&mut self, bytes: usize) {
        self.bytes += bytes;
    }

    pub(crate) fn figures(&self, scene: &Scene) -> Option<[(&'static str, f64); 5]> {
        let mebibytes = |bytes: u64| bytes as f64 / f64::from(1 << 20);
        Some([
            ("idle_p99_ms", self.idle?.p99_ms),
            ("sent_mb", mebibytes(self.bytes as u64)),
            ("device_mb_before", mebibytes(self.memory_before)),
            ("device_mb_peak", mebibytes(self.memory_peak)),
            ("device_mb_after", mebibytes(memory(scene))),
        ])
    }
}
