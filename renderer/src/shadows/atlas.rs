//! Gives each shadow map a square of an array of depth textures, and keeps it there while it can.
//!
//! The pages are divided into cells, numbered along a Z curve. An aligned run of 4ⁿ cells is then a
//! square, so an allocator of ranges is enough.

use std::ops::Range;

use glam::UVec2;
use indexmap::IndexMap;
use range_alloc::RangeAllocator;
use wgpu::TextureUsages;

use super::FORMAT;
use crate::{LightHandle, Rect, Refresh, Sight, Target, gpu};

/// The side of a cell, and so of the smallest map.
const CELL: u32 = 64;
/// Pages are larger only if a map is.
const LEAST_PAGE: u32 = 2048;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Owner {
    /// Of a view.
    Cascade(u64, usize),
    /// With the face. All views share these.
    Light(LightHandle, usize),
}

/// A map that a view needs.
pub(super) struct Want {
    pub(super) owner: Owner,
    pub(super) side: u32,
    pub(super) importance: f32,
    /// Its place among the view's maps.
    pub(super) map: usize,
}

struct Tile {
    cells: Range<u32>,
    last_used: u64,
    refresh: Refresh,
}

pub(super) struct Atlas {
    tiles: IndexMap<Owner, Tile, foldhash::fast::RandomState>,
    free: RangeAllocator<u32>,
    page_side: u32,
    pages: Vec<Target>,
    array: Option<wgpu::TextureView>,
    /// From tiles that are gone.
    spare: Vec<Refresh>,
}

impl Default for Atlas {
    fn default() -> Self {
        let (tiles, pages, spare) = Default::default();
        Self { tiles, free: RangeAllocator::new(0..0), page_side: 0, pages, array: None, spare }
    }
}

fn cells_of(side: u32) -> u32 {
    (side / CELL).pow(2)
}

impl Atlas {
    /// Finds tiles for one view's maps, which it sorts by importance. Returns the array that has them.
    pub(super) fn place(&mut self, wants: &mut [Want], sight: &Sight<'_>, megabytes: u32) -> wgpu::TextureView {
        let (device, frame) = (sight.scene.device(), sight.frame);
        let largest = 1 << device.limits().max_texture_dimension_2d.ilog2();
        wants.sort_unstable_by(|a, b| b.importance.total_cmp(&a.importance).then(a.map.cmp(&b.map)));
        wants.iter_mut().for_each(|want| want.side = want.side.clamp(CELL, largest).next_power_of_two());
        let page_side = wants.iter().map(|want| want.side).fold(LEAST_PAGE.min(largest), u32::max);
        if page_side > self.page_side {
            *self = Self { page_side, ..Self::default() };
        }
        let affordable = (u64::from(megabytes) << 18) / u64::from(self.page_side).pow(2);
        let most_pages = affordable.clamp(1, device.limits().max_texture_array_layers.into()) as u32;
        let most_cells = most_pages * cells_of(self.page_side);
        self.shrink_to_fit(wants, frame, most_cells);

        // Those that can stay are claimed first, so that none is evicted for another.
        for want in &*wants {
            match self.tiles.get_mut(&want.owner) {
                Some(tile) if tile.last_used == frame || tile.cells.len() as u32 == cells_of(want.side) => {
                    tile.last_used = frame;
                }
                _ => self.tiles.swap_remove(&want.owner).into_iter().for_each(|tile| self.release(tile)),
            }
        }
        for want in &*wants {
            let mut sides = (0..).map(|halvings| want.side >> halvings).take_while(|&side| side >= CELL);
            if !self.tiles.contains_key(&want.owner)
                && let Some(cells) = sides.find_map(|side| self.allocate(cells_of(side), frame, most_cells))
            {
                let refresh = self.spare.pop().unwrap_or_else(Refresh::on_change);
                self.tiles.insert(want.owner, Tile { cells, last_used: frame, refresh });
            }
        }
        self.grown_array(device, most_pages)
    }

