//! A scene's poses. Their rows share the table of transforms, so they are uploaded, and trail a frame
//! behind for motion blur, as objects' transforms do.

use foldhash::HashMap;
use glam::Affine3A;
use indexmap::IndexSet;
use renderq_culling::for_each_selected;

use super::Scene;
use super::rows::TransformRow;
use crate::arena::Arena;
use crate::gpu::Column;
use crate::handle::{SceneId, kind};
use crate::mesh::Rig;
use crate::range::{in_range, transform_in_range};
use crate::{Aabb, BulkError, ObjectHandle, PoseHandle, PoseValues, SceneError};

/// The joints that are worth a task of their own.
const JOINTS_PER_TASK: usize = 2048;
const MOST_VALUES: usize = u16::MAX as usize;

pub(super) struct Pose {
    first_row: u32,
    joints: Vec<Affine3A>,
    weights: Vec<f32>,
    users: IndexSet<u32, foldhash::fast::RandomState>,
}

impl Pose {
    fn rows(&self) -> std::ops::Range<u32> {
        self.first_row..self.first_row + row_count(self.joints.len(), self.weights.len())
    }

    fn is_in_range(&self) -> bool {
        in_range(&self.weights) && self.joints.iter().fold(true, |all, joint| all & transform_in_range(joint))
    }

    fn write(&self, table: &mut [TransformRow]) {
        let (joints, weights) = table[self.first_row as usize..].split_at_mut(self.joints.len());
        joints.iter_mut().zip(&self.joints).for_each(|(row, &joint)| *row = TransformRow::unchecked(joint));
        bytemuck::cast_slice_mut::<_, f32>(weights)[..self.weights.len()].copy_from_slice(&self.weights);
    }

    /// Takes back the values that the table has.
    fn read(&mut self, table: &[TransformRow]) {
        let (joints, weights) = table[self.first_row as usize..].split_at(self.joints.len());
        self.joints.iter_mut().zip(joints).for_each(|(joint, row)| *joint = row.unpack());
        self.weights.iter_mut().zip(bytemuck::cast_slice::<_, f32>(weights)).for_each(|(weight, old)| *weight = *old);
    }
}

fn row_count(joints: usize, weights: usize) -> u32 {
    (joints + weights.div_ceil(12)) as u32
}

pub(crate) struct Poses {
    pub(super) arena: Arena<kind::Pose, Pose>,
    of_objects: HashMap<u32, u32>,
    /// By object, as `pose.wesl` reads it.
    pub(super) column: Column<[u32; 2]>,
    /// The first rows of poses that are gone, by how many they had.
    spare: HashMap<u32, Vec<u32>>,
    /// Poses with their places in the caller's list, and whether their values were good.
    order: Vec<(u32, usize)>,
    verdicts: Vec<bool>,
}

impl Poses {
    pub(super) fn new(scene: SceneId, device: &wgpu::Device) -> Self {
        let (of_objects, spare, order, verdicts) = Default::default();
        let (arena, column) = (Arena::new(scene, u32::MAX), Column::new(device, "object poses", [0; 2]));
        Self { arena, of_objects, column, spare, order, verdicts }
    }

    pub(super) fn of_object(&self, slot: u32) -> Option<PoseHandle> {
        self.of_objects.get(&slot).map(|&pose| self.arena.handle_in_use(pose))
    }

    pub(super) fn bounds(&self, slot: u32, rig: &Rig) -> Aabb {
        let pose = &self.arena[self.of_objects[&slot]];
        rig.bounds(&pose.joints, &pose.weights)
    }

    /// Refuses a pose that lacks what a mesh needs.
    pub(super) fn check(&self, pose: Option<PoseHandle>, rig: Option<&Rig>) -> Result<(), SceneError> {
        let Some(pose) = pose.map(|pose| self.arena.get(pose)).transpose()? else { return Ok(()) };
        let (has, needs) = ([pose.joints.len(), pose.weights.len()], rig.map_or([0; 2], Rig::needs));
        if has[0] < needs[0] || has[1] < needs[1] { Err(SceneError::PoseTooSmall { has, needs }) } else { Ok(()) }
    }

    /// Gives an object a pose that has been checked.
    pub(super) fn assign(&mut self, slot: u32, pose: Option<PoseHandle>) {
        if let Some(old) = self.of_objects.remove(&slot) {
            self.arena[old].users.swap_remove(&slot);
        }
        let row = pose.map_or([0; 2], |handle| {
            self.of_objects.insert(slot, handle.index());
            let pose = &mut self.arena[handle.index()];
            pose.users.insert(slot);
            [pose.first_row, pose.joints.len() as u32 + 1]
        });
        self.column.update(slot, row);
    }
}

