//! Nodes and scenes, and the skins, cameras and lights that nodes have.

use json::accessor::Type;
use json::extensions::scene::khr_lights_punctual as lights;

use super::accessors::{Accessor, check_finite};
use super::document::{Document, extension, known};
use super::{Result, each, invalid, json, within};
use crate::glam::{Affine3A, Mat4, Vec3};
use crate::model::{Blueprint, MeshParts, NodeData, SceneData, Skin, Values, unit_rotation};
use crate::{Light, Projection};

/// The lux below which a light without a range is cut off.
const FAINTEST: f32 = 1e-3;
/// A scene has one sun, so a directional light is a point light this far away.
const FAR_AWAY: f32 = 1e5;
/// About what a node or an object takes once it is spawned.
const BYTES_PER_THING: usize = 256;
/// And a joint or a morph weight. It counts for each object, since each goes through them all for its bounds.
const BYTES_PER_POSE_VALUE: usize = 128;

/// All but the clips.
pub(super) fn blueprint(document: &Document<'_>, meshes: Vec<MeshParts>) -> Result<Blueprint> {
    let root = &document.root;
    let skins = each(&root.skins, "skin", |it| skin(document, it))?;
    let mut blueprint =
        Blueprint { meshes, skins, cameras: each(&root.cameras, "camera", camera)?, ..Default::default() };
    blueprint.nodes = each(&root.nodes, "node", |it| node(document, it, &mut blueprint))?;
    for (parent, node) in root.nodes.iter().enumerate() {
        for &child in node.children.iter().flatten() {
            document.get(child).map_err(within("node", parent))?;
            if let Some(other) = blueprint.nodes[child.value()].parent.replace(parent) {
                return Err(invalid!("node {child} is a child of both node {other} and node {parent}"));
            }
        }
    }
    let tops = Vec::from_iter((0..root.nodes.len()).filter(|&node| blueprint.nodes[node].parent.is_none()));
    let everything = SceneData { name: None, nodes: with_descendants(root, tops) };
    if everything.nodes.len() < root.nodes.len() {
        return Err(invalid!("its nodes make a cycle: one is its own ancestor"));
    }
    blueprint.scenes = each(&root.scenes, "scene", |it| scene(document, it, &blueprint))?;
    blueprint.scenes.extend(root.scenes.is_empty().then_some(everything));
    blueprint.default_scene = root.scene.map_or(Ok(0), |scene| document.get(scene).map(|_| scene.value()))?;
    Ok(blueprint)
}

/// Parents come first.
fn with_descendants(root: &json::Root, mut nodes: Vec<usize>) -> Vec<usize> {
    let mut next = 0;
    while let Some(&node) = nodes.get(next) {
        nodes.extend(root.nodes[node].children.iter().flatten().map(json::Index::value));
        next += 1;
    }
    nodes
}

fn scene(document: &Document<'_>, scene: &json::Scene, blueprint: &Blueprint) -> Result<SceneData> {
    let mut tops = indexmap::IndexSet::new();
    for &node in &scene.nodes {
        document.get(node)?;
        if let Some(parent) = blueprint.nodes[node.value()].parent {
            return Err(invalid!("its node {node} is no root, but a child of node {parent}"));
        }
        tops.insert(node.value());
    }
    let nodes = with_descendants(&document.root, tops.into_iter().collect());
    document.budget.allow("scenes", nodes.len() as u64, BYTES_PER_THING)?;
    let is_in_scene = foldhash::HashSet::from_iter(nodes.iter().copied());
    for skin in indexmap::IndexSet::<_>::from_iter(nodes.iter().filter_map(|&node| blueprint.nodes[node].skin)) {
        document.budget.allow("scenes", blueprint.skins[skin].joints.len() as u64, BYTES_PER_POSE_VALUE)?;
        if let Some((joint, _)) = blueprint.skins[skin].joints.iter().find(|(joint, _)| !is_in_scene.contains(joint)) {
            return Err(invalid!("it has skin {skin}, but not that skin's joint, node {joint}"));
        }
    }
    Ok(SceneData { name: scene.name.clone(), nodes })
}

