//! Random values, a few of which are bad.

use std::f32::consts::FRAC_PI_4;

use super::assets::{Image, JOINTS, Paint, Pose};
use crate::stage::*;

/// How far from the middle of the world things are placed, along each axis.
pub(super) const REACH: f32 = 8.0;
/// Every cuboid that has not been updated holds a cube of this size around its origin.
pub(super) const CORE: f32 = 0.9;

pub(super) struct Dice {
    pub(super) rng: fastrand::Rng,
    /// The kinds of material and mesh that this seed has. Each costs pipelines, so none has all.
    paint_kinds: [u8; 3],
    rigging: [usize; 2],
}

impl Dice {
    pub(super) fn new(seed: u64) -> Self {
        let mut rng = fastrand::Rng::with_seed(seed);
        let paint_kinds = [rng.u8(0..2), rng.u8(2..4), rng.u8(4..6)];
        Self { rigging: [[JOINTS, 1], [JOINTS, 0], [0, 1]][rng.usize(..3)], paint_kinds, rng }
    }

    pub(super) fn one_in(&mut self, count: u32) -> bool {
        self.rng.u32(..count) == 0
    }

    pub(super) fn among<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    pub(super) fn between(&mut self, least: f32, most: f32) -> f32 {
        least + (most - least) * self.rng.f32()
    }

    pub(super) fn bad_number(&mut self) -> f32 {
        self.among(&[f32::NAN, f32::INFINITY, -2e15])
    }

    /// `value`, or now and then a number that is out of range.
    pub(super) fn spoil(&mut self, value: f32) -> f32 {
        if self.one_in(25) { self.bad_number() } else { value }
    }

    pub(super) fn spoil_x(&mut self, value: Vec3) -> Vec3 {
        value.with_x(self.spoil(value.x))
    }

    pub(super) fn color(&mut self) -> Vec4 {
        Vec4::from_array([(); 4].map(|()| self.between(0.3, 1.0)))
    }

    /// On a grid, so that no shift of the origin rounds it. Some are on a coarse one, where depths tie.
    pub(super) fn position(&mut self) -> Vec3 {
        let step = self.among(&[1.0 / 64.0, 1.0 / 64.0, REACH / 2.0]);
        (any_point(&mut self.rng, REACH) / step).round() * step
    }

    /// Always turned, so that no two faces lie in one plane, where the order of batches would show.
    pub(super) fn transform(&mut self, origin: Vec3) -> Affine3A {
        let mut form = Affine3A::from_scale(any_point(&mut self.rng, 0.5) + 1.1);
        match self.rng.u8(..40) {
            0..10 => form.x_axis *= -1.0,
            10..15 => form.y_axis.x = self.between(-2.0, 2.0),
            15 => form.z_axis *= 0.0,
            16 => form = scaled(0.0, 0.0, 0.0),
            17 => form *= scaled(3.0, 3.0, 3.0),
            18 => form *= scaled(0.05, 0.05, 0.05),
            _ => {}
        }
        Affine3A::from_rotation_translation(any_rotation(&mut self.rng), self.position() - origin) * form
    }

    pub(super) fn layers(&mut self) -> Layers {
        Layers(self.among(&[1, 1, 1, 3, 3, 3, 3, u32::MAX, u32::MAX, 2, 1 << 31, 0]))
    }

    pub(super) fn casting(&mut self) -> Casting {
        [Casting::NoShadow, Casting::ShadowOnly].get(self.rng.usize(..10)).copied().unwrap_or_default()
    }

    /// What a new mesh needs of a pose.
    pub(super) fn needs(&mut self) -> [usize; 2] {
        if self.one_in(4) { self.rigging } else { [0; 2] }
    }

    pub(super) fn mesh(&mut self, [joints, weights]: [usize; 2]) -> Box<MeshData> {
        let mut mesh = match self.rng.u8(..12) {
            0 if joints + weights == 0 => MeshData::default(),
            1..3 => MeshData::rectangle(Vec2::new(self.between(1.0, 2.0), self.between(1.0, 2.0))),
            3..5 => MeshData::sphere(self.between(0.5, 1.0), 6),
            _ => MeshData::cuboid(any_point(&mut self.rng, 0.2) + CORE + 0.6),
        };
        let offset = if self.one_in(3) { any_point(&mut self.rng, 0.15) } else { Vec3::ZERO };
        mesh.positions.iter_mut().for_each(|position| *position += offset);
        mesh.colors = vec![self.color(); mesh.positions.len()];
        let influence = |position: &Vec3| {
            let share = if position.x > 0.0 { 1.0 } else { 0.25 };
            Influence { joints: [0, 1, 0, 0], weights: [share, 1.0 - share, 0.0, 0.0] }
        };
        mesh.skin = mesh.positions.iter().filter(|_| joints > 0).map(influence).collect();
        for _ in 0..weights {
            let positions = mesh.positions.iter().map(|_| any_point(&mut self.rng, 0.5)).collect();
            mesh.morph_targets.push(MorphTarget { positions, ..Default::default() });
        }
        mesh.into()
    }

