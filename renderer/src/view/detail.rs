//! How much a view draws of what is far away or small.

use std::sync::Arc;
use std::sync::atomic::{AtomicU8, Ordering};

use glam::Vec3;
use prefetch_index::prefetch_index;
use renderq_culling::{Boxes, Reach, Viewpoint, VisibleBlock, set_bits};

use super::Lens;
use crate::Scene;
use crate::batch::{Ladder, Tag};
use crate::range::is_size;

/// How much a view draws of what is far away or small. The shadow maps that it requests follow its choices.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Detail {
    /// Objects and lights whose bounds are wholly farther from the eye are left out: at first none.
    pub draw_distance: f32,
    /// So are objects that span a smaller share of the picture's height: at first none.
    pub smallest_size: f32,
    /// Objects count as so many times their size, for that and for their [levels](Scene::add_levels): at first 1.
    pub scale: f32,
    /// An object keeps its level until it is this share beyond the limit, so that it does not flicker: at first 0.1.
    pub hysteresis: f32,
}

impl Default for Detail {
    fn default() -> Self {
        Self { draw_distance: f32::INFINITY, smallest_size: 0.0, scale: 1.0, hysteresis: 0.1 }
    }
}

impl Detail {
    pub(super) fn is_valid(&self) -> bool {
        self.draw_distance >= 0.0 && [self.smallest_size, self.scale, self.hysteresis].into_iter().all(is_size)
    }
}

/// By object: the level that a view last chose.
///
/// The view's shadow maps use it too, all at once. A choice that is made again comes out the same, so their
/// order does not matter.
#[derive(Clone, Default)]
pub(crate) struct Chosen(Option<Arc<Vec<AtomicU8>>>);

impl Chosen {
    /// Levels are stored plus 1, so that the system provides memory only where objects have been seen.
    const NOT_YET: u8 = 0;

    #[inline]
    fn levels(&self) -> &[AtomicU8] {
        self.0.as_deref().map_or(&[], Vec::as_slice)
    }

    pub(crate) fn cover(&mut self, objects: usize) {
        if self.levels().len() < objects {
            let mut larger: Vec<AtomicU8> = bytemuck::zeroed_vec(objects + objects / 4);
            let known = larger.iter_mut().zip(self.levels().iter().map(|level| level.load(Ordering::Relaxed)));
            known.filter(|&(_, level)| level != Self::NOT_YET).for_each(|(new, level)| *new = level.into());
            self.0 = Some(larger.into());
        }
    }
}

/// All that a view's choices go by, but for its past ones.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Criteria {
    viewpoint: Viewpoint,
    detail: Detail,
}

/// Makes one view's choices.
#[derive(Clone, Default)]
pub(crate) struct Judge {
    criteria: Criteria,
    chosen: Chosen,
}

impl Judge {
    pub(crate) fn new(lens: &Lens, detail: Detail, chosen: Chosen) -> Self {
        let mut viewpoint = Viewpoint::new(lens.eye, lens.clip_from_relative);
        viewpoint.magnification *= detail.scale;
        Self { criteria: Criteria { viewpoint, detail }, chosen }
    }

    /// For a shadow map that also serves views which may see farther.
    pub(crate) fn without_reach(&self) -> Self {
        let detail = Detail { draw_distance: f32::INFINITY, smallest_size: 0.0, ..self.criteria.detail };
        Self { criteria: Criteria { detail, ..self.criteria }, chosen: self.chosen.clone() }
    }

    /// Unless it leaves nothing out.
    pub(crate) fn reach(&self) -> Option<Reach> {
        let Criteria { viewpoint, detail: Detail { draw_distance, smallest_size, .. } } = self.criteria;
        (draw_distance.is_finite() || smallest_size > 0.0).then(|| Reach::new(viewpoint, draw_distance, smallest_size))
    }

    /// Unless it has no choice to make in `scene`.
    pub(crate) fn criteria(&self, scene: &Scene) -> Option<Criteria> {
        (scene.batches.has_ladders() || self.reach().is_some()).then_some(self.criteria)
    }

    /// Asks for the memory that choosing will read.
    #[inline(always)]
    pub(crate) fn expect(&self, scene: &Scene, slot: u32) {
        prefetch_index(&scene.objects.radii, slot as usize);
        prefetch_index(self.chosen.levels(), slot as usize);
    }

    /// The batches that an object is drawn with, if it is large enough for any.
    pub(crate) fn choose(&self, scene: &Scene, tag: Tag, slot: u32, center: Vec3) -> Option<Tag> {
        let Some(ladder) = scene.batches.ladder(tag) else { return Some(tag) };
        let level = self.level(ladder, self.sizes(center, scene.objects.radius(slot)), slot);
        ladder.tags.get(level).copied()
    }

    /// The same for the `ladders` among a block's `tags`, which it replaces. Returns those that are too small.
    #[inline(always)]
    pub(crate) fn choose_in_block(
        &self,
        scene: &Scene,
        block: &VisibleBlock<'_>,
        ladders: u16,
        tags: &mut [u32; Boxes::LANES],
    ) -> u16 {
        let (mut radii, mut sizes) = ([0.0; Boxes::LANES], [[0.0; Boxes::LANES]; 3]);
        for lane in set_bits(ladders) {
            radii[lane] = scene.objects.radius(block.ids[lane]);
        }
        // For all lanes, which makes it SIMD code.
        for lane in 0..Boxes::LANES {
            [sizes[0][lane], sizes[1][lane], sizes[2][lane]] = self.sizes(block.boxes.get(lane).center, radii[lane]);
        }
        let mut too_small = 0;
        for lane in set_bits(ladders) {
            let Some(ladder) = scene.batches.ladder(Tag(tags[lane])) else { continue };
            let level = self.level(ladder, [sizes[0][lane], sizes[1][lane], sizes[2][lane]], block.ids[lane]);
            tags[lane] = ladder.tags[level.min(ladder.tags.len() - 1)].0 | tags[lane] & Tag::CASTING;
            too_small |= u16::from(level >= ladder.tags.len()) << lane;
        }
        too_small
    }

    /// An object's size on the screen, and the most and the least that it counts as if it has a level to keep.
    #[inline(always)]
    fn sizes(&self, center: Vec3, radius: f32) -> [f32; 3] {
        let (size, slack) =
            (self.criteria.viewpoint.screen_size(center, radius), 1.0 + self.criteria.detail.hysteresis);
        [size, size * slack, size / slack]
    }

    #[inline(always)]
    fn level(&self, ladder: &Ladder, [size, most, least]: [f32; 3], slot: u32) -> usize {
        let level_at = |size: f32| ladder.least_sizes.iter().map(|&least| u32::from(size < least)).sum::<u32>() as u8;
        let Some(memory) = self.chosen.levels().get(slot as usize) else { return level_at(size).into() };
        let last = memory.load(Ordering::Relaxed);
        let level = match last {
            Chosen::NOT_YET => level_at(size),
            _ => (last - 1).max(level_at(most)).min(level_at(least)),
        };
        if level + 1 != last {
            memory.store(level + 1, Ordering::Relaxed);
        }
        level.into()
    }
}
