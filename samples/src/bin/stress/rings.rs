//! A banded planet in rings of tumbling rock, cargo and ice: about 20,000 objects.

use std::f32::consts::{PI, TAU};

use anyhow::Result;
use fastrand::Rng;
use renderq::glam::{Affine3A, Quat, Vec2, Vec3, Vec4};
use renderq::*;

use crate::Script;

const PLANET_RADIUS: f32 = 46.0;
const STARS: usize = 2000;
/// Each ring's inner and outer radius, its share of ice, and its number of pieces.
const RINGS: [(f32, f32, f32, usize); 3] =
    [(62.0, 74.0, 0.1, 4000), (79.0, 97.0, 0.55, 7000), (103.0, 128.0, 0.2, 7000)];

pub(crate) struct Rings {
    pieces: Vec<ObjectHandle>,
    orbits: Vec<Orbit>,
}

struct Orbit {
    radius: f32,
    height: f32,
    phase: f32,
    size: Vec3,
    spin: Vec3,
}

impl Orbit {
    fn transform(&self, seconds: f32) -> Affine3A {
        // Kepler's third law: inner pieces overtake outer ones.
        let (sin, cos) = (self.phase + 14.0 * seconds / (self.radius * self.radius.sqrt())).sin_cos();
        let position = Vec3::new(self.radius * sin, self.height, self.radius * cos);
        Affine3A::from_scale_rotation_translation(
            self.size,
            Quat::from_scaled_axis(self.spin * (seconds + 9.0)),
            position,
        )
    }
}

impl Rings {
    pub(crate) fn new(scene: &mut Scene) -> Result<Self> {
        let rng = &mut Rng::with_seed(7);
        scene.set_lighting(Lighting {
            sun_direction: Vec3::new(0.85, -0.42, -0.3),
            sun: Vec3::new(4.4, 3.9, 3.3),
            sky: Vec3::new(0.10, 0.14, 0.26),
            ground: Vec3::new(0.10, 0.07, 0.07),
            ..Default::default()
        })?;
        add_planet(scene)?;
        add_stars(scene, rng)?;

        let kinds = Kinds::new(scene, rng)?;
        let mut rings = Self { pieces: Vec::new(), orbits: Vec::new() };
        for (inner, outer, ice, count) in RINGS {
            for _ in 0..count {
                let (piece, proportions) = kinds.pick(rng, ice);
                let orbit = Orbit {
                    radius: inner + (outer - inner) * rng.f32(),
                    height: 1.3 * (rng.f32() - rng.f32()),
                    phase: TAU * rng.f32(),
                    size: proportions * (0.3 + 0.9 * rng.f32().powi(4)),
                    spin: direction(rng) * (0.2 + 0.6 * rng.f32()),
                };
                rings.pieces.push(scene.insert(Object { transform: orbit.transform(0.0), ..piece })?);
                rings.orbits.push(orbit);
            }
        }
        Ok(rings)
    }
}

impl Script for Rings {
    fn advance(&mut self, scene: &mut Scene, frame: u32) -> Result<()> {
        Ok(scene.set_transforms(&self.pieces, |piece| self.orbits[piece].transform(frame as f32 / 60.0))?)
    }

    fn view(&self, frame: u32, target: Target) -> View {
        let sway = (frame as f32 / 900.0).sin();
        let mut camera = Camera::looking_at(Vec3::new(18.0 + 12.0 * sway, 8.5, 134.0), Vec3::new(-26.0, -7.0, 0.0));
        camera.transform *= Affine3A::from_rotation_z(-0.16);
        camera.projection = Projection::Perspective { vertical_fov: 0.95, near: 0.1, far: f32::INFINITY };
        let mut view = View::new(camera, target);
        view.background = Vec4::new(0.008, 0.010, 0.022, 1.0);
        view
    }
}

/// What the rings are made of.
struct Kinds {
    rocks: Vec<Object>,
    ice: Object,
    cargo: Object,
    hoop: Object,
    beacon: Object,
}

impl Kinds {
    fn new(scene: &mut Scene, rng: &mut Rng) -> Result<Self> {
        // A crate's side: a bevelled frame around a striped panel.
        let inset = |uv: Vec2| 0.5 - (uv - 0.5).abs().max_element();
        let paint = texture(scene, ColorSpace::Srgb, 128, |uv| {
            match (inset(uv) < 0.12, ((uv.x + uv.y) * 3.0).fract() < 0.5) {
                (true, _) => Vec3::splat(0.3),
                (false, stripe) => Vec3::splat(if stripe { 1.0 } else { 0.7 }),
            }
        })?;
        let bevel = texture(scene, ColorSpace::Linear, 128, |uv| {
            let height = |uv| 0.04 * (1.0 - (inset(uv) - 0.1) / 0.05).clamp(0.0, 1.0);
            let slope = |step: Vec2| (height(uv + step * 0.01) - height(uv - step * 0.01)) / 0.02;
            Vec3::new(-slope(Vec2::X), slope(Vec2::Y), 1.0).normalize() * 0.5 + 0.5
        })?;

        let standard = StandardMaterial::default();
        let stone = scene.add_material(StandardMaterial { roughness: 0.85, ..standard })?;
        let mut rock = |_| Ok(Object::new(scene.add_mesh(&lump(rng))?, stone, Affine3A::IDENTITY));
        let rocks = (0..8).map(&mut rock).collect::<Result<_>>()?;
        let mut kind = |mesh, material| add_kind(scene, &mesh, material);
        let crystal = MeshData { normals: Vec::new(), ..MeshData::sphere(0.6, 5) };
        let (base_color_map, normal_map) = (Some(paint.into()), Some(bevel.into()));
        Ok(Self {
            rocks,
            ice: kind(
                crystal,
                StandardMaterial {
                    roughness: 0.25,
                    emissive: Vec3::new(0.02, 0.08, 0.14),
                    alpha: AlphaMode::Blend,
                    ..standard
                },
            )?,
            cargo: kind(
                MeshData::cuboid(Vec3::ONE),
                StandardMaterial { base_color_map, normal_map, roughness: 0.4, ..standard },
            )?,
            hoop: kind(
                MeshData::torus(0.7, 0.22, 20),
                StandardMaterial { metallic: 0.8, roughness: 0.42, ..standard },
            )?,
            beacon: kind(MeshData::sphere(0.25, 10), StandardMaterial { shading: Shading::Unlit, ..standard })?,
        })
    }

