//! A scene's objects, as columns.

mod edits;
mod object;

use std::sync::atomic::{AtomicU32, Ordering};

use glam::Vec4;
use renderq_culling::ItemId;

pub use object::{Casting, Object};

use super::origin::Unrounded;
use super::rows::{MaterialChoice, Outline, TransformRow};
use super::users::UserIndex;
use crate::Layers;
use crate::arena::Slots;
use crate::batch::Tag;
use crate::gpu::{Column, PreviousRows};
use crate::handle::{SceneId, kind};

/// What is read only when an object is edited.
#[derive(Clone, Copy)]
pub(super) struct Record {
    pub(super) tag: Tag,
    layers: Layers,
    visible: bool,
    /// Until its data and pipelines are ready.
    pub(super) is_held_back: bool,
    pub(super) casting: Casting,
    among_geometry_users: UserIndex,
    among_material_users: UserIndex,
    /// Counts up with each insertion, and breaks ties of depth.
    serial: u64,
}

const _: () = assert!(size_of::<Record>() == 32);

impl Record {
    pub(super) fn graph_tag(&self) -> u32 {
        self.tag.with(self.casting)
    }

    pub(super) fn seen_on(&self) -> Layers {
        if self.visible && !self.is_held_back { self.layers } else { Layers::NONE }
    }
}

/// Columns, indexed by an object's slot.
pub(crate) struct Objects {
    pub(crate) slots: Slots<kind::Object>,
    pub(super) transforms: Column<TransformRow>,
    pub(super) previous_transforms: PreviousRows,
    pub(super) materials: Column<MaterialChoice>,
    /// Tints and parameters. They share a binding, since vertex shaders have few.
    pub(super) values: Column<[Vec4; 2]>,
    pub(super) outlines: Vec<Outline>,
    pub(super) records: Vec<Record>,
    /// As far as the last that is not 0.
    user_data: Vec<u64>,
    /// The bits of the radius of each object that has levels of detail, as far as the last of those.
    pub(crate) radii: Vec<AtomicU32>,
    /// Empty until the origin is shifted.
    pub(super) unrounded: Vec<Unrounded>,
    insertions: u64,
}

impl Objects {
    pub(super) fn new(scene: SceneId, device: &wgpu::Device) -> Self {
        Self {
            slots: Slots::new(scene, Column::<TransformRow>::capacity(device).min(ItemId::MAX.0)),
            transforms: Column::new(device, "object transforms", bytemuck::Zeroable::zeroed()),
            previous_transforms: PreviousRows::new(device, size_of::<TransformRow>()),
            materials: Column::new(device, "object materials", MaterialChoice::default()),
            values: Column::new(device, "object values", [Vec4::ONE, Vec4::ZERO]),
            outlines: Vec::new(),
            records: Vec::new(),
            user_data: Vec::new(),
            radii: Vec::new(),
            unrounded: Vec::new(),
            insertions: 0,
        }
    }

    #[inline]
    pub(super) fn material(&self, slot: u32) -> u32 {
        self.materials.get(slot).material()
    }

    /// Of an object that has levels of detail.
    #[inline]
    pub(crate) fn radius(&self, slot: u32) -> f32 {
        f32::from_bits(self.radii[slot as usize].load(Ordering::Relaxed))
    }

    /// No object that has levels of detail is in a later slot.
    pub(crate) fn slots_with_levels(&self) -> usize {
        self.radii.len()
    }

    /// It is less for objects that were inserted earlier.
    pub(crate) fn serial(&self, slot: u32) -> u64 {
        self.records[slot as usize].serial
    }

    #[inline]
    pub(crate) fn user_data(&self, slot: u32) -> u64 {
        self.user_data.get(slot as usize).copied().unwrap_or(0)
    }
}
