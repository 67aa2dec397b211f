//! Carries changes down the hierarchy, level by level, and into the scene.

use super::level::{Entry, Level, Marks};
use super::{Hierarchy, NODES_PER_TASK, Place, Round};
use crate::culling::for_each_selected;
use crate::glam::{Affine3A, Vec3};
use crate::{Cone, Layers, Light, Object, ObjectHandle, Scene, SceneError, Unrounded, WorldError};

#[derive(Default)]
pub(super) struct Scratch {
    rows: Vec<u32>,
    news: Vec<News>,
    /// The objects to move, and the rows that carry them.
    objects: Vec<ObjectHandle>,
    carriers: Vec<u32>,
}

/// What the scene has to hear of a node.
#[derive(Clone, Copy, Default)]
enum News {
    #[default]
    None,
    /// The usual case, which needs no second look at the node.
    Moved(ObjectHandle),
    Other {
        is_switched: bool,
    },
}

impl Entry {
    #[inline]
    fn update(&mut self, local: Affine3A, parent: Option<&Self>, below: Option<&Marks>, round: Round) -> News {
        let world = parent.map_or(local, |parent| parent.world * local);
        let is_shown = self.is_visible && parent.is_none_or(|parent| parent.is_shown);
        let is_switched = is_shown != self.is_shown;
        if std::mem::take(&mut self.is_fresh) || world != self.world {
            (self.world, self.moved_in) = (world, round);
        } else if !is_switched {
            return News::None;
        }
        self.is_shown = is_shown;
        below.into_iter().for_each(|below| self.children.iter().for_each(|&child| below.insert(child)));
        match (&self.objects[..], self.has_lamps) {
            ([], false) => News::None,
            (&[object], false) if !is_switched => News::Moved(object),
            _ => News::Other { is_switched },
        }
    }
}

impl Hierarchy {
    /// Updates the nodes that were edited and those below them, in parallel, and moves, shows and hides
    /// what they carry. What has left `scene` is passed over. If something would land out of range, it
    /// stays where it was, and the rest moves.
    pub fn propagate(&mut self, scene: &mut Scene) -> Result<(), WorldError> {
        let _span = tracing::info_span!("propagate").entered();
        let (mut scratch, marked, mut result) = (std::mem::take(&mut self.scratch), self.marked.take(), Ok(()));
        self.round.0 += 1;
        for depth in marked.start..self.levels.len() {
            self.update_level(depth, &mut scratch.rows, &mut scratch.news);
            if scratch.rows.is_empty() && depth >= marked.end {
                break;
            }
            result = result.and(self.publish_level(scene, depth, &mut scratch));
        }
        self.scratch = scratch;
        while let Some((node, object)) = self.newcomers.pop() {
            if let (Ok(place), Ok(Object { visible, .. })) = (self.place(node), scene.object(object))
                && visible != self.entry(place).is_shown
            {
                result = result.and(scene.set_visible(object, !visible));
            }
        }
        Ok(result?)
    }

    /// Follows a [shift](Scene::shift_origin) of its scene's origin. No node counts as having moved.
    pub fn shift_origin(&mut self, offset: Vec3) {
        let shifted = |it: Affine3A, unrounded: &mut Unrounded| Affine3A {
            translation: unrounded.shift(it.translation.into(), offset).into(),
            ..it
        };
        for (depth, Level { entries, locals, unrounded, .. }) in self.levels.iter_mut().enumerate() {
            unrounded.resize(entries.len(), Default::default());
            for ((entry, own), [world, local]) in entries.iter_mut().zip(locals).zip(unrounded) {
                entry.world = shifted(entry.world, world);
                if depth == 0 {
                    own.set(shifted(own.get(), local));
                }
            }
        }
    }

    /// Level by level, objects are mostly in the order that the scene likes, and their nodes in the cache.
    fn publish_level(&mut self, scene: &mut Scene, depth: usize, scratch: &mut Scratch) -> Result<(), SceneError> {
        let (Scratch { rows, news, objects, carriers }, mut result) = (scratch, Ok(()));
        objects.clear();
        carriers.clear();
        for (&row, &news) in rows.iter().zip(&*news) {
            match news {
                News::None => {}
                News::Moved(object) if !scene.contains(object) => {}
                News::Moved(object) => {
                    objects.push(object);
                    carriers.push(row);
                }
                News::Other { is_switched } => {
                    result = result.and(self.tell(scene, Place { depth, row }, is_switched));
                    objects.extend(&self.entry(Place { depth, row }).objects);
                    carriers.resize(objects.len(), row);
                }
            }
        }
        let entries = &self.levels[depth].entries;
        result.and(
            scene.set_transforms(objects, |index| entries[carriers[index] as usize].world).map_err(|error| error.cause),
        )
    }

    fn update_level(&mut self, depth: usize, rows: &mut Vec<u32>, news: &mut Vec<News>) {
        let (above, rest) = self.levels.split_at_mut(depth);
        let (level, below) = rest.split_first_mut().expect("the depth is that of a level");
        let (above, below, round) = (above.last(), below.first().map(|below| &below.marks), self.round);
        level.marks.drain_into(rows);
        news.resize(rows.len(), News::None);
        for_each_selected(
            &mut level.entries,
            news,
            NODES_PER_TASK,
            |k| rows[k] as usize,
            |k, entry, news| {
                let parent = above.map(|above| &above.entries[entry.parent as usize]);
                *news = entry.update(level.locals[rows[k] as usize].get(), parent, below, round);
            },
        );
    }

    /// Everything but moving a node's objects.
    fn tell(&mut self, scene: &mut Scene, place: Place, is_switched: bool) -> Result<(), SceneError> {
        let entry = self.entry_mut(place);
        let &mut Entry { world, is_shown, node, has_lamps, .. } = entry;
        entry.objects.retain(|object| scene.contains(*object));
        entry.objects.iter().filter(|_| is_switched).try_for_each(|&object| scene.set_visible(object, is_shown))?;
        let Some(lamps) = has_lamps.then(|| self.lamps.get_mut(&node)).flatten() else { return Ok(()) };
        lamps.retain(|lamp| scene.light(lamp.light).is_ok());
        for lamp in lamps {
            let light = scene.light(lamp.light)?;
            let direction = Vec3::from(-world.z_axis).normalize_or(Vec3::NEG_Z);
            let own_layers = lamp.hidden_from.unwrap_or(light.layers);
            let placed = Light {
                position: Vec3::from(world.translation) - direction * lamp.setback,
                cone: light.cone.map(|cone| Cone { direction, ..cone }),
                layers: if is_shown { own_layers } else { Layers::NONE },
                ..light
            };
            scene.replace_light(lamp.light, placed)?;
            lamp.hidden_from = (!is_shown).then_some(own_layers);
        }
        Ok(())
    }
}
