//! What a scene takes of the device's memory.

use super::Scene;
use crate::Usage;
use crate::mesh::InstanceSets;

/// The bytes that a scene has asked the device for. A driver rounds them up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct MemoryReport {
    /// Vertices, indices and morph targets. A page is given back with its last mesh.
    pub meshes: Usage,
    /// Textures, except those that the game owns. A page is given back with its last texture.
    pub textures: Usage,
    /// Instance sets. Those of a mesh share pages, each of which is given back with its last set.
    pub instances: u64,
    /// The tables of objects and materials. Their rows are reused, and they don't shrink.
    pub tables: u64,
    /// Data that has yet to reach its place. Edits that are still queued are not counted.
    pub in_transit: u64,
    /// The [backups](Scene::set_keeps_backups) of meshes, textures and instance sets, which are in the CPU's memory.
    pub backups: u64,
}

impl MemoryReport {
    /// All that is on the device, or on its way there.
    pub fn total(&self) -> u64 {
        self.meshes.reserved + self.textures.reserved + self.instances + self.tables + self.in_transit
    }
}

impl Scene {
    /// What it takes of the device's memory. What is removed counts until the frames that drew it are done.
    pub fn memory(&self) -> MemoryReport {
        let geometries = &self.geometries;
        let pages = geometries.mesh_pages.iter().map(|&page| geometries.page(page).usage());
        let sets = geometries.renderables.values().filter_map(|registered| registered.get::<InstanceSets>().ok());
        MemoryReport {
            meshes: pages.chain([geometries.morphs.usage()]).sum(),
            textures: self.textures.pages.usage(),
            instances: sets.map(InstanceSets::bytes).sum(),
            tables: super::commit::tables(&self.objects, &self.materials, &self.poses)
                .map(wgpu::Buffer::size)
                .iter()
                .sum(),
            in_transit: self.streaming.bytes(),
            backups: geometries
                .arena
                .values()
                .map(|it| &it.backup)
                .chain(self.textures.arena.values().map(|it| &it.stored.backup))
                .map(crate::gpu::Backup::bytes)
                .sum(),
        }
    }
}
