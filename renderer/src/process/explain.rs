//! Answers why an object is not in a picture.

use renderq_culling::{Both, Culler, FrustumPlane, ItemId};

use super::RenderingProcess;
use super::occasion::Occasion;
use super::seeing::draw_occluders;
use crate::batch::Tag;
use crate::view::Judge;
use crate::{Casting, FrameError, Layers, ObjectHandle, RenderingStep, Scene, View};

/// Why a view does not draw an object.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages explain the fields")]
pub enum NotDrawn {
    #[error("it is hidden")]
    Hidden,
    #[error("it is on layers {:#b}, and the view sees {:#b}", object.0, view.0)]
    OtherLayers { object: Layers, view: Layers },
    #[error("its casting is {0:?}, which this view does not see")]
    Casting(Casting),
    #[error("no frame has been drawn since it was inserted")]
    TooNew,
    #[error("it is held back until its data and pipelines are ready")]
    NotResident,
    #[error("it has no size: its mesh is empty, or its scale is zero")]
    NoSize,
    #[error("it is outside the view's {0} plane")]
    Outside(FrustumPlane),
    #[error("the view's own culler rejects it")]
    Culled,
    #[error("it is beyond the view's draw distance")]
    TooFar,
    #[error("it appears smaller than the view's smallest size, or than its last level of detail")]
    TooSmall,
    #[error("occluders hide it")]
    Occluded,
    #[error("none of its effects is drawn by a pass that runs in this view; they are in steps {0:?}")]
    NoEffect(Vec<RenderingStep>),
}

impl RenderingProcess {
    /// Why `view` does not draw `object`, or `None` if it does. It goes by where the object was in the
    /// last frame. An object that is drawn may still face away, or be behind another. Levels of detail are
    /// chosen as in a first frame.
    ///
    /// ```
    /// use renderq_renderer::{culling::FrustumPlane, glam::*, *};
    ///
    /// # let (device, queue) = wgpu::Device::noop(&Default::default());
    /// # let (mut scene, mut process) = (Scene::new(&device, &queue), RenderingProcess::forward(&device));
    /// # let (cube, grey) = (scene.add_mesh(&MeshData::cuboid(Vec3::ONE))?, scene.add_material(StandardMaterial::default())?);
    /// let view = View::new(Camera::default(), Target::offscreen(&device, 64, 64)?);
    /// let object = scene.insert(Object::new(cube, grey, Affine3A::from_translation(Vec3::new(-50.0, 0.0, -5.0))))?;
    /// process.render(&mut scene, &[view.clone()])?;
    /// assert_eq!(process.why_not_drawn(&scene, &view, object)?, Some(NotDrawn::Outside(FrustumPlane::Left)));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn why_not_drawn(
        &mut self,
        scene: &Scene,
        view: &View,
        object: ObjectHandle,
    ) -> Result<Option<NotDrawn>, FrameError> {
        self.check_device(scene)?;
        let lens = view.lens(self.device.features()).map_err(|cause| FrameError::View { view: 0, cause })?;
        let (facts, item) = (scene.object(object)?, scene.graph.get(ItemId(object.index())));
        let frustum = lens.frustum_of(view);
        let unseen = view.unseen_casting();
        let reason = match (item, &view.culler) {
            _ if !facts.visible => Some(NotDrawn::Hidden),
            _ if !facts.layers.intersects(view.layers) => {
                Some(NotDrawn::OtherLayers { object: facts.layers, view: view.layers })
            }
            _ if facts.casting == unseen => Some(NotDrawn::Casting(unseen)),
            _ if !scene.is_resident(object) => Some(NotDrawn::NotResident),
            (None, _) => Some(NotDrawn::TooNew),
            (Some(item), _) if item.bounds.half_size == glam::Vec3::ZERO => Some(NotDrawn::NoSize),
            (Some(item), Some(culler)) => (!culler.sees(&item.bounds)).then_some(NotDrawn::Culled),
            (Some(item), None) => frustum.rejecting_plane(&item.bounds).map(NotDrawn::Outside),
        };
        let (None, Some(item)) = (&reason, item) else { return Ok(reason) };

        let judge = Judge::new(&lens, view.detail, Default::default());
        let (own, reach) = (view.culler.as_deref().unwrap_or(&frustum), judge.reach());
        let tag = judge.choose(scene, Tag(item.tag), item.id.0, item.bounds.center);
        let Some(tag) = tag.filter(|_| reach.is_none_or(|reach| reach.sees(&item.bounds))) else {
            let is_near = item.bounds.distance_squared(lens.eye) <= view.detail.draw_distance.powi(2);
            return Ok(Some(if is_near { NotDrawn::TooSmall } else { NotDrawn::TooFar }));
        };
        let (mut occlusion, culler) = (None, Both(own, reach.as_ref().map_or(own, |reach| reach)));
        draw_occluders(&mut occlusion, &culler, (view, &lens, &judge), view.steps, scene);
        if !item.shows_through && occlusion.is_some_and(|occlusion| !occlusion.sees(&item.bounds)) {
            return Ok(Some(NotDrawn::Occluded));
        }

        let bake = self.bakes.for_view(view, &self.recipe, scene)?;
        let layout =
            scene.geometries.renderable(scene.geometries.source(scene.batches.geometry(tag)).renderable).layout();
        let batches = || scene.batches.chain(tag).map(|(_, batch)| batch);
        let is_drawn = self.bakes[bake].baked.passes.iter().any(|pass| {
            let occasion = Occasion::new(scene, pass, view, lens.mirrored);
            batches()
                .any(|batch| view.steps.contains(batch.step) && occasion.spec(batch, false, layout.clone()).is_some())
        });
        Ok((!is_drawn).then(|| NotDrawn::NoEffect(batches().map(|batch| batch.step).collect())))
    }
}
