//! Blocks of buildings with props and traffic, seen from a street.

use std::f32::consts::{FRAC_PI_2, TAU};

use anyhow::Result;
use renderq::glam::{Affine3A, Quat, UVec2, Vec2, Vec3};
use renderq::*;
use renderq_workloads::Workload;

use crate::workload::WorkloadScript;
use crate::{Savings, Script};

/// From the middle of one street to that of the next.
const PITCH: f32 = 64.0;
/// A block is three lots by three, with a yard in the middle one.
const LOT: f32 = 15.0;
const LOTS: [[f32; 2]; 8] = [[-1., -1.], [0., -1.], [1., -1.], [-1., 0.], [1., 0.], [-1., 1.], [0., 1.], [1., 1.]];
/// From a block's middle: its walls, its kerb, and the lane of its traffic.
const WALL: f32 = 1.5 * LOT;
const KERB: f32 = WALL + 4.5;
const LANE: f32 = KERB + 2.5;
/// A block's objects are its road, its pavement, its buildings, its cars and then its props.
const OBJECTS_PER_BLOCK: u32 = 256;
const FIRST_BUILDING: u32 = 2;
const FIRST_CAR: u32 = FIRST_BUILDING + LOTS.len() as u32;
const FIRST_PROP: u32 = FIRST_CAR + 4;
/// In metres for each frame.
const WALKING: f32 = 0.1;
const DRIVING: f32 = 0.15;

pub(crate) struct City {
    workload: Workload,
    lights: WorkloadScript,
    cars: Vec<ObjectHandle>,
    /// The middle of the block that each circles, and how far round it starts.
    routes: Vec<(Vec2, f32)>,
}

struct Kit {
    slab: GeometryHandle,
    building: GeometryHandle,
    props: [GeometryHandle; 3],
    /// For roads, pavements, buildings, cars and the three props.
    palettes: [Vec<MaterialHandle>; 7],
}

impl Kit {
    fn new(scene: &mut Scene, savings: &Savings) -> Result<Self> {
        let (slab, building) =
            (scene.add_mesh(&MeshData::cuboid(Vec3::ONE))?, scene.add_mesh(&MeshData::cuboid(Vec3::ONE))?);
        if savings.occlusion {
            scene.set_occluder(building, Some(Occluder::cuboid(Aabb::from_center_size(Vec3::ZERO, Vec3::ONE))))?;
        }
        let mut prop = |mesh: &dyn Fn(u32) -> MeshData| {
            let level = |(segments, least_size)| Ok(Level { geometry: scene.add_mesh(&mesh(segments))?, least_size });
            let levels =
                [(12, 0.06), (6, 0.015), (3, 0.0)].into_iter().map(level).collect::<Result<Vec<_>, SceneError>>()?;
            if savings.lod { scene.add_levels(&levels) } else { Ok(levels[0].geometry) }
        };
        let props = [prop(&|it| MeshData::sphere(0.5, it))?, prop(&|it| MeshData::torus(0.35, 0.15, it))?, slab];
        let mut palette = |from: [f32; 3], to: [f32; 3]| {
            let color = |step: u8| Vec3::from(from).lerp(to.into(), f32::from(step) / 5.0).extend(1.0);
            (0..6)
                .map(|step| scene.add_material(StandardMaterial { base_color: color(step), ..Default::default() }))
                .collect::<Result<Vec<_>, _>>()
        };
        let palettes = [
            palette([0.05; 3], [0.05; 3])?,
            palette([0.3; 3], [0.35; 3])?,
            palette([0.7, 0.35, 0.2], [0.6, 0.7, 0.8])?,
            palette([0.8, 0.05, 0.05], [0.05, 0.2, 0.8])?,
            palette([0.05, 0.3, 0.05], [0.3, 0.4, 0.05])?,
            palette([0.9, 0.5, 0.05], [0.8, 0.8, 0.8])?,
            palette([0.3, 0.2, 0.1], [0.1, 0.15, 0.2])?,
        ];
        Ok(Self { slab, building, props, palettes })
    }
}

/// A point of the square around a block, a share of the way round, and the turn of what goes along it.
fn on_square(reach: f32, way: f32) -> (Vec2, Quat) {
    let sides = 4.0 * way.fract();
    let turn = FRAC_PI_2 * sides.floor();
    (Vec2::from_angle(turn).rotate(Vec2::new(1.0, 2.0 * sides.fract() - 1.0) * reach), Quat::from_rotation_y(-turn))
}

/// Something of a size that stands at a place, on a floor of some height.
fn standing(size: Vec3, turn: Quat, place: Vec2, floor: f32) -> Affine3A {
    Affine3A::from_scale_rotation_translation(size, turn, Vec3::new(place.x, floor + size.y / 2.0, place.y))
}