    pub(super) fn mesh_or_bad_one(&mut self, needs: [usize; 2]) -> Box<MeshData> {
        let mut mesh = self.mesh(needs);
        if self.one_in(25) {
            mesh.indices.extend([u32::MAX; 3]);
        }
        mesh
    }

    pub(super) fn copies(&mut self) -> Vec<Placement> {
        let count = self.rng.usize(..4);
        let copy = |_| {
            let (position, rotation) = (any_point(&mut self.rng, 1.5), any_rotation(&mut self.rng));
            Placement { position: self.spoil_x(position), rotation, scale: self.between(0.2, 0.8), tint: self.color() }
        };
        (0..count).map(copy).collect()
    }

    pub(super) fn pose(&mut self) -> Pose {
        let mut joint =
            || Affine3A::from_rotation_translation(any_rotation(&mut self.rng), any_point(&mut self.rng, 1.5));
        let mut joints = [(); JOINTS].map(|()| joint());
        // Every pose has the first joint.
        joints[0].translation.x = self.spoil(joints[0].translation.x);
        Pose { joints: joints.into(), weights: vec![self.between(-1.0, 2.0)] }
    }

    pub(super) fn image(&mut self, side: u32) -> Image {
        Image { side, pixels: (0..side * side).map(|_| (self.rng.u32(..) | 0x4040_4040).to_le_bytes()).collect() }
    }

    pub(super) fn any_image(&mut self) -> Image {
        let side = self.among(&[2, 2, 4]);
        self.image(side)
    }

    pub(super) fn paint(&mut self, texture: TextureHandle) -> Box<Paint> {
        let color = self.color();
        let base_color = color.with_x(self.spoil(color.x));
        // One filter for both, since lavapipe's slopes of mapped UVs depend on what has been drawn before.
        let filter = self.among(&[wgpu::FilterMode::Nearest, wgpu::FilterMode::Linear]);
        let sampler = Sampler { magnify: filter, minify: filter, ..Default::default() };
        let moved = UvMapping { uses_second_uvs: false, transform: glam::Affine2::from_angle(self.between(1.0, 2.0)) };
        let map = |mapping| Some(TextureBinding { texture, sampler, mapping });
        let lit = StandardMaterial { base_color, roughness: self.between(0.4, 1.0), ..Default::default() };
        let blended = StandardMaterial { alpha: AlphaMode::Blend, ..lit };
        let standard = match self.among(&self.paint_kinds.clone()) {
            0 => StandardMaterial { base_color_map: map(UvMapping::default()), ..lit },
            1 => {
                StandardMaterial { base_color_map: map(moved), alpha: AlphaMode::Mask(0.3), double_sided: true, ..lit }
            }
            2 => StandardMaterial { shading: Shading::Unlit, ..blended },
            3 => StandardMaterial { base_color_map: map(UvMapping::default()), ..blended },
            4 => lit,
            _ => return Paint::Displaced(base_color.truncate()).into(),
        };
        Paint::Standard(standard).into()
    }

    pub(super) fn light(&mut self, origin: Vec3) -> Light {
        let (position, range) = (self.position() - origin, if self.one_in(25) { 0.0 } else { self.between(3.0, 12.0) });
        let light = Light {
            color: self.color().truncate(),
            shadow: self.one_in(4).then(|| LightShadow { size: 64, ..Default::default() }),
            layers: self.layers(),
            ..Light::point(self.spoil_x(position), 20.0, range)
        };
        if self.rng.bool() { light.aimed(any_rotation(&mut self.rng) * Vec3::X, 0.3, FRAC_PI_4) } else { light }
    }

    pub(super) fn lighting(&mut self) -> Lighting {
        let (sun, sun_direction) = (self.color().truncate() * 3.0, any_rotation(&mut self.rng) * Vec3::X);
        let (sun, sun_shadows, shadow_layers) = (self.spoil_x(sun), !self.one_in(3), self.layers());
        Lighting { sun_direction, sun, sun_shadows, shadow_layers, ..Default::default() }
    }

    /// Its position counts from the middle of the world.
    pub(super) fn camera(&mut self) -> Camera {
        let (near, far) = (self.between(0.1, 3.0), self.between(REACH, 6.0 * REACH));
        let projection = match self.rng.u8(..3) {
            0 => Projection::Orthographic { height: self.between(0.5, 3.0) * REACH, near: near - 1.0, far },
            1 => Projection::Perspective { vertical_fov: self.between(0.4, 2.0), near, far },
            _ => Projection::Perspective { vertical_fov: self.between(0.4, 2.0), near, far: f32::INFINITY },
        };
        // Along an axis, objects at different places have equal depths.
        let mut transform = match self.rng.u8(..3) {
            0 => at(0.0, 0.0, 1.5 * REACH),
            _ => Camera::looking_at(self.position() * 2.0 + 0.5, self.position() / 2.0 + 0.3).transform,
        };
        transform.x_axis *= if self.one_in(8) { -1.0 } else { 1.0 };
        Camera { transform, projection }
    }
}