    /// The layer, the target and the refresh of a map that has been placed.
    pub(super) fn tile(&self, owner: Owner) -> Option<(u32, Target, Refresh)> {
        let Tile { cells, refresh, .. } = self.tiles.get(&owner)?;
        let (layer, first) = (cells.start / cells_of(self.page_side), cells.start % cells_of(self.page_side));
        let [x, y] = [first, first >> 1].map(|bits| (0..16).map(|bit| (bits >> bit) & (1 << bit)).sum::<u32>());
        let rect = Rect { origin: UVec2::new(x, y) * CELL, size: UVec2::splat((cells.len() as u32).isqrt() * CELL) };
        Some((layer, self.pages[layer as usize].viewport(rect), refresh.clone()))
    }

    /// Halves maps, the least important first, until they leave a quarter of the room for later views.
    /// It goes by this frame alone, so the picture does not depend on what the atlas held before.
    fn shrink_to_fit(&self, wants: &mut [Want], frame: u64, most_cells: u32) {
        let is_claimed = |tile: &&Tile| tile.last_used == frame;
        let taken: usize = self.tiles.values().filter(is_claimed).map(|tile| tile.cells.len()).sum();
        let room = u64::from(most_cells).saturating_sub(taken as u64) * 3 / 4;
        let is_new = |want: &Want| taken == 0 || self.tiles.get(&want.owner).filter(is_claimed).is_none();
        let mut needed: u64 = wants.iter().filter(|it| is_new(it)).map(|want| u64::from(cells_of(want.side))).sum();
        for _ in 0..self.page_side.ilog2() {
            for want in wants.iter_mut().rev() {
                if needed <= room {
                    return;
                } else if want.side > CELL && is_new(want) {
                    want.side /= 2;
                    needed -= 3 * u64::from(cells_of(want.side));
                }
            }
        }
    }

    fn allocate(&mut self, cells: u32, frame: u64, most_cells: u32) -> Option<Range<u32>> {
        let attempt = |atlas: &mut Self| atlas.free.allocate_range_aligned(cells, cells).ok();
        // The tiles of the last frame may belong to a view that is still to come, so growing is better.
        attempt(self).or_else(|| self.evict_before(frame - 1).then(|| attempt(self))?).or_else(|| {
            let grown = self.free.initial_range().end + cells_of(self.page_side);
            if grown <= most_cells {
                self.free.grow_to(grown);
            } else {
                self.evict_before(frame);
            }
            attempt(self)
        })
    }

    /// Returns whether there were any.
    fn evict_before(&mut self, frame: u64) -> bool {
        let before = self.tiles.len();
        for index in (0..before).rev() {
            if self.tiles[index].last_used < frame {
                self.tiles.swap_remove_index(index).into_iter().for_each(|(_, tile)| self.release(tile));
            }
        }
        self.tiles.len() < before
    }

    fn release(&mut self, tile: Tile) {
        self.free.free_range(tile.cells);
        tile.refresh.invalidate();
        self.spare.push(tile.refresh);
    }

    /// A new array has new targets, so every map is drawn again. Views that came earlier in the frame
    /// keep the old one.
    fn grown_array(&mut self, device: &wgpu::Device, most_pages: u32) -> wgpu::TextureView {
        let needed = self.free.initial_range().end / cells_of(self.page_side);
        let pages = needed.max((self.pages.len() as u32 * 3 / 2).min(most_pages));
        if self.array.take_if(|_| needed as usize > self.pages.len()).is_some() {
            // Or they would keep the old array alive.
            self.tiles.values().for_each(|tile| tile.refresh.invalidate());
        }
        let create = || {
            let size = UVec2::splat(if pages == 0 { 1 } else { self.page_side });
            let usage = TextureUsages::RENDER_ATTACHMENT | TextureUsages::TEXTURE_BINDING;
            let (texture, array) = gpu::texture_array(device, "shadow atlas", size.extend(pages.max(1)), FORMAT, usage);
            self.pages = (0..pages).map(|layer| Target::layer(&texture, layer, 0)).collect();
            array
        };
        self.array.get_or_insert_with(create).clone()
    }
}