fn car((middle, start): (Vec2, f32), frame: u32) -> Affine3A {
    let (place, turn) = on_square(LANE, start + frame as f32 * DRIVING / (8.0 * LANE));
    standing(Vec3::new(1.8, 1.3, 4.2), turn, middle + place, 0.15)
}

impl City {
    pub(crate) fn new(scene: &mut Scene, workload: Workload, savings: &Savings) -> Result<Self> {
        let Workload { meshes, materials, textures, moving, transparent, churn, .. } = workload;
        anyhow::ensure!(
            (meshes, materials, textures, moving, transparent, churn) == (1, 1, 0, 0.0, 0.0, 0),
            "the city has its own contents: leave out --preset, --meshes, --materials, --textures, --moving, --transparent and --churn"
        );
        let (kit, lights) = (Kit::new(scene, savings)?, WorkloadScript::without_objects(scene, workload)?);
        let mut city = Self { workload, lights, cars: Vec::new(), routes: Vec::new() };
        (0..workload.objects).try_for_each(|index| city.insert(scene, &kit, index))?;
        Ok(city)
    }

    fn blocks_per_side(&self) -> u32 {
        (self.workload.objects.div_ceil(OBJECTS_PER_BLOCK) as f32).sqrt().ceil().max(1.0) as u32
    }

    fn insert(&mut self, scene: &mut Scene, kit: &Kit, index: u32) -> Result<()> {
        let (block, role, side) = (index / OBJECTS_PER_BLOCK, index % OBJECTS_PER_BLOCK, self.blocks_per_side());
        let middle = (UVec2::new(block % side, block / side).as_vec2() - (side / 2) as f32 + 0.5) * PITCH;
        let random = |channel| self.workload.random(index.into(), channel);
        let lot = |lot: usize| {
            let share = self.workload.random((index - role + FIRST_BUILDING) as u64 + lot as u64, 0);
            (middle + Vec2::from(LOTS[lot]) * LOT, 9.0 + 45.0 * share * share)
        };
        let slab =
            |reach: f32, floor| standing(Vec3::new(2.0 * reach, 0.15, 2.0 * reach), Quat::IDENTITY, middle, floor);
        let route = (middle, (role as f32 + 0.8 * random(0)) / 4.0);
        let (geometry, palette, transform) = match role {
            0 => (kit.slab, 0, slab(PITCH / 2.0, -0.15)),
            1 => (kit.slab, 1, slab(KERB, 0.0)),
            FIRST_BUILDING..FIRST_CAR => {
                let (place, height) = lot((role - FIRST_BUILDING) as usize);
                (kit.building, 2, standing(Vec3::new(LOT, height, LOT), Quat::IDENTITY, place, 0.0))
            }
            FIRST_CAR..FIRST_PROP => (kit.slab, 3, car(route, 0)),
            _ => {
                let (kind, scatter) =
                    ((3.0 * random(0)) as usize, (Vec2::new(random(1), random(2)) - 0.5) * (LOT - 2.0));
                // Half are on the pavement, and the rest in the yard and on the roofs.
                let (place, floor) = match (20.0 * random(3)) as usize {
                    roof @ ..8 => (lot(roof).0 + scatter, lot(roof).1),
                    8..10 => (middle + scatter, 0.15),
                    _ => (middle + on_square(WALL + 0.7 + 3.1 * random(1), random(2)).0, 0.15),
                };
                let (size, turn) = (Vec3::splat(0.4 + 0.9 * random(4)), Quat::from_rotation_y(TAU * random(5)));
                (
                    kit.props[kind],
                    4 + kind,
                    standing(size, turn, place, floor - if kind == 1 { 0.35 * size.y } else { 0.0 }),
                )
            }
        };
        let materials = &kit.palettes[palette];
        let object =
            scene.insert(Object::new(geometry, materials[(random(6) * materials.len() as f32) as usize], transform))?;
        if (FIRST_CAR..FIRST_PROP).contains(&role) {
            self.cars.push(object);
            self.routes.push(route);
        }
        Ok(())
    }
}

impl Script for City {
    fn advance(&mut self, scene: &mut Scene, frame: u32) -> Result<()> {
        self.lights.advance(scene, frame)?;
        let routes = &self.routes;
        Ok(scene.set_transforms(&self.cars, |index| car(routes[index], frame))?)
    }

    /// It walks up the middle street from halfway to the southern edge, and looks about.
    fn view(&self, frame: u32, target: Target) -> View {
        let half = self.blocks_per_side() as f32 * PITCH / 2.0;
        let eye = Vec3::new(0.0, 1.7, half / 2.0 - (WALKING * frame as f32) % half);
        let (sin, cos) = (0.5 * (0.02 * frame as f32).sin()).sin_cos();
        let mut view = View::new(Camera::looking_along(eye, Vec3::new(-sin, 0.1, -cos)), target);
        view.background = glam::Vec4::new(0.35, 0.55, 0.9, 1.0);
        view
    }
}
