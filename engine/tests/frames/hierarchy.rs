//! Nodes, against a plain recursive model.

use std::collections::BTreeMap;

use crate::stage::*;

fn world() -> (World, Object) {
    let mut stage = Stage::on(Gpu::noop().unwrap());
    let object = Object::new(stage.cube, stage.material(matt()), Affine3A::IDENTITY);
    (World::new(stage.scene).unwrap(), object)
}

struct Plain {
    parent: Option<NodeHandle>,
    local: Affine3A,
    is_visible: bool,
    objects: Vec<ObjectHandle>,
}

fn ancestry(plain: &BTreeMap<NodeHandle, Plain>, node: Option<NodeHandle>) -> impl Iterator<Item = NodeHandle> {
    std::iter::successors(node, |node| plain[node].parent)
}

#[test]
fn random_edits_leave_every_object_where_its_ancestors_put_it() {
    for (threads, at_first) in [(1, 50), (3, 30_000)] {
        let ((mut world, object), mut rng, mut plain) =
            (world(), fastrand::Rng::with_seed(threads), BTreeMap::<_, Plain>::new());
        let mut nodes: Vec<NodeHandle> = Vec::new();
        for step in 0..at_first + 600 {
            let local = at(rng.f32(), rng.f32(), rng.f32()) * Affine3A::from_rotation_y(rng.f32());
            let [node, other] = [(); 2].map(|()| rng.choice(&nodes).copied().filter(|_| rng.u8(..30) > 0));
            match (if step < at_first { 0 } else { rng.u8(..12) }, node) {
                (0..4, parent) => {
                    let (node, objects) = (world.hierarchy.add(parent, local).unwrap(), vec![object; rng.usize(..3)]);
                    let objects = world.scene.insert_many(objects).unwrap();
                    objects.iter().for_each(|&object| world.hierarchy.attach(node, object).unwrap());
                    plain.insert(node, Plain { parent, local, is_visible: true, objects });
                    nodes.push(node);
                }
                (4, Some(_)) => {
                    let some = &nodes[rng.usize(..nodes.len())..];
                    pool(threads as usize).install(|| world.hierarchy.set_transforms(some, |_| local)).unwrap();
                    some.iter().for_each(|node| plain.get_mut(node).unwrap().local = local);
                }
                (5..7, Some(node)) => {
                    plain.get_mut(&node).unwrap().is_visible ^= true;
                    world.hierarchy.set_visible(node, plain[&node].is_visible).unwrap();
                }
                (7..10, Some(node)) if ancestry(&plain, other).any(|above| above == node) => {
                    assert_eq!(world.hierarchy.set_parent(node, other), Err(WorldError::Cycle));
                }
                (7..10, Some(node)) => {
                    plain.get_mut(&node).unwrap().parent = other;
                    world.hierarchy.set_parent(node, other).unwrap();
                }
                (10, Some(node)) => {
                    world.remove(node).unwrap();
                    let gone = Vec::from_iter(
                        nodes.extract_if(.., |&mut it| ancestry(&plain, Some(it)).any(|above| above == node)),
                    );
                    gone.iter().for_each(|node| _ = plain.remove(node));
                    assert_eq!(world.remove(node), Err(WorldError::StaleNode));
                }
                _ if step % 3 == 0 || at_first < 100 => {
                    pool(threads as usize).install(|| world.advance(0.0)).unwrap();
                    assert_eq!(world.scene.len(), plain.values().map(|it| it.objects.len()).sum::<usize>());
                    for (&node, Plain { parent, objects, .. }) in &plain {
                        let transform =
                            ancestry(&plain, Some(node)).fold(Affine3A::IDENTITY, |below, it| plain[&it].local * below);
                        let is_shown = ancestry(&plain, Some(node)).all(|it| plain[&it].is_visible);
                        let mut objects = objects.iter().map(|&object| world.scene.object(object).unwrap());
                        assert!(
                            objects.all(|it| it.visible == is_shown && it.transform.abs_diff_eq(transform, 1e-3)),
                            "step {step}"
                        );
                        assert_eq!(world.hierarchy.parent(node), Ok(*parent));
                    }
                }
                _ => {}
            }
        }
    }
}

