//! Freezes the camera that culls, and draws the graph's bounds.

use std::sync::Arc;

use crate::glam::{Vec3, Vec3A};
use crate::{App, Camera, Culler, Pen, View};

#[derive(Default)]
pub(super) struct Culling {
    frozen: Option<Frozen>,
    shows_graph: bool,
}

struct Frozen {
    camera: Camera,
    aspect: f32,
    /// The culler that the view had.
    own_culler: Option<Arc<dyn Culler>>,
}

fn culler_of(view: &View) -> Option<Arc<dyn Culler>> {
    view.culler.clone().or_else(|| Some(Arc::new(view.camera.frustum(view.target.aspect()).ok()?)))
}

impl Culling {
    pub(super) fn show(&mut self, ui: &mut egui::Ui, view: &mut View) {
        if ui.checkbox(&mut self.frozen.is_some(), "Freeze the culling camera").changed() {
            if self.frozen.is_some() {
                self.thaw(view);
            } else {
                self.frozen =
                    Some(Frozen { camera: view.camera, aspect: view.target.aspect(), own_culler: view.culler.clone() });
                (view.culler, self.shows_graph) = (culler_of(view), true);
            }
        }
        ui.checkbox(&mut self.shows_graph, "Draw the graph's clusters");
    }

    pub(super) fn thaw(&mut self, view: &mut View) {
        self.shows_graph = false;
        self.frozen.take().into_iter().for_each(|frozen| view.culler = frozen.own_culler);
    }

    pub(super) fn shift_origin(&mut self, view: &mut View, offset: Vec3) {
        let Some(Frozen { camera, aspect, own_culler }) = &mut self.frozen else { return };
        camera.transform.translation -= Vec3A::from(offset);
        // The game moves its own culler.
        if let (None, Ok(frustum)) = (own_culler, camera.frustum(*aspect)) {
            view.culler = Some(Arc::new(frustum));
        }
    }

    pub(super) fn draw(&self, App { world, view, lines, .. }: &mut App) {
        let Some(culler) = culler_of(view).filter(|_| self.shows_graph || self.frozen.is_some()) else { return };
        let (eye, mut reach) =
            (Vec3::from(self.frozen.as_ref().map_or(view.camera, |it| it.camera).transform.translation), 1.0);
        for bounds in world.scene.graph().cluster_bounds(&*culler, view.layers) {
            reach = bounds.center.distance(eye).max(reach);
            if self.shows_graph {
                lines.aabb(bounds, Pen { width: 1.0, ..Pen::new(Vec3::new(0.1, 0.8, 0.3)) });
            }
        }
        if let Some(Frozen { camera, aspect, .. }) = &self.frozen {
            // A camera that has no frustum fails the frame, with a better message.
            _ = lines.frustum(camera, *aspect, reach, Pen::new(Vec3::new(1.0, 0.8, 0.0)));
        }
    }
}