fn node(document: &Document<'_>, node: &json::Node, blueprint: &mut Blueprint) -> Result<NodeData> {
    let (transform, parts) = match node.matrix {
        Some(matrix) => {
            let transform = Affine3A::from_mat4(Mat4::from_cols_array(&matrix));
            (transform, transform.to_scale_rotation_translation())
        }
        None => {
            let (scale, translation) =
                (node.scale.map_or(Vec3::ONE, Vec3::from), node.translation.unwrap_or_default().into());
            let rotation = unit_rotation(node.rotation.unwrap_or_default().0.into());
            (Affine3A::from_scale_rotation_translation(scale, rotation, translation), (scale, rotation, translation))
        }
    };
    check_finite(&transform.to_cols_array())?;

    let mesh_weights = node.mesh.map(|mesh| document.get(mesh)).transpose()?.and_then(|mesh| mesh.weights.as_ref());
    let mesh = node.mesh.map(|mesh| &blueprint.meshes[mesh.value()]);
    let skin = node.skin.map(|skin| document.get(skin)).transpose()?;
    if let Some((skin, mesh)) = skin.zip(mesh)
        && skin.joints.len() < mesh.joints
    {
        return Err(invalid!("its mesh needs {} joints, and its skin has {}", mesh.joints, skin.joints.len()));
    }
    let extensions = node.extensions.as_ref();
    let copies: Option<Copies> = extension(extensions.map(|it| &it.others), "EXT_mesh_gpu_instancing")?;
    allow_spawning(document, copies.as_ref().map_or(Ok(1), |it| it.count(document))?, mesh, skin)?;

    let given = node.weights.as_ref().or(mesh_weights).into_iter().flatten().copied();
    let weights = Vec::from_iter(given.chain(std::iter::repeat(0.0)).take(mesh.map_or(0, |mesh| mesh.weights)));
    check_finite(&weights)?;
    Ok(NodeData {
        name: node.name.clone(),
        parent: None,
        transform,
        values: Values::append(&mut blueprint.rest, parts, &weights),
        mesh: node.mesh.map(|mesh| mesh.value()),
        copies: copies.map(|copies| copies.transforms(document)).transpose()?,
        skin: node.skin.map(|skin| skin.value()),
        camera: node.camera.map(|camera| document.get(camera).map(|_| camera.value())).transpose()?,
        light: extensions
            .and_then(|it| it.khr_lights_punctual.as_ref())
            .map(|it| light(document.get(it.light)?))
            .transpose()?,
    })
}

/// Nodes, copies, primitives and joints multiply.
fn allow_spawning(
    document: &Document<'_>,
    copies: u64,
    mesh: Option<&MeshParts>,
    skin: Option<&json::Skin>,
) -> Result<()> {
    // Even a node with no copies has a pose.
    let objects = copies.max(1).saturating_mul(mesh.map_or(0, |mesh| mesh.primitives.len().max(1)) as u64);
    let pose_values = mesh.map_or(0, |mesh| mesh.weights + skin.map_or(mesh.joints, |skin| skin.joints.len()));
    document.budget.allow("nodes", copies, BYTES_PER_THING)?;
    document.budget.allow("nodes", objects, BYTES_PER_THING + pose_values * BYTES_PER_POSE_VALUE).map(drop)
}

#[derive(serde::Deserialize)]
struct Copies {
    attributes: std::collections::BTreeMap<String, Accessor>,
}

impl Copies {
    fn count(&self, document: &Document<'_>) -> Result<u64> {
        let counts = self
            .attributes
            .values()
            .map(|&accessor| document.get(accessor).map(|it| it.count.0))
            .collect::<Result<Vec<_>>>()?;
        if counts.windows(2).any(|pair| pair[0] != pair[1]) {
            return Err(invalid!("the attributes of its instances differ in length: {counts:?}"));
        }
        Ok(counts.first().copied().unwrap_or(0))
    }

