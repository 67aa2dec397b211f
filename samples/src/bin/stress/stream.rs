//! A thread that streams large meshes and textures into a scene, and out again.

use std::collections::VecDeque;
use std::thread::JoinHandle;
use std::time::Duration;

use anyhow::{Result, anyhow};
use renderq::glam::{Affine3A, Vec3};
use renderq::*;

const TEXTURE_SIDE: u32 = 2048;
const SEGMENTS: u32 = 360;
const MESHES_PER_TILE: usize = 4;
/// How many stay in the scene at once.
const TILES_KEPT: usize = 4;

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

pub(crate) struct Loader(JoinHandle<Result<()>>);

impl Loader {
    /// Streams so many tiles, of 36 MB each, to just in front of a camera.
    pub(crate) fn start(editor: SceneEditor, camera: Camera, tiles: usize) -> Self {
        Self(std::thread::spawn(move || {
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
                // One tile is staged while the one before it is sent, so frames never run short.
                std::mem::replace(&mut behind, editor.fence()?).wait(Duration::MAX);
                kept.drain(..kept.len().saturating_sub(TILES_KEPT)).try_for_each(|tile| tile.remove(&editor))?;
            }
            behind.wait(Duration::MAX);
            kept.into_iter().try_for_each(|tile| tile.remove(&editor))?;
            editor.fence()?.wait(Duration::MAX);
            Ok(())
        }))
    }

    pub(crate) fn is_finished(&self) -> bool {
        self.0.is_finished()
    }

    pub(crate) fn join(self) -> Result<()> {
        self.0.join().map_err(|_| anyhow!("the loader panicked"))?
    }
}
