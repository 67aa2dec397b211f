//! Keyframes, playback, fades, skins and morph weights.

use std::f32::consts::{FRAC_1_SQRT_2, PI};

use super::*;

impl File {
    /// Adds a clip of one channel.
    fn clip<T: bytemuck::Pod>(
        mut self,
        (node, path): (usize, &str),
        interpolation: &str,
        times: &[f32],
        values: &[T],
    ) -> Self {
        let kind = ["SCALAR", "", "VEC3", "VEC4"][size_of::<T>() / 4 - 1];
        let sampler = json!({ "input": self.accessor(times, F32, "SCALAR"), "output": self.accessor(values, F32, kind), "interpolation": interpolation });
        let channels = json!([{ "sampler": 0, "target": { "node": node, "path": path } }, { "sampler": 0, "target": { "path": "pointer" } }]);
        self.add("animations", json!({ "name": path, "samplers": [sampler], "channels": channels }));
        self
    }
}

/// The square, on a joint that rests at (0, 1) and whose clip takes it to (2, 1). Its own node is far away.
pub(super) fn arm() -> File {
    let mut file = File::square().with("/nodes/0/translation", json!([100, 0, 0])).with("/nodes/0/skin", json!(0));
    // The weight is in the fifth influence.
    file.attribute("JOINTS_0", &[[0u8; 4]; 4], U8, "VEC4");
    file.attribute("WEIGHTS_0", &[[0u8; 4]; 4], U8, "VEC4")["normalized"] = true.into();
    file.attribute("JOINTS_1", &[[1u16, 9, 9, 9]; 4], U16, "VEC4");
    file.attribute("WEIGHTS_1", &[[1f32, 0.0, 0.0, 0.0]; 4], F32, "VEC4");
    let hand = file.add("nodes", json!({ "name": "hand", "translation": [0, 1, 0] }));
    let shoulder = file.add("nodes", json!({ "name": "shoulder", "children": [hand] }));
    let unbind = file.accessor(&[at(0.0, 0.0, 0.0), at(0.0, -1.0, 0.0)].map(glam::Mat4::from), F32, "MAT4");
    file.add("skins", json!({ "joints": [shoulder, hand], "inverseBindMatrices": unbind }));
    file.with("/scenes/0/nodes", json!([0, shoulder])).clip(
        (hand, "translation"),
        "LINEAR",
        &[0.0, 1.0],
        &[Vec3::Y, Vec3::new(2.0, 1.0, 0.0)],
    )
}

struct Puppet(App, NodeHandle);

impl Puppet {
    fn new(file: &File) -> Self {
        let (app, _, root) = file.spawn();
        Self(app, root)
    }

    fn instance(&mut self) -> &mut ModelInstance {
        self.0.world.instance_mut(self.1).unwrap()
    }

    /// The square's transform, so many seconds later.
    fn after(&mut self, seconds: f32) -> Affine3A {
        let object = self.instance().objects()[0];
        self.0.world.advance(seconds).unwrap();
        self.0.world.scene.object(object).unwrap().transform
    }

    fn at(&mut self, time: f32) -> Affine3A {
        self.instance().play(Playback { time, repeats: false, ..Playback::new(Clip(0)) }).unwrap();
        self.after(0.0)
    }

    /// The middle of what is drawn, with no time passing.
    fn seen(&mut self) -> Vec2 {
        self.0.fixed_step = Some(Default::default());
        let picture = app_picture(&mut self.0);
        let lit =
            (0..SIDE * SIDE).map(|index| (index % SIDE, index / SIDE)).filter(|&(x, y)| picture.pixel(x, y)[0] > 0);
        let mean = lit.map(|(x, y)| Vec2::new(x as f32, y as f32) + 0.5).sum::<Vec2>() / picture.coverage() as f32;
        (mean / 16.0 - 4.0) * Vec2::new(1.0, -1.0)
    }
}

#[test]
fn the_three_interpolations_give_the_values_of_the_specification() {
    let (target, [a, b]) = ((0, "translation"), [Vec3::X, Vec3::X * 5.0]);
    let cases = [
        (File::square().clip(target, "STEP", &[1.0, 3.0], &[a, b]), [1.0, 1.0, 1.0, 5.0, 5.0]),
        (File::square().clip(target, "LINEAR", &[1.0, 3.0], &[a, b]), [1.0, 2.0, 3.0, 5.0, 5.0]),
        // With slopes of 4 out of the first key and −2 into the second.
        (
            File::square().clip(target, "CUBICSPLINE", &[1.0, 3.0], &[b, a, a * 4.0, a * -2.0, b, b]),
            [1.0, 2.9375, 4.5, 5.0, 5.0],
        ),
    ];
    for (file, expected) in cases {
        let mut puppet = Puppet::new(&file);
        assert_eq!([0.0, 1.5, 2.0, 3.0, 9.0].map(|time| puppet.at(time).translation.x), expected);
    }
}

