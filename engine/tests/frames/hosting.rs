//! Drawing on a host's terms: its targets, its views, its submit.

use wgpu::TextureFormat;

use crate::stage::*;

pub(crate) fn texture(
    format: TextureFormat,
    usage: wgpu::TextureUsages,
    view_formats: &[TextureFormat],
) -> wgpu::Texture {
    GPU.device.create_texture(&wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d { width: SIDE, height: SIDE, depth_or_array_layers: 1 },
        mip_level_count: 2,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage: usage | wgpu::TextureUsages::TEXTURE_BINDING | wgpu::TextureUsages::COPY_SRC,
        view_formats,
        texture_binding_view_dimension: None,
    })
}

pub(crate) fn target(texture: &wgpu::Texture, format: Option<TextureFormat>, base_mip_level: u32) -> Target {
    let descriptor =
        wgpu::TextureViewDescriptor { format, base_mip_level, mip_level_count: Some(1), ..Default::default() };
    Target::with_descriptor(&texture.create_view(&descriptor), &descriptor)
}

const ORANGE: Vec4 = Vec4::new(0.8, 0.3, 0.05, 1.0);

#[test]
fn a_target_without_the_srgb_suffix_shows_the_same_colours() {
    let mut stage = Stage::new();
    stage.pane(unlit(ORANGE), Affine3A::IDENTITY);
    for view_format in [None, Some(TextureFormat::Rgba8UnormSrgb)] {
        let plain = texture(TextureFormat::Rgba8Unorm, wgpu::TextureUsages::RENDER_ATTACHMENT, view_format.as_slice());
        stage.view.target = target(&plain, view_format, 0);
        stage.picture().assert_shows(0.0, 0.0, ORANGE);
    }
}

#[test]
fn a_recipe_that_draws_straight_into_such_a_target_does_too() {
    let mut stage = Stage::new();
    *stage.recipe() = Recipe::default();
    stage.recipe().resources.add("depth", RenderTarget::new(TextureFormat::Depth32Float));
    stage.recipe().push(Node::pass("opaque", OpaquePass).writes([SCREEN, "depth"]));
    stage.pane(unlit(ORANGE), Affine3A::IDENTITY);
    stage.view.target =
        target(&texture(TextureFormat::Rgba8Unorm, wgpu::TextureUsages::RENDER_ATTACHMENT, &[]), None, 0);
    stage.view.background = Vec4::new(0.2, 0.2, 0.5, 1.0);
    let picture = stage.picture();
    picture.assert_shows(0.0, 0.0, ORANGE);
    picture.assert_shows(3.0, 0.0, stage.view.background);
}

#[test]
fn a_picture_on_a_clear_background_has_straight_alpha() {
    let mut stage = Stage::new();
    stage.pane(unlit(ORANGE.with_w(0.5)), Affine3A::IDENTITY);
    stage.view.background = Vec4::ZERO;
    let picture = stage.picture();
    picture.assert_shows(0.0, 0.0, ORANGE);
    assert!(picture.pixel(64, 64)[3].abs_diff(128) <= 1 && picture.pixel(0, 0) == [0; 4]);
}

#[test]
fn a_recorded_frame_keeps_its_meshes_and_textures_until_it_is_submitted() {
    let mut stage = Stage::new();
    let [base_color_map, _neighbour] = [(); 2].map(|()| stage.strip(ColorSpace::Srgb, &[[255, 0, 0, 255]]));
    let material = stage.material(StandardMaterial { base_color_map, ..unlit(WHITE) });
    stage.place(stage.square, material, Affine3A::IDENTITY);
    let expected = stage.picture();
    let recorded: Vec<_> = stage.process.record(&mut stage.scene, std::slice::from_ref(&stage.view)).unwrap().collect();

    stage
        .scene
        .replace_material(material, unlit(GREEN))
        .and(stage.scene.remove_texture(base_color_map.unwrap().texture))
        .unwrap();
    stage.strip(ColorSpace::Srgb, &[[0, 0, 255, 255]]);
    (0..2).for_each(|_| stage.scene.replace_mesh(stage.square, &MeshData::rectangle(Vec2::splat(5.0))).unwrap());
    GPU.queue.submit(recorded);
    assert_eq!(stage.read(&stage.view.target.clone()), expected);
    stage.picture().assert_shows(2.0, 2.0, GREEN);
}

