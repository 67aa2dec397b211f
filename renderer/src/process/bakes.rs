//! Each recipe that views use, baked once for each kind of scene and target.

use std::sync::Arc;

use indexmap::IndexMap;

use super::fittings::Fittings;
use crate::panics::blame;
use crate::recipe::Edition;
use crate::recipe::bake::{Baked, Ending};
use crate::view::IDLE_FRAMES;
use crate::{BakeError, Culprit, Recipe, Scene, View, gpu};

/// A place among [`Bakes`], which holds until the next frame begins.
#[derive(Clone, Copy)]
pub(super) struct BakeId(usize);

#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct Key {
    editions: [Edition; 2],
    verdicts: Vec<bool>,
    ending: Ending,
}

pub(super) struct Bake {
    /// Whether it is of the process's own recipe.
    is_own: bool,
    idle_frames: u32,
    pub(super) baked: Arc<Baked>,
    pub(super) constants: wgpu::Buffer,
    /// Whether this frame has filled `constants`.
    pub(super) is_sent: bool,
    /// For all its views that keep no state.
    pub(super) fittings: Fittings,
}

pub(super) struct Bakes {
    device: wgpu::Device,
    bakes: IndexMap<Key, Bake, foldhash::fast::RandomState>,
    /// What is being looked up.
    key: Key,
    /// What the conditions of the process's own recipe said of the last scene.
    own_verdicts: Vec<bool>,
}

impl std::ops::Index<BakeId> for Bakes {
    type Output = Bake;

    fn index(&self, id: BakeId) -> &Bake {
        &self.bakes[id.0]
    }
}

impl std::ops::IndexMut<BakeId> for Bakes {
    fn index_mut(&mut self, id: BakeId) -> &mut Bake {
        &mut self.bakes[id.0]
    }
}

impl Bakes {
    pub(super) fn new(device: &wgpu::Device) -> Self {
        Self { device: device.clone(), bakes: IndexMap::default(), key: Key::default(), own_verdicts: Vec::new() }
    }

    pub(super) fn begin_frame(&mut self, own: &Recipe, scene: &Scene) {
        self.bakes.retain(|_, bake| {
            (bake.idle_frames, bake.is_sent) = (bake.idle_frames + 1, false);
            bake.idle_frames < IDLE_FRAMES
        });
        blame(|| Culprit::Condition, || own.judge(scene, &mut self.own_verdicts));
        self.drop_outdated(own);
    }

    /// The process's own recipe, as it runs for the last scene and a plain view. Not for use in a frame.
    pub(super) fn plain(&mut self, own: &Recipe) -> Result<&Baked, BakeError> {
        self.drop_outdated(own);
        self.key.verdicts.clone_from(&self.own_verdicts);
        self.find(own, Ending::default(), true).map(|id| &*self[id].baked)
    }

    pub(super) fn for_view(&mut self, view: &View, own: &Recipe, scene: &Scene) -> Result<BakeId, BakeError> {
        match &view.recipe {
            Some(recipe) => {
                scene.recovery.iter().for_each(|recovery| recipe.resources.recover(recovery));
                blame(|| Culprit::Condition, || recipe.judge(scene, &mut self.key.verdicts));
            }
            None => self.key.verdicts.clone_from(&self.own_verdicts),
        }
        self.find(view.recipe.as_deref().unwrap_or(own), Ending::of(view), view.recipe.is_none())
    }

    /// Whether any that was used in this frame or the last draws with previous transforms.
    pub(super) fn need_previous_transforms(&self) -> bool {
        self.bakes.values().any(|bake| bake.idle_frames <= 1 && bake.baked.needs_previous_transforms())
    }

    fn drop_outdated(&mut self, own: &Recipe) {
        self.bakes.retain(|key, bake| !bake.is_own || key.editions == own.editions());
    }

    fn find(&mut self, recipe: &Recipe, ending: Ending, is_own: bool) -> Result<BakeId, BakeError> {
        (self.key.editions, self.key.ending) = (recipe.editions(), ending);
        if let Some(index) = self.bakes.get_index_of(&self.key) {
            self.bakes[index].idle_frames = 0;
            return Ok(BakeId(index));
        }
        let _span = tracing::info_span!("bake").entered();
        let baked = Baked::new(recipe, &self.key.verdicts, ending, &self.device)?;
        self.bakes.insert(
            self.key.clone(),
            Bake {
                is_own,
                idle_frames: 0,
                constants: gpu::buffer(
                    &self.device,
                    "constants",
                    baked.constant_bytes() as u64,
                    wgpu::BufferUsages::UNIFORM,
                ),
                baked: Arc::new(baked),
                is_sent: false,
                fittings: Fittings::default(),
            },
        );
        Ok(BakeId(self.bakes.len() - 1))
    }
}
