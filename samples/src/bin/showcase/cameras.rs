//! The player's camera, a map in their hand on a layer of its own, and a second player.

use std::sync::Arc;

use anyhow::Result;
use renderq::glam::{Affine3A, EulerRot, Quat, UVec2, Vec2, Vec3, Vec4};
use renderq::*;

use crate::place;

pub(crate) const WORLD: Layers = Layers::DEFAULT;
const HAND: Layers = Layers(1 << 1);
const MAP_ONLY: Layers = Layers(1 << 2);

pub(crate) fn first_camera() -> Camera {
    Camera::looking_at(Vec3::new(-1.2, 2.15, 17.5), Vec3::new(-3.0, 1.9, 0.0))
}

pub(crate) struct Cameras {
    held: [ObjectHandle; 2],
    marker: ObjectHandle,
    is_split: bool,
}

impl Cameras {
    pub(crate) fn new(scene: &mut Scene, is_split: bool) -> Result<Self> {
        let projection = Projection::Orthographic { height: 30.0, near: 0.0, far: 100.0 };
        let above = Camera { projection, ..Camera::looking_along(Vec3::new(-2.0, 40.0, 7.0), Vec3::NEG_Y) };
        let map = LiveTexture::new(scene, UVec2::splat(192), above)?;
        let mut cheap = Recipe::forward();
        cheap.set_all_switches(false);
        map.edit(|view| {
            (view.recipe, view.refresh) = (Some(Arc::new(cheap)), Refresh::every(6));
            (view.layers, view.exposure) = (WORLD | MAP_ONLY, 2.5);
        });
        let glowing = |base_color| StandardMaterial { shading: Shading::Unlit, base_color, ..Default::default() };
        let screen = StandardMaterial { base_color_map: Some(map.texture().into()), ..glowing(Vec4::splat(0.5)) };
        let brass = StandardMaterial {
            base_color: Vec4::new(0.9, 0.6, 0.25, 1.0),
            metallic: 1.0,
            roughness: 0.4,
            ..Default::default()
        };
        let held = [
            place(scene, &MeshData::rectangle(Vec2::splat(0.1)), screen, Affine3A::IDENTITY)?,
            place(scene, &crate::shapes::frame(Vec2::splat(0.1), 0.005), brass, Affine3A::IDENTITY)?,
        ];
        let marker =
            place(scene, &MeshData::sphere(0.7, 12), glowing(Vec4::new(1.0, 0.05, 0.02, 1.0)), Affine3A::IDENTITY)?;
        for (object, layers) in [(held[0], HAND), (held[1], HAND), (marker, MAP_ONLY)] {
            scene.set_layers(object, layers)?;
        }
        Ok(Self { held, marker, is_split })
    }

    pub(crate) fn arrange(&self, app: &mut App) -> Result<()> {
        let (scene, camera, target) = (&mut app.world.scene, app.view.camera, &app.screen);
        let UVec2 { x: width, y: height } = target.size();
        let middle = if self.is_split { width / 2 } else { width };
        let own = target.viewport(Rect::new(0, 0, middle, height));

        // The hand's lens is narrower than the world's, and the map keeps to its corner.
        let (slope, distance) = (0.28f32, 1.0);
        let corner = Vec3::new(own.aspect() * slope * distance - 0.085, 0.075 - slope * distance, -distance);
        let held = Affine3A::from_rotation_translation(Quat::from_euler(EulerRot::YXZ, -0.55, -0.35, 0.0), corner);
        scene.set_transforms(&self.held, |_| camera.transform * held)?;
        scene.set_transform(self.marker, Affine3A::from_translation(camera.transform.translation.into()))?;
        let projection = Projection::Perspective { vertical_fov: 2.0 * slope.atan(), near: 0.05, far: 2.0 };

        let view = |camera, target, layers| {
            let mut view = View::new(camera, target);
            view.layers = layers;
            view
        };
        let mut hand = view(Camera { projection, ..camera }, own.clone(), HAND);
        hand.output = ViewOutput::Overlay;
        let second = Camera::looking_at(Vec3::new(9.0, 4.0, -9.0), Vec3::new(-1.0, 1.5, 2.0));
        let second = view(second, target.viewport(Rect::new(middle, 0, width - middle, height)), WORLD);
        (app.view.target, app.view.layers) = (own, WORLD);
        app.more_views.extend([hand, second]);
        Ok(())
    }
}
