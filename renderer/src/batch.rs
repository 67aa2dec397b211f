//! Batches: dense numbers for (effect, binding set, geometry, winding), given out when an object
//! is edited so that nothing is hashed when it is seen.

use std::sync::Arc;

use arrayvec::ArrayVec;

use crate::effect::MetaEffectId;
use crate::interner::Interner;
use crate::material::BindingSetId;

use crate::{Asked, Casting, Effect, Level, MetaEffect, RenderingStep, Steps};

/// A batch and what the cull needs to know of it. The graph stores one beside each object.
///
/// ```text
///     31      30..26       25          24        23..0
/// | detour |   step   | no shadow | shadow only | batch |
/// ```
///
/// All fields are for correctness. Without `detour`, the object's one pair is queued by SIMD code
/// that looks nothing up. With it, the batch has a successor or requests views, and there is no step.
/// The lowest bit of that field then says that the number is a [`Ladder`]'s instead.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Tag(pub(crate) u32);

impl Tag {
    const STEP_SHIFT: u32 = 26;
    const DETOUR: u32 = 1 << 31;
    pub(crate) const LADDER: u32 = Self::DETOUR | 1 << Self::STEP_SHIFT;
    pub(crate) const NO_SHADOW: u32 = 1 << 25;
    pub(crate) const SHADOW_ONLY: u32 = 1 << 24;
    pub(crate) const CASTING: u32 = Self::NO_SHADOW | Self::SHADOW_ONLY;
    pub(crate) const BATCH_MASK: u32 = Self::SHADOW_ONLY - 1;

    /// The tag as the graph stores it for an object.
    pub(crate) fn with(self, casting: Casting) -> u32 {
        match casting {
            Casting::Normal => self.0,
            Casting::NoShadow => self.0 | Self::NO_SHADOW,
            Casting::ShadowOnly => self.0 | Self::SHADOW_ONLY,
        }
    }

    pub(crate) fn batch(self) -> u32 {
        self.0 & Self::BATCH_MASK
    }

    #[inline]
    fn is_ladder(self) -> bool {
        self.0 & Self::LADDER == Self::LADDER
    }

    /// The index of the step, unless the object takes the detour.
    #[inline]
    pub(crate) fn only_step(self) -> Option<usize> {
        Some((self.0 >> Self::STEP_SHIFT) as usize).filter(|&step| step < RenderingStep::COUNT)
    }
}

const _: () = assert!((RenderingStep::COUNT as u32) << Tag::STEP_SHIFT <= Tag::DETOUR);

/// What the objects of one batch have in common, but for the effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Look {
    pub(crate) bindings: BindingSetId,
    pub(crate) geometry: u32,
    pub(crate) mirrored: bool,
}

/// An effect, by its place in a meta-effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct EffectId(MetaEffectId, u32);

impl EffectId {
    pub(crate) fn position(self) -> u32 {
        self.1
    }
}

pub(crate) struct Batch {
    pub(crate) effect: Arc<dyn Effect>,
    pub(crate) step: RenderingStep,
    pub(crate) asked: Asked,
    /// For an effect that is asked: whether what it requests may shape its object's shadow. Only then
    /// do views of depth ask it.
    pub(crate) has_textured_shadow: bool,
    /// The batch for the meta-effect's next effect.
    next: Option<Tag>,
}

/// The batches of each level of detail.
pub(crate) struct Ladder {
    /// Those beyond the last level are 0.
    pub(crate) least_sizes: [f32; Level::MOST],
    pub(crate) tags: ArrayVec<Tag, { Level::MOST }>,
}

/// How much of the list of changed batches a reader has seen.
#[derive(Clone, Copy, Default)]
pub(crate) struct Bookmark {
    edition: u64,
    position: usize,
}

#[derive(Default)]
pub(crate) struct Batches {
    interned: Interner<(EffectId, Look), Batch>,
    ladders: Interner<(MetaEffectId, Look), Ladder>,
    per_step: [u32; RenderingStep::COUNT],
    /// Every batch made or changed in this edition, which lets passes keep their own tables.
    changed: Vec<u32>,
    edition: u64,
}

impl Batches {
    /// Takes a reference to the batches of an object, and returns the first.
    #[inline]
    pub(crate) fn acquire(&mut self, effects: &MetaEffect, look: Look) -> Tag {
        self.acquire_from(0, effects, look)
    }

    /// The same for an object that has levels of detail.
    pub(crate) fn acquire_ladder(&mut self, effects: &MetaEffect, look: Look, levels: &[Level]) -> Tag {
        let number = self.ladders.share(&(effects.id(), look)).unwrap_or_else(|| {
            let least_sizes = std::array::from_fn(|index| levels.get(index).map_or(0.0, |level| level.least_size));
            let tags =
                levels.iter().map(|it| self.acquire(effects, Look { geometry: it.geometry.index(), ..look })).collect();
            self.ladders.add((effects.id(), look), Ladder { least_sizes, tags })
        });
        assert!(number <= Tag::BATCH_MASK, "there are more ladders than a tag can number");
        Tag(Tag::LADDER | number)
    }