impl Scene {
    /// Adds a pose whose joints move nothing and whose weights are 0. Any number of objects can
    /// [share it](crate::Object::pose). Each joint takes the room of one object.
    ///
    /// ```
    /// use renderq_renderer::{glam::*, *};
    ///
    /// # let (device, queue) = wgpu::Device::noop(&Default::default());
    /// # let mut scene = Scene::new(&device, &queue);
    /// let mut arm = MeshData::cuboid(Vec3::new(2.0, 0.3, 0.3));
    /// let side = |position: &Vec3| Influence { joints: [(position.x > 0.0).into(), 0, 0, 0], weights: [1.0, 0.0, 0.0, 0.0] };
    /// arm.skin = arm.positions.iter().map(side).collect();
    /// let (arm, skin) = (scene.add_mesh(&arm)?, scene.add_material(StandardMaterial::default())?);
    ///
    /// let pose = scene.add_pose(2, 0)?;
    /// scene.insert(Object { pose: Some(pose), ..Object::new(arm, skin, Affine3A::IDENTITY) })?;
    /// scene.set_poses(&[pose], |_, values| values.joints[1] = Affine3A::from_rotation_z(0.5))?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn add_pose(&mut self, joints: usize, weights: usize) -> Result<PoseHandle, SceneError> {
        if joints.max(weights) > MOST_VALUES {
            return Err(SceneError::PoseTooLarge);
        }
        let (poses, count) = (&mut self.poses, row_count(joints, weights));
        let spare = poses.spare.get_mut(&count).and_then(Vec::pop);
        let first_row = spare.map_or_else(|| self.objects.slots.reservations.set_aside(count), Ok)?;
        let (joints, weights) = (vec![Affine3A::IDENTITY; joints], vec![0.0; weights]);
        let (handle, pose) = (poses.arena.reserve()?, Pose { first_row, joints, weights, users: IndexSet::default() });
        pose.rows().for_each(|row| self.objects.transforms.set(row, bytemuck::Zeroable::zeroed()));
        if count > 0 {
            pose.write(&mut self.objects.transforms.rows);
        }
        self.changes.new_rows.extend(pose.rows());
        poses.arena.fill(handle, pose);
        Ok(handle)
    }

    /// Whether a pose is in the scene.
    pub fn contains_pose(&self, pose: PoseHandle) -> bool {
        self.poses.arena.slots.check(pose).is_ok()
    }

    /// Calls `edit(i, values)` for `poses[i]`, from several threads.
    ///
    /// If a handle is stale, nothing changes. A pose that is given a value that is not finite stays as
    /// it was, the others change, and the error names the first such pose.
    pub fn set_poses(
        &mut self,
        poses: &[PoseHandle],
        edit: impl Fn(usize, PoseValues<'_>) + Sync,
    ) -> Result<(), BulkError> {
        let _span = tracing::info_span!("set poses").entered();
        let Poses { arena, order, verdicts, .. } = &mut self.poses;
        order.clear();
        let mut joints = 0;
        for (index, &pose) in poses.iter().enumerate() {
            joints += arena.get(pose).map_err(|cause| BulkError { index, cause })?.joints.len();
            order.push((pose.index(), index));
        }
        order.sort_unstable();
        verdicts.resize(poses.len(), true);
        let (grain, table) = (JOINTS_PER_TASK * poses.len() / joints.max(1), &mut self.objects.transforms.rows);
        for_each_selected(
            arena.values_mut(),
            verdicts,
            grain,
            |k| order[k].0 as usize,
            |k, pose, is_good| {
                let pose = pose.as_mut().expect("the handle was checked");
                edit(order[k].1, PoseValues { joints: &mut pose.joints, weights: &mut pose.weights });
                *is_good = pose.is_in_range();
                if !*is_good {
                    pose.read(table);
                }
            },
        );
        for pose in order.iter().map(|&(pose, _)| &arena[pose]).filter(|pose| !pose.rows().is_empty()) {
            pose.write(table);
            self.changes.changed_rows.extend(pose.rows());
            self.changes.moved.extend(pose.users.iter().copied());
        }
        let refused =
            order.iter().zip(&*verdicts).filter(|(_, is_good)| !**is_good).map(|(&(_, index), _)| index).min();
        refused.map_or(Ok(()), |index| Err(BulkError { index, cause: SceneError::OutOfRange("pose") }))
    }

    /// Gives an object another [pose](crate::Object::pose), or none.
    pub fn set_object_pose(&mut self, object: ObjectHandle, pose: Option<PoseHandle>) -> Result<(), SceneError> {
        let slot = self.objects.slots.check(object)?;
        self.check_pose(pose, self.objects.outlines[slot as usize].geometry())?;
        let outline = &mut self.objects.outlines[slot as usize];
        *outline = outline.posed(pose.is_some());
        self.poses.assign(slot, pose);
        self.changes.moved.insert(slot);
        Ok(())
    }

    /// Refuses a pose that lacks what a geometry needs. It may be meant for a mesh that is still on its way.
    #[inline]
    pub(super) fn check_pose(&mut self, pose: Option<PoseHandle>, geometry: u32) -> Result<(), SceneError> {
        if pose.is_none() || self.poses.check(pose, self.geometries.rig(geometry)).is_ok() {
            return Ok(());
        }
        self.hurry_change(self.geometries.arena.handle_in_use(geometry));
        self.poses.check(pose, self.geometries.rig(geometry))
    }

    /// Removes a pose that no object has.
    pub fn remove_pose(&mut self, pose: PoseHandle) -> Result<(), SceneError> {
        let rows = self.poses.arena.remove_unused(pose, |pose| pose.users.len())?.rows();
        self.poses.spare.entry(rows.len() as u32).or_default().push(rows.start);
        Ok(())
    }
}