#[test]
fn only_what_changed_is_uploaded() {
    let mut app = staged_app();
    let World { scene, hierarchy, .. } = &mut app.world;
    let (mesh, material) = (scene.add_mesh(&MeshData::cuboid(Vec3::ONE)).unwrap(), scene.add_material(matt()).unwrap());
    let branches = [(); 100].map(|()| hierarchy.add(None, Affine3A::IDENTITY).unwrap());
    for branch in branches.into_iter().flat_map(|branch| [branch; 10]) {
        let leaf = hierarchy.add(Some(branch), Affine3A::IDENTITY).unwrap();
        hierarchy.attach(leaf, scene.insert(Object::new(mesh, material, Affine3A::IDENTITY)).unwrap()).unwrap();
    }
    app.step().unwrap();
    for expected in [10 * 48, 0] {
        app.world.hierarchy.set_transform(branches[7], at(1.0, 0.0, 0.0)).unwrap();
        app.step().unwrap();
        assert_eq!(process_of(&mut app).stats().uploaded_bytes, expected);
    }
}

#[test]
fn a_chain_of_100_000_is_moved_hung_elsewhere_and_removed() {
    let ((mut world, object), step) = (world(), at(1.0, 0.0, 0.0));
    let [top, other] = [step, step * step].map(|local| world.hierarchy.add(None, local).unwrap());
    let end = (1..100_000).fold(top, |parent, _| world.hierarchy.add(Some(parent), step).unwrap());
    let object = world.scene.insert(object).unwrap();
    world
        .hierarchy
        .attach(end, object)
        .and(world.hierarchy.set_parent(top, Some(other)))
        .and(world.advance(0.0))
        .unwrap();
    assert_eq!(world.scene.object(object).unwrap().transform, at(100_002.0, 0.0, 0.0));
    world.remove(other).unwrap();
    assert!(world.hierarchy.is_empty() && world.scene.is_empty());
}

#[test]
fn an_object_takes_the_visibility_of_each_node_that_it_is_handed_to() {
    let (mut world, object) = world();
    let ([holster, hand], sword) =
        ([(); 2].map(|()| world.hierarchy.add(None, Affine3A::IDENTITY).unwrap()), world.scene.insert(object).unwrap());
    world.hierarchy.set_visible(holster, false).and(world.advance(0.0)).unwrap();
    for (from, to) in [(hand, holster), (holster, hand)] {
        world.hierarchy.detach(from, sword).and(world.hierarchy.attach(to, sword)).and(world.advance(0.0)).unwrap();
        assert_eq!(world.scene.object(sword).unwrap().visible, to == hand);
    }
}

#[test]
fn lights_follow_their_nodes_and_go_out_with_them() {
    let ((mut world, object), layers) = (world(), Layers(6));
    let light =
        world.scene.add_light(Light { layers, ..Light::point(Vec3::ZERO, 1.0, 1.0).aimed(Vec3::X, 0.1, 0.2) }).unwrap();
    let turned = Affine3A::from_rotation_x(std::f32::consts::FRAC_PI_2) * scaled(3.0, 3.0, 3.0);
    let (node, object) =
        (world.hierarchy.add(None, at(1.0, 2.0, 3.0) * turned).unwrap(), world.scene.insert(object).unwrap());
    world.hierarchy.attach_light(node, light).and(world.hierarchy.attach(node, object)).unwrap();
    world.scene.remove(object).unwrap();
    for (is_visible, layers) in [(true, layers), (false, Layers::NONE), (false, Layers::NONE), (true, layers)] {
        world.hierarchy.set_visible(node, is_visible).and(world.advance(0.0)).unwrap();
        let found = world.scene.light(light).unwrap();
        assert_eq!((found.position, found.layers), (Vec3::new(1.0, 2.0, 3.0), layers));
        assert!(found.cone.unwrap().direction.abs_diff_eq(Vec3::Y, 1e-6));
    }
    assert!(world.hierarchy.set_transform(node, at(f32::NAN, 0.0, 0.0)).is_err());
    world.remove(node).unwrap();
    assert_eq!(world.scene.light_count(), 0);
}

#[test]
fn a_node_of_another_hierarchy_is_refused_though_its_number_is_taken() {
    let [mut own, mut other] = [(); 2].map(|()| Hierarchy::default());
    let [node, stranger] = [&mut own, &mut other].map(|it| it.add(None, Affine3A::IDENTITY).unwrap());
    let child = own.add(Some(node), Affine3A::IDENTITY).unwrap();
    assert!(own.contains(node) && !own.contains(stranger));
    assert_eq!(own.set_transform(stranger, at(1.0, 0.0, 0.0)), Err(WorldError::ForeignNode));
    assert_eq!(own.add(Some(stranger), Affine3A::IDENTITY), Err(WorldError::ForeignNode));
    assert_eq!(own.transform(NodeHandle::default()), Err(WorldError::StaleNode));
    assert_eq!(Vec::from_iter(own.children(node).unwrap()), [child]);
    assert_eq!(own.transform(node), Ok(Affine3A::IDENTITY));
}