    #[inline]
    pub(crate) fn ladder(&self, tag: Tag) -> Option<&Ladder> {
        tag.is_ladder().then(|| self.ladders.get(tag.batch()).expect("an object keeps its ladder alive").1)
    }

    pub(crate) fn has_ladders(&self) -> bool {
        self.ladders.len() > 0
    }

    /// The batches of an object at all its levels, with their numbers.
    pub(crate) fn all_of(&self, tag: Tag) -> impl Iterator<Item = (u32, &Batch)> {
        let levels = self.ladder(tag).map_or_else(|| [tag].into_iter().collect(), |ladder| ladder.tags.clone());
        levels.into_iter().flat_map(|tag| self.chain(tag))
    }

    /// What the batches of one level show.
    pub(crate) fn geometry(&self, tag: Tag) -> u32 {
        self.interned.get(tag.batch()).expect("an object keeps its batches alive").0.1.geometry
    }

    fn acquire_from(&mut self, position: usize, effects: &MetaEffect, look: Look) -> Tag {
        let key = (EffectId(effects.id(), position as u32), look);
        let number = self.interned.share(&key).unwrap_or_else(|| {
            let next = (position + 1 < effects.effects().len()).then(|| self.acquire_from(position + 1, effects, look));
            let effect = effects.effects()[position].clone();
            let asked = effect.requests_views();
            let has_textured_shadow = asked != Asked::Never && effects.traits().has_textured_shadow;
            let batch = Batch { step: effect.step(), asked, has_textured_shadow, effect, next };
            self.per_step[batch.step.index()] += 1;
            let number = self.interned.add(key, batch);
            self.note_change(number);
            number
        });
        assert!(number <= Tag::BATCH_MASK, "there are more batches than a tag can number");
        let batch = self.live(number);
        let takes_detour = batch.next.is_some() || batch.asked != Asked::Never;
        Tag(if takes_detour { Tag::DETOUR } else { (batch.step.index() as u32) << Tag::STEP_SHIFT } | number)
    }

    pub(crate) fn release(&mut self, tag: Tag) {
        if tag.is_ladder() {
            self.ladders.release(tag.batch()).into_iter().flat_map(|it| it.tags).for_each(|tag| self.release(tag));
        } else if let Some(batch) = self.interned.release(tag.batch()) {
            self.per_step[batch.step.index()] -= 1;
            batch.next.into_iter().for_each(|next| self.release(next));
        }
    }

    /// Tells passes that the geometry behind an object's batches has moved.
    pub(crate) fn note_moved_geometry(&mut self, tag: Tag) {
        if let Some(ladder) = self.ladder(tag) {
            return ladder.tags.clone().into_iter().for_each(|level| self.note_moved_geometry(level));
        }
        self.note_change(tag.batch());
        self.live(tag.batch()).next.into_iter().for_each(|next| self.note_moved_geometry(next));
    }

    fn note_change(&mut self, number: u32) {
        self.changed.push(number);
        // Starting over also makes passes forget their keys for batches that are gone.
        if self.changed.len() > 2 * self.interned.len() + 4096 {
            self.edition += 1;
            self.changed.clear();
            self.changed.extend(self.interned.iter().map(|(number, _)| number));
        }
    }

    /// Whether a reader must forget all it knows before it reads on.
    pub(crate) fn outdates(&self, bookmark: Bookmark) -> bool {
        bookmark.edition != self.edition
    }

    /// The live batches that are new to a reader, which is thereby brought up to date.
    pub(crate) fn read_changes(
        &self,
        bookmark: &mut Bookmark,
    ) -> impl Iterator<Item = (u32, &(EffectId, Look), &Batch)> {
        let from = if self.outdates(*bookmark) { 0 } else { bookmark.position };
        *bookmark = Bookmark { edition: self.edition, position: self.changed.len() };
        self.changed[from..]
            .iter()
            .filter_map(|&number| self.interned.get(number).map(|(key, batch)| (number, key, batch)))
    }

    /// The batches of an object at one level, with their numbers.
    pub(crate) fn chain(&self, first: Tag) -> impl Iterator<Item = (u32, &Batch)> {
        let link = |tag: Tag| (tag.batch(), self.live(tag.batch()));
        std::iter::successors(Some(link(first)), move |(_, batch)| batch.next.map(link))
    }

    pub(crate) fn live(&self, number: u32) -> &Batch {
        self.interned.get(number).expect("an object keeps its batches alive").1
    }

    pub(crate) fn has_any_in(&self, step: RenderingStep) -> bool {
        self.per_step[step.index()] > 0
    }

    /// A batch of some object in one of `steps`.
    pub(crate) fn any_in(&self, steps: Steps) -> Option<&Batch> {
        let step = renderq_culling::set_bits(steps.0).find(|&step| self.per_step[step] > 0)?;
        self.interned.iter().map(|(_, batch)| batch).find(|batch| batch.step.index() == step)
    }
}