#[test]
fn rotations_take_the_short_way_at_an_even_speed_and_stay_rotations() {
    let quarter = Vec4::new(0.0, 0.0, FRAC_1_SQRT_2, FRAC_1_SQRT_2);
    let linear = File::square().clip((0, "rotation"), "LINEAR", &[0.0, 1.0], &[Vec4::W, -quarter]);
    assert!(Puppet::new(&linear).at(0.25).abs_diff_eq(Affine3A::from_rotation_z(PI / 8.0), 1e-4));
    let cubic = File::square().clip(
        (0, "rotation"),
        "CUBICSPLINE",
        &[0.0, 1.0],
        &[Vec4::ZERO, Vec4::W, Vec4::ZERO, Vec4::ZERO, quarter, Vec4::ZERO],
    );
    assert!(Puppet::new(&cubic).at(0.5).abs_diff_eq(Affine3A::from_rotation_z(PI / 4.0), 1e-4));
}

#[test]
fn clips_repeat_fade_into_each_other_are_layered_and_stop() {
    let file = File::square().clip((0, "translation"), "LINEAR", &[0.0, 4.0], &[Vec3::ZERO, Vec3::X * 8.0]);
    let mut puppet = Puppet::new(&file.clip((0, "scale"), "STEP", &[0.0], &[Vec3::splat(3.0)]));
    let [walk, grow] =
        ["translation", "scale"].map(|name| Playback::new(puppet.instance().model().clip(name).unwrap()));
    let mut check = |playback: Option<Playback>, seconds, x, scale| {
        playback.into_iter().for_each(|playback| puppet.instance().play(playback).unwrap());
        assert_eq!(puppet.after(seconds), at(x, 0.0, 0.0) * scaled(scale, scale, scale));
        puppet.instance().playbacks().count()
    };
    check(Some(walk), 5.0, 2.0, 1.0);
    check(Some(Playback { speed: -0.5, ..walk }), 2.0, 6.0, 1.0);
    assert_eq!(check(Some(Playback { fade_in: 2.0, ..grow }), 1.0, 2.5, 2.0), 2);
    assert_eq!(check(None, 1.0, 0.0, 3.0), 1);
    check(Some(Playback { is_layered: true, ..walk }), 1.0, 2.0, 3.0);
    assert_eq!(check(Some(Playback { is_layered: true, repeats: false, ..walk }), 9.0, 8.0, 3.0), 2);

    puppet.instance().stop(2.0);
    assert_eq!(
        [1.0, 1.0].map(|seconds| puppet.after(seconds)),
        [at(4.0, 0.0, 0.0) * scaled(2.0, 2.0, 2.0), Affine3A::IDENTITY]
    );
    assert!(puppet.instance().play(Playback::new(Clip(2))).is_err());
    assert!(puppet.instance().model().clip("Scale").unwrap_err().to_string().ends_with("did you mean \"scale\"?"));
}

#[test]
fn joints_alone_place_a_skinned_mesh_whether_a_clip_or_the_game_moves_them() {
    let mut puppet = Puppet::new(&arm());
    assert_eq!(puppet.seen(), Vec2::ZERO);
    puppet.at(0.5);
    assert_eq!(puppet.seen(), Vec2::X);
    let shoulder = puppet.instance().node("shoulder").unwrap();
    puppet.0.world.hierarchy.set_transform(shoulder, at(0.0, -2.0, 0.0)).unwrap();
    puppet.0.world.hierarchy.propagate(&mut puppet.0.world.scene).unwrap();
    assert_eq!(puppet.seen(), Vec2::new(1.0, -2.0));
    puppet.0.world.hierarchy.set_transform(puppet.1, scaled(-1.0, 1.0, 1.0)).unwrap();
    assert_eq!(puppet.seen(), Vec2::new(-1.0, -2.0));
    puppet.seen();
    assert_eq!(process_of(&mut puppet.0).stats().uploaded_bytes, 0);
}

#[test]
fn a_game_can_take_over_one_mesh_and_remove_its_pose() {
    let mut puppet = Puppet::new(&arm());
    let (object, scene) = (puppet.instance().objects()[0], &mut puppet.0.world.scene);
    let pose = scene.object(object).unwrap().pose.unwrap();
    scene.set_object_pose(object, None).and(scene.remove_pose(pose)).unwrap();
    assert_eq!(puppet.at(0.5), at(100.0, 0.0, 0.0));
}

#[test]
fn morph_weights_come_from_the_mesh_the_node_the_game_or_a_clip() {
    let mut file = File::square().with("/meshes/0/weights", json!([1, 0]));
    file.primitive()["targets"] = [Vec3::X, Vec3::Y]
        .map(|shift| json!({ "POSITION": file.accessor(&[shift * 2.0; 4], F32, "VEC3") }))
        .into_iter()
        .collect();
    assert_eq!(Puppet::new(&file).seen(), Vec2::X * 2.0);
    let file = file.with("/nodes/0/weights", json!([0, -1])).clip(
        (0, "weights"),
        "LINEAR",
        &[0.0, 1.0],
        &[0f32, 0.0, -1.0, 1.0],
    );
    let mut puppet = Puppet::new(&file);
    assert_eq!(puppet.seen(), Vec2::Y * -2.0);
    puppet.instance().weights_mut("square").unwrap()[0] = 0.5;
    assert_eq!(puppet.seen(), Vec2::new(1.0, -2.0));
    puppet.at(0.5);
    assert_eq!(puppet.seen(), Vec2::new(-1.0, 1.0));
}