    /// A tinted piece, and its proportions.
    fn pick(&self, rng: &mut Rng, ice: f32) -> (Object, Vec3) {
        let mut between = |a: [f32; 3], b: [f32; 3]| Vec3::from(a).lerp(b.into(), rng.f32());
        let colors = [
            between([0.15, 0.75, 0.95], [0.55, 0.5, 1.0]),
            between([0.9, 0.12, 0.05], [1.0, 0.55, 0.08]),
            between([1.0, 0.75, 0.3], [0.95, 0.55, 0.35]),
            between([4.0, 1.6, 0.3], [0.4, 2.5, 4.0]),
            between([0.2, 0.16, 0.15], [0.68, 0.52, 0.38]),
        ];
        let (piece, tint, proportions) = match rng.f32() {
            _ if rng.f32() < ice => (self.ice, colors[0].extend(0.5), Vec3::new(0.9, 2.0, 0.9)),
            ..0.12 => (self.cargo, colors[1].extend(1.0), Vec3::ONE),
            ..0.16 => (self.hoop, colors[2].extend(1.0), Vec3::ONE),
            ..0.19 => (self.beacon, colors[3].extend(1.0), Vec3::ONE),
            _ => (self.rocks[rng.usize(..self.rocks.len())], colors[4].extend(1.0), Vec3::new(1.2, 0.9, 1.0)),
        };
        (Object { tint, ..piece }, proportions)
    }
}

fn add_kind(scene: &mut Scene, mesh: &MeshData, material: StandardMaterial) -> Result<Object> {
    Ok(Object::new(scene.add_mesh(mesh)?, scene.add_material(material)?, Affine3A::IDENTITY))
}

fn add_planet(scene: &mut Scene) -> Result<()> {
    let clouds = texture(scene, ColorSpace::Srgb, 1024, |uv| {
        let swirl =
            (TAU * 7.0 * uv.x + 5.0 * (41.0 * uv.y).sin()).sin() + 0.5 * (TAU * 17.0 * uv.x + 90.0 * uv.y).sin();
        let latitude = uv.y + 0.0035 * swirl * (PI * uv.y).sin();
        let bands = |count: f32| 0.5 + 0.5 * (count * latitude + 2.0 * (13.0 * latitude).sin()).sin();
        let color =
            Vec3::new(0.74, 0.42, 0.27).lerp(Vec3::new(0.93, 0.82, 0.64), 0.65 * bands(47.0) + 0.35 * bands(151.0));
        color.lerp(Vec3::new(0.36, 0.47, 0.58), (2.3 * (latitude - 0.5)).powi(4).min(0.8))
    })?;
    let material = StandardMaterial { base_color_map: Some(clouds.into()), roughness: 0.9, ..Default::default() };
    let planet = add_kind(scene, &MeshData::sphere(PLANET_RADIUS, 128), material)?;
    scene.insert(planet)?;
    Ok(())
}

fn add_stars(scene: &mut Scene, rng: &mut Rng) -> Result<()> {
    let star =
        add_kind(scene, &MeshData::sphere(1.0, 4), StandardMaterial { shading: Shading::Unlit, ..Default::default() })?;
    scene.insert_many((0..STARS).map(|_| {
        let color = Vec3::new(1.0, 0.8, 0.6).lerp(Vec3::new(0.6, 0.75, 1.0), rng.f32()) * (0.15 + rng.f32().powi(3));
        let transform = Affine3A::from_translation(direction(rng) * 2000.0)
            * Affine3A::from_scale(Vec3::splat(1.8 + 1.5 * rng.f32()));
        Object { transform, tint: color.extend(1.0), ..star }
    }))?;
    Ok(())
}

/// A dented ball. Without normals, it is shaded in facets.
fn lump(rng: &mut Rng) -> MeshData {
    let (mut mesh, waves) = (MeshData::sphere(0.55, 7), [(); 3].map(|()| direction(rng) * 7.0));
    mesh.normals.clear();
    for position in &mut mesh.positions {
        *position *= 1.0 + 0.16 * waves.iter().map(|wave| wave.dot(*position).sin()).sum::<f32>();
    }
    mesh
}

fn texture(scene: &mut Scene, space: ColorSpace, side: u32, color_at: impl Fn(Vec2) -> Vec3) -> Result<TextureHandle> {
    let texel = |index: u32| {
        let uv = (Vec2::new((index % side) as f32, (index / side) as f32) + 0.5) / side as f32;
        (color_at(uv).extend(1.0) * 255.0).round().to_array().map(|value| value as u8)
    };
    Ok(scene.add_texture(&TextureData::new(
        side,
        side,
        space,
        &(0..side * side).flat_map(texel).collect::<Vec<_>>(),
    )?)?)
}

fn direction(rng: &mut Rng) -> Vec3 {
    let (y, (sin, cos)) = (2.0 * rng.f32() - 1.0, (TAU * rng.f32()).sin_cos());
    Vec3::new(cos, 0.0, sin) * (1.0 - y * y).sqrt() + Vec3::Y * y
}
