//! How much a view draws of what is far away or small.

use std::sync::Arc;
use std::sync::atomic::{AtomicU8, Ordering};

use glam::Vec3;
use prefetch_index::prefetch_index;
use renderq_culling::{Reach, Viewpoint};

use super::Lens;
use crate::Scene;
use crate::batch::{Ladder, Tag};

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
        self.draw_distance >= 0.0
            && [self.smallest_size, self.scale, self.hysteresis].iter().all(|it| (0.0..=1e15).contains(it))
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

    /// Asks for the memory that [`choose`](Self::choose) will read.
    #[inline(always)]
    pub(crate) fn expect(&self, scene: &Scene, slot: u32) {
        prefetch_index(&scene.objects.radii, slot as usize);
        prefetch_index(self.chosen.levels(), slot as usize);
    }

    /// The batches that an object is drawn with, if it is large enough for any.
    #[inline(always)]
    pub(crate) fn choose(&self, scene: &Scene, tag: Tag, slot: u32, center: Vec3) -> Option<Tag> {
        let Some(ladder) = scene.batches.ladder(tag) else { return Some(tag) };
        let size = self.criteria.viewpoint.screen_size(center, scene.objects.radius(slot));
        ladder.tags.get(usize::from(self.level(ladder, size, slot))).copied()
    }

    #[inline]
    fn level(&self, ladder: &Ladder, size: f32, slot: u32) -> u8 {
        let level_at = |size: f32| ladder.least_sizes.iter().map(|&least| u8::from(size < least)).sum::<u8>();
        let Some(memory) = self.chosen.levels().get(slot as usize) else { return level_at(size) };
        let (last, slack) = (memory.load(Ordering::Relaxed), 1.0 + self.criteria.detail.hysteresis);
        let level = match last {
            Chosen::NOT_YET => level_at(size),
            _ => (last - 1).max(level_at(size * slack)).min(level_at(size / slack)),
        };
        if level + 1 != last {
            memory.store(level + 1, Ordering::Relaxed);
        }
        level
    }
}
