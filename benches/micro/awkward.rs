//! Scenes, cameras and devices that the workloads lack: a CPU frame in which one object in a hundred moves, and
//! the time from nothing to the end of the first frame.

use clap::ValueEnum;
use divan::Bencher;
use renderq::glam::{Affine3A, Vec3};
use renderq::sort::SortOrder;
use renderq::*;

use crate::field::{COUNTS, Field, GPU, boxes};

/// Unless it says otherwise, a case has 100 meshes and 100 opaque materials.
#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
enum Case {
    Plain,
    OwnMeshes,
    OwnMaterials,
    /// All of which change in each frame.
    OwnAnimatedMaterials,
    TwoHundredShaders,
    /// 200 of them, from 4 to 1,024 texels on a side.
    TexturesOfManySizes,
    TenThousandTriangles,
    /// Each mesh is the first of three.
    LevelsOfDetail,
    Blended,
    AllVisible,
    NothingVisible,
    JumpingCamera,
    FourCameras,
    Deferred,
    /// A second pass over the opaque step, in an order of the game's.
    CustomPass,
    NoOptionalFeature,
    NoOptionalFeatureBlended,
}

use Case::*;

shader_struct! {
    struct Paint { color: Vec3 }
}

struct ByUserData;

impl RenderingPass for ByUserData {
    fn plan(&self) -> PassPlan {
        let order = SortOrder::Custom(std::sync::Arc::new(|item| item.user_data as u32 ^ item.depth.to_bits()));
        PassPlan::visiting(Visit::new(RenderingStep::Opaque, order))
    }
}

fn colored(shade: f32) -> StandardMaterial {
    StandardMaterial { base_color: Vec3::splat(shade.fract()).extend(1.0), ..Default::default() }
}

fn painted(index: u32) -> Material {
    let text = format!(
        "import renderq::own::parameters;
        import renderq::surface::{{Point, Surface, plain_surface}};
        fn surface(point: Point) -> Surface {{
            var out = plain_surface(point);
            out.base_color = parameters(point.material).color * fract(point.position.y * {index});
            return out;
        }}"
    );
    let kind = CustomMaterial::new(Shader::new("paint", text), &Default::default()).unwrap();
    kind.with(&Paint { color: Vec3::ONE }, [])
}

fn textured(scene: &mut Scene, index: u32) -> Material {
    let [width, height] = [index % 9, index / 9 % 9].map(|doublings| (4 << doublings) - index / 81);
    let pixels = TextureData::new(width, height, ColorSpace::Srgb, &vec![200; (4 * width * height) as usize]).unwrap();
    StandardMaterial { base_color_map: Some(scene.add_texture(&pixels).unwrap().into()), ..Default::default() }.into()
}

impl Case {
    fn scene(self) -> Scene {
        let mut gpu = GPU.clone();
        if matches!(self, NoOptionalFeature | NoOptionalFeatureBlended) {
            (gpu.device, gpu.queue) = wgpu::Device::noop(&Default::default());
        }
        Scene::new(&gpu.device, &gpu.queue)
    }

    fn meshes(self, scene: &mut Scene, objects: u32) -> Vec<GeometryHandle> {
        match self {
            OwnMeshes => boxes(scene, objects),
            TenThousandTriangles => (0..100).map(|_| scene.add_mesh(&MeshData::sphere(0.5, 100)).unwrap()).collect(),
            LevelsOfDetail => {
                let level = |(geometry, least_size)| Level { geometry, least_size };
                let ladder = |meshes: &[_]| Vec::from_iter(meshes.iter().copied().zip([0.02, 0.004, 0.0]).map(level));
                boxes(scene, 300).chunks(3).map(|meshes| scene.add_levels(&ladder(meshes)).unwrap()).collect()
            }
            _ => boxes(scene, 100),
        }
    }

    fn materials(self, scene: &mut Scene, objects: u32) -> Vec<MaterialHandle> {
        let count = match self {
            OwnMaterials | OwnAnimatedMaterials => objects,
            TwoHundredShaders | TexturesOfManySizes => 200,
            _ => 100,
        };
        let material = |index| {
            let standard = colored(index as f32 * 0.618);
            let material = match self {
                TwoHundredShaders => painted(index),
                TexturesOfManySizes => textured(scene, index),
                Blended | NoOptionalFeatureBlended => StandardMaterial { alpha: AlphaMode::Blend, ..standard }.into(),
                _ => standard.into(),
            };
            scene.add_material(material).unwrap()
        };
        (0..count).map(material).collect()
    }

    fn field(self, objects: u32) -> Field {
        let mut scene = self.scene();
        let (meshes, materials) = (self.meshes(&mut scene, objects), self.materials(&mut scene, objects));
        let mut field = Field::of(scene, objects, &meshes, &materials);
        let (camera, recipe) = (&mut field.views[0].camera, &mut field.process.recipe);
        match self {
            AllVisible => *camera = Camera::looking_at(Vec3::new(0.0, 4000.0, 1.0), Vec3::ZERO),
            NothingVisible => *camera = Camera::looking_at(Vec3::Y * 20.0, Vec3::new(0.0, 100.0, 1.0)),
            FourCameras => {
                let eye = camera.transform;
                field.views.extend([1.0, 2.0, 3.0].map(|turns| {
                    let camera =
                        Camera { transform: Affine3A::from_rotation_y(turns * 1.57) * eye, ..Camera::default() };
                    View::new(camera, Target::offscreen(field.scene.device(), 1280, 720).unwrap())
                }));
            }
            Deferred => *recipe = Recipe::deferred(),
            CustomPass => recipe.insert_after("opaque", Node::pass("by user data", ByUserData)).unwrap(),
            _ => {}
        }
        field
    }

    fn edit(self, field: &mut Field, step: Affine3A) {
        field.move_one_in_a_hundred(step);
        let Field { scene, views, objects, frames, .. } = field;
        if self == JumpingCamera {
            let anywhere = |turn: u32| Vec3::from(objects[turn as usize * 7919 % objects.len()].transform.translation);
            views[0].camera = Camera::looking_at(anywhere(*frames).with_y(20.0), anywhere(*frames + 1));
        } else if self == OwnAnimatedMaterials {
            let material = colored(step.translation.x.abs());
            objects.iter().for_each(|object| scene.replace_material(object.material, material).unwrap());
        }
    }
}

#[divan::bench(args = Case::value_variants(), consts = COUNTS, sample_count = 30, max_time = 2)]
fn frame<const OBJECTS: u32>(bencher: Bencher, case: Case) {
    case.field(OBJECTS).time(bencher, |field, step| case.edit(field, step));
}

#[divan::bench(args = [Plain, OwnMeshes, OwnMaterials, TwoHundredShaders, TexturesOfManySizes, TenThousandTriangles], consts = COUNTS, sample_count = 3, max_time = 2)]
fn load<const OBJECTS: u32>(case: Case) -> Field {
    let mut field = case.field(OBJECTS);
    field.frame();
    field
}

/// From a lost device to the end of the first frame on the next.
#[divan::bench(args = [Plain, TwoHundredShaders, TexturesOfManySizes, TenThousandTriangles], consts = COUNTS, sample_count = 5, max_time = 4)]
fn recover<const OBJECTS: u32>(bencher: Bencher, case: Case) {
    let mut field = load::<OBJECTS>(case);
    bencher.bench_local(|| {
        let gpu = GPU.reopen().unwrap();
        let recovery = field.scene.recover(&gpu.device, &gpu.queue).unwrap();
        field.process.recover(&recovery);
        field.views[0].target = Target::new(&recovery.view(field.views[0].target.view()));
        field.frame();
    });
}