    fn transforms(&self, document: &Document<'_>) -> Result<Vec<Affine3A>> {
        let vectors =
            |name: &str| self.attributes.get(name).map(|&it| document.finite::<3>(it, Type::Vec3)).transpose();
        let (translations, scales) = (vectors("TRANSLATION")?, vectors("SCALE")?);
        let rotations = self.attributes.get("ROTATION").map(|&it| document.finite::<4>(it, Type::Vec4)).transpose()?;
        let transform = |copy: usize| {
            Affine3A::from_scale_rotation_translation(
                scales.map_or(Vec3::ONE, |all| all[copy].into()),
                rotations.map(|all| unit_rotation(all[copy].into())).unwrap_or_default(),
                translations.map_or(Vec3::ZERO, |all| all[copy].into()),
            )
        };
        Ok((0..self.count(document)? as usize).map(transform).collect())
    }
}

fn skin(document: &Document<'_>, skin: &json::Skin) -> Result<Skin> {
    let matrices = skin.inverse_bind_matrices.map(|it| document.finite::<16>(it, Type::Mat4)).transpose()?;
    if let Some(matrices) = matrices.filter(|matrices| matrices.len() < skin.joints.len()) {
        return Err(invalid!("it has {} joints, and {} inverse bind matrices", skin.joints.len(), matrices.len()));
    }
    let unbind = |joint: usize| {
        matrices.map_or(Affine3A::IDENTITY, |all| Affine3A::from_mat4(Mat4::from_cols_array(&all[joint])))
    };
    let joints =
        (0..).zip(&skin.joints).map(|(joint, &node)| document.get(node).map(|_| (node.value(), unbind(joint))));
    Ok(Skin { joints: joints.collect::<Result<_>>()? })
}

/// Its width is left to follow the target.
fn camera(camera: &json::Camera) -> Result<Projection> {
    match (known(camera.type_, "type")?, &camera.perspective, &camera.orthographic) {
        (json::camera::Type::Perspective, Some(it), _) => {
            Ok(Projection::Perspective { vertical_fov: it.yfov, near: it.znear, far: it.zfar.unwrap_or(f32::INFINITY) })
        }
        (json::camera::Type::Orthographic, _, Some(it)) => {
            Ok(Projection::Orthographic { height: 2.0 * it.ymag.abs(), near: it.znear, far: it.zfar })
        }
        (kind, ..) => Err(invalid!("it lacks the numbers of its type, {kind:?}")),
    }
}

/// With how far behind its node it stands.
fn light(light: &lights::Light) -> Result<(Light, f32)> {
    let shining =
        |intensity: f32, range| Light { color: light.color.into(), ..Light::point(Vec3::ZERO, intensity, range) };
    let point = shining(
        light.intensity,
        light.range.filter(|&range| range > 0.0).unwrap_or((light.intensity / FAINTEST).sqrt().max(1.0)),
    );
    match (known(light.type_, "light's type")?, &light.spot) {
        (lights::Type::Directional, _) => {
            Ok((shining((light.intensity * FAR_AWAY * FAR_AWAY).min(1e15), 10.0 * FAR_AWAY), FAR_AWAY))
        }
        (lights::Type::Point, _) => Ok((point, 0.0)),
        (lights::Type::Spot, Some(spot)) => {
            // Exporters round π/2 up.
            let outer = spot.outer_cone_angle.min(std::f32::consts::FRAC_PI_2);
            Ok((point.aimed(Vec3::NEG_Z, spot.inner_cone_angle.min(outer), outer), 0.0))
        }
        (lights::Type::Spot, None) => Err(invalid!("its spot light has no `spot`")),
    }
}
