//! Asks a view's effects and passes which other views they need.

use foldhash::HashMap;

use super::views::{FrameView, Setting, Views};
use crate::effect::ask;
use crate::handle::SceneId;
use crate::queue::RequestingPair;
use crate::view::{IDLE_FRAMES, Lens};
use crate::{Asked, Memory, Object, RenderQueue, Requester, Scene, Sight, ViewRequests, Wishes};

#[derive(Default)]
pub(super) struct Asking {
    /// The last is for the scene that is being drawn.
    scenes: Vec<SceneMemory>,
    /// The pairs whose effects are asked, each with its prominence.
    chosen: Vec<(RequestingPair, f32)>,
    /// For the batches that are asked once per view, their places in `chosen`.
    places: HashMap<u32, usize>,
    pub(super) ranking: Vec<usize>,
}

struct SceneMemory {
    scene: SceneId,
    frame: u64,
    idle_frames: u32,
    memory: Memory,
}

impl Asking {
    pub(super) fn begin_frame(&mut self, scene: &Scene) {
        let known = self.scenes.iter().position(|known| known.scene == scene.id).map(|at| self.scenes.remove(at));
        self.scenes.retain_mut(|other| {
            other.idle_frames += 1;
            other.idle_frames < IDLE_FRAMES
        });
        let (frame, mut memory) = known.map(|known| (known.frame, known.memory)).unwrap_or_default();
        memory.begin_frame();
        self.scenes.push(SceneMemory { scene: scene.id, frame: frame + 1, idle_frames: 0, memory });
    }

    pub(super) fn frame(&self) -> u64 {
        self.scenes.last().map_or(0, |current| current.frame)
    }

    pub(super) fn ask(&mut self, views: &mut Views, index: usize, setting: Setting<'_>) {
        let (FrameView { view, lens, baked, importance, state, .. }, scene) = (&mut views.all[index], setting.scene);
        let (culled, mut nothing_kept) = (&mut views.culled[index], Memory::default());
        self.choose(culled.queues(), lens, scene, view.is_shaded());
        let SceneMemory { frame, memory, .. } = self.scenes.last_mut().expect("the frame has begun");
        let resources = &setting.recipe_of(view).resources;
        let (made, nodes, queues) = (&mut culled.requests, &mut culled.nodes, &culled.queues[..culled.filled]);
        let mut requests = ViewRequests {
            sight: Sight { scene, view, frame: *frame, lens, queues, lights: &culled.lights, resources, inputs: &[] },
            own: state.as_mut().map_or(&mut nothing_kept, |state| &mut state.memory),
            shared: memory,
            wishes: Wishes { standing: &mut views.standing, asker: index, weight: *importance, made, nodes },
            importance: 1.0,
        };
        for &(RequestingPair { batch, slot, bounds }, prominence) in &self.chosen {
            let object = scene.objects.slots.handle_at(slot).expect("the graph holds only live objects");
            let Object { transform, user_data, .. } = scene.object(object).expect("the handle is live");
            requests.importance = prominence;
            let requester = Requester { object, number: slot, transform, bounds, user_data };
            let batch = scene.batches.live(batch);
            ask(&*batch.effect, |effect| effect.request_views(&requester, &mut requests));
        }
        for pass in &baked.passes {
            (requests.importance, requests.sight.inputs) = (1.0, &pass.inputs);
            pass.call(|visitor| visitor.request_views(&mut requests));
        }
    }

    fn choose(&mut self, queues: &[RenderQueue], lens: &Lens, scene: &Scene, is_shaded: bool) {
        self.chosen.clear();
        self.places.clear();
        for &pair in queues.iter().flat_map(|queue| &queue.requesters) {
            let prominence = lens.prominence(pair.bounds.center, pair.bounds.half_size.length());
            let batch = scene.batches.live(pair.batch);
            let place = match batch.asked {
                _ if !is_shaded && !batch.has_textured_shadow => continue,
                Asked::PerView => *self.places.entry(pair.batch).or_insert(self.chosen.len()),
                _ => self.chosen.len(),
            };
            match self.chosen.get_mut(place) {
                Some(rival) if rival.1 >= prominence => {}
                Some(rival) => *rival = (pair, prominence),
                None => self.chosen.push((pair, prominence)),
            }
        }
    }
}
