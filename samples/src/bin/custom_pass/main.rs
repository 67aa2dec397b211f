//! An outline around chosen objects, even behind others. The chosen have a second effect in their
//! meta-effect, which a pass of our own draws into a mask. Edit `outline.wesl` while it runs.

use renderq::glam::{Affine3A, Quat, Vec3, Vec4};
use renderq::*;

shader_struct! {
    struct Pen { width_in_pixels: f32 }
}

/// Draws an object's shape in the colour of its parameters.
struct Outlined {
    step: RenderingStep,
    shader: Shader,
}

impl Effect for Outlined {
    fn step(&self) -> RenderingStep {
        self.step
    }

    fn pipeline(&self, _: &Variant) -> Option<PipelineSpec> {
        Some(PipelineSpec::new(self.shader.clone()))
    }
}

/// Visits our step, without depth.
struct MaskPass(RenderingStep);

impl RenderingPass for MaskPass {
    fn plan(&self) -> PassPlan {
        PassPlan { outputs: vec![Output::Color], ..PassPlan::visiting(Visit::new(self.0, SortOrder::BackToFront)) }
    }
}

fn main() -> anyhow::Result<()> {
    let shader = Shader::load(concat!(env!("CARGO_MANIFEST_DIR"), "/src/bin/custom_pass/outline.wesl"))?;
    let step = RenderingStep::custom("outline")?;

    let mut recipe = Recipe::forward();
    recipe.resources.add("mask", RenderTarget::new(wgpu::TextureFormat::Rgba8UnormSrgb));
    recipe.resources.add("pen", Pen { width_in_pixels: 4.0 });
    let trace = ScreenEffect::new(shader.clone(), [Input::texture("mask"), Input::constants::<Pen>("pen")]);
    let trace = trace.entry("trace").blended(wgpu::BlendState::ALPHA_BLENDING);
    let passes = [
        Node::pass("mask", MaskPass(step)).writes(["mask"]),
        Node::pass("trace", trace).reads(["mask", "pen"]).writes([SCREEN]),
    ];
    recipe.insert_after("display", Node::group("outline", passes))?;
    ["fxaa", "ambient occlusion"].into_iter().try_for_each(|effect| recipe.set_enabled(effect, true))?;
    let app = App::standard(recipe).plugin(window::OrbitCamera::default());
    renderq_samples::show("custom_pass", 0, app.set_up(move |app| build_carousel(app, Outlined { step, shader })))
}

fn build_carousel(app: &mut App, outlined: Outlined) -> Result<(), Failure> {
    app.view.camera = Camera::looking_at(Vec3::new(0.0, 4.5, 11.0), Vec3::ZERO);
    app.view.background = Vec4::new(0.03, 0.035, 0.05, 1.0);
    let scene = &mut app.world.scene;
    scene.set_lighting(Lighting { sun: Vec3::splat(1.6), sky: Vec3::new(0.4, 0.45, 0.55), ..Default::default() })?;
    let plain = Material::from(StandardMaterial { base_color: Vec4::new(0.5, 0.5, 0.55, 1.0), ..Default::default() });
    let chosen = Material { effects: plain.effects.with(outlined), ..plain.clone() };
    let (plain, chosen) = (scene.add_material(plain)?, scene.add_material(chosen)?);
    let floor = scene.add_mesh(&MeshData::cuboid(Vec3::new(13.0, 0.2, 9.0)))?;
    scene.insert(Object {
        tint: Vec4::new(0.5, 0.5, 0.5, 1.0),
        ..Object::new(floor, plain, Affine3A::from_translation(Vec3::Y * -0.9))
    })?;

    let shapes = [MeshData::cuboid(Vec3::splat(1.6)), MeshData::sphere(0.8, 48), MeshData::torus(0.7, 0.3, 48)];
    let shapes = shapes.iter().map(|shape| scene.add_mesh(shape)).collect::<Result<Vec<_>, _>>()?;
    let mut objects = Vec::new();
    for index in 0..12 {
        let material = if index % 4 == 2 { chosen } else { plain };
        let parameters = [Vec4::new(1.0, 0.45, 0.05, 1.0), Vec4::new(0.1, 0.9, 1.0, 1.0)][index / 4 % 2];
        objects
            .push(scene.insert(Object { parameters, ..Object::new(shapes[index % 3], material, Affine3A::IDENTITY) })?);
    }
    app.each_frame(move |app| {
        let seconds = app.world.scene.time();
        app.world.scene.set_transforms(&objects, |index| {
            let turn = Quat::from_rotation_y(index as f32 * std::f32::consts::TAU / 12.0 + 0.15 * seconds);
            Affine3A::from_rotation_translation(turn, turn * Vec3::Z * 4.0 * Vec3::new(1.25, 1.0, 0.8))
        })?;
        Ok(())
    });
    Ok(())
}