#[test]
fn one_frame_draws_views_of_other_sizes_formats_and_layers() {
    for (format, mip_level, size) in [(TextureFormat::Rgba16Float, 0, 4.0), (TextureFormat::Bgra8UnormSrgb, 1, 2.0)] {
        let mut stage = Stage::new();
        let inset = texture(format, wgpu::TextureUsages::RENDER_ATTACHMENT, &[]);
        let hidden = stage.pane(unlit(ORANGE), at(0.0, 0.0, 1.0) * scaled(8.0, 8.0, 1.0));
        stage.scene.set_layers(hidden, Layers(2)).unwrap();
        let feed = stage.scene.add_external_texture(&inset).unwrap();
        // Small enough to show the level that was drawn.
        let shown = scaled(size * (2 - mip_level) as f32, size * (2 - mip_level) as f32, 1.0);
        let sampler = Sampler { mipmaps: (mip_level > 0).then_some(wgpu::FilterMode::Nearest), ..Default::default() };
        stage.pane(
            StandardMaterial { base_color_map: Some(TextureBinding { sampler, ..feed.into() }), ..unlit(WHITE) },
            shown,
        );

        let mut views = [stage.view.clone(), stage.view.clone()];
        (views[0].target, views[0].layers, views[1].layers) =
            (target(&inset, None, mip_level), Layers(2), Layers::DEFAULT);
        assert_eq!(stage.process.render(&mut stage.scene, &views).unwrap().views, 2);
        stage.read(&views[1].target).assert_shows(0.0, 0.0, ORANGE);
    }
}

#[test]
fn two_frames_recorded_before_one_submit_each_show_their_own_moment() {
    let mut stage = Stage::new();
    let pane = stage.pane(unlit(RED), Affine3A::IDENTITY);
    stage.render();
    let (mut recorded, mut targets) = (Vec::new(), Vec::new());
    for x in [-2.0, 2.0] {
        stage.scene.set_transform(pane, at(x, 0.0, 0.0)).unwrap();
        stage.view.camera.transform = at(0.0, x, 10.0);
        stage.view.target = Target::offscreen(&GPU.device, SIDE, SIDE).unwrap();
        recorded.extend(stage.process.record(&mut stage.scene, std::slice::from_ref(&stage.view)).unwrap());
        targets.push((x, stage.view.target.clone()));
    }
    assert_eq!(stage.read(&targets[0].1).coverage(), 0, "recording submits nothing");
    GPU.queue.submit(recorded);
    for (x, target) in targets {
        let picture = stage.read(&target);
        picture.assert_shows(x, -x, RED);
        assert_eq!(picture.coverage(), 16 * 16);
    }
}

#[test]
fn one_process_draws_two_scenes_and_two_processes_one() {
    let [mut first, mut second] = [Stage::new(), Stage::new()];
    first.pane(unlit(RED), Affine3A::IDENTITY);
    second.pane(unlit(BLUE.with_w(0.5)), Affine3A::IDENTITY);
    for _ in 0..3 {
        first.picture().assert_shows(0.0, 0.0, RED);
        second.picture().assert_shows(0.0, 0.0, BLUE * 0.5);
        std::mem::swap(&mut first.process, &mut second.process);
    }
}

#[test]
fn a_frame_with_nothing_to_draw_shows_the_background() {
    let mut stage = Stage::new();
    assert_eq!(stage.process.render(&mut stage.scene, &[]).unwrap().views, 0);
    let pane = stage.pane(unlit(RED), Affine3A::IDENTITY);
    stage.render();
    stage.scene.remove(pane).unwrap();
    stage.view.background = ORANGE;
    for (width, height) in [(SIDE, SIDE), (1, 1), (800, 1)] {
        stage.view.target = Target::offscreen(&GPU.device, width, height).unwrap();
        stage.picture().assert_shows(0.0, 0.0, ORANGE);
    }
}

#[test]
fn each_projection_draws_from_its_near_plane_to_its_far_one() {
    let perspective = |far| Projection::Perspective { vertical_fov: 1.0, near: 2.0, far };
    let custom = glam::camera::rh::proj::directx::perspective(1.0, 1.0, 50.0, 2.0);
    let orthographic = Projection::Orthographic { height: 8.0, near: 2.0, far: 50.0 };
    for projection in [perspective(50.0), Projection::Custom(custom), orthographic, perspective(f32::INFINITY)] {
        let mut stage = Stage::new();
        stage.view.camera = Camera { transform: Affine3A::IDENTITY, projection };
        let [_, near, far, _] = [(1.9, WHITE), (2.1, RED), (49.0, GREEN), (1e6, BLUE)]
            .map(|(depth, color)| stage.pane(unlit(color), at(0.0, 0.0, -depth) * scaled(depth, depth, 1.0)));
        stage.picture().assert_shows(0.0, 0.0, RED);
        stage.scene.remove(near).unwrap();
        stage.picture().assert_shows(0.0, 0.0, GREEN);
        stage.scene.remove(far).unwrap();
        stage.picture().assert_shows(0.0, 0.0, if projection == perspective(f32::INFINITY) { BLUE } else { BLACK });
    }
}
