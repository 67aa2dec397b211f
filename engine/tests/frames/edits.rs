//! Every way of editing a scene, against a plain model of it.

use std::collections::HashMap;

use crate::stage::*;

/// The objects stand in the cells of a grid, so that the picture tells exactly what is where.
const CELLS: usize = 32 * 32;

fn cell_center(cell: usize) -> (f32, f32) {
    ((cell % 32) as f32 / 4.0 - 3.875, (cell / 32) as f32 / 4.0 - 3.875)
}

fn in_cell(cell: usize, rng: &mut fastrand::Rng) -> Affine3A {
    let (x, y) = cell_center(cell);
    // Some stand behind the camera.
    at(x, y, if rng.u8(..8) == 0 { 20.0 } else { 0.0 }) * scaled(if rng.bool() { 0.2 } else { -0.2 }, 0.2, 0.2)
}

struct Model {
    stage: Stage,
    rng: fastrand::Rng,
    cells: Vec<Option<(ObjectHandle, Object)>>,
    colors: HashMap<MaterialHandle, Vec4>,
    materials: Vec<MaterialHandle>,
    meshes: Vec<GeometryHandle>,
}

impl Model {
    fn any_color(&mut self) -> Vec4 {
        Vec4::new(self.rng.f32(), self.rng.f32(), self.rng.f32(), if self.rng.bool() { 1.0 } else { 0.5 })
    }

    fn edit(&mut self, editor: &SceneEditor) -> Result<(), SceneError> {
        let (cell, color) = (self.rng.usize(..CELLS), self.any_color());
        let (rng, scene) = (&mut self.rng, &mut self.stage.scene);
        let (material, geometry) = (*rng.choice(&self.materials).unwrap(), *rng.choice(&self.meshes).unwrap());
        let (transform, tint, queued) = (in_cell(cell, rng), color.with_w(1.0), rng.bool());
        let Some((handle, object)) = &mut self.cells[cell] else {
            let object = Object { user_data: rng.u64(..), ..Object::new(geometry, material, transform) };
            self.cells[cell] = Some((if queued { editor.insert(object) } else { scene.insert(object) }?, object));
            assert_eq!(scene.commit().refused, []);
            return Ok(());
        };
        let handle = *handle;
        match rng.u8(..9) {
            0 => {
                self.cells[cell] = None;
                if queued { editor.remove(handle) } else { scene.remove(handle) }?;
            }
            1 => {
                object.transform = transform;
                if queued { editor.set_transform(handle, transform) } else { scene.set_transform(handle, transform) }?;
            }
            2 => {
                object.tint = tint;
                if queued { editor.set_tint(handle, tint) } else { scene.set_tint(handle, tint) }?;
            }
            3 => {
                object.material = material;
                scene.set_material(handle, material)?;
            }
            4 => {
                object.geometry = geometry;
                scene.set_geometry(handle, geometry)?;
            }
            5 => {
                object.visible = rng.u8(..4) > 0;
                scene.set_visible(handle, object.visible)?;
            }
            6 => {
                object.layers = Layers(rng.u32(1..4));
                scene.set_layers(handle, object.layers)?;
            }
            7 => {
                self.colors.insert(material, color);
                scene.replace_material(material, unlit(color))?;
            }
            _ => scene.replace_mesh(
                geometry,
                &[MeshData::cuboid(Vec3::ONE), MeshData::rectangle(Vec2::ONE)][rng.usize(..2)],
            )?,
        }
        assert_eq!(scene.commit().refused, []);
        Ok(())
    }

    /// Moves some objects in bulk, in any order and some of them twice.
    fn move_many(&mut self) {
        let mut moves = Vec::new();
        for _ in 0..self.rng.usize(..2 * CELLS) {
            let cell = self.rng.usize(..CELLS);
            if let Some((handle, object)) = &mut self.cells[cell] {
                object.transform = in_cell(cell, &mut self.rng);
                moves.push((*handle, object.transform));
            }
        }
        let handles: Vec<_> = moves.iter().map(|&(handle, _)| handle).collect();
        self.stage.scene.set_transforms(&handles, |index| moves[index].1).unwrap();
    }

    fn check(&mut self) {
        self.stage.view.layers = Layers(self.rng.u32(1..4));
        let picture = self.stage.picture();
        for (cell, content) in self.cells.iter().enumerate() {
            content.inspect(|&(handle, object)| assert_eq!(self.stage.scene.object(handle), Ok(object)));
            let is_seen = |object: &Object| {
                object.visible
                    && object.layers.intersects(self.stage.view.layers)
                    && object.transform.translation.z == 0.0
            };
            let color = content
                .map(|(_, object)| object)
                .filter(is_seen)
                .map_or(BLACK, |object| self.colors[&object.material] * object.tint);
            picture.assert_shows(cell_center(cell).0, cell_center(cell).1, color * color.w);
        }
        assert_eq!(self.stage.scene.len(), self.cells.iter().flatten().count());
    }
}

#[test]
fn random_edits_and_dropped_frames_show_what_a_plain_model_says() {
    let mut stage = Stage::new();
    let materials: Vec<_> = (0..8).map(|_| stage.material(unlit(WHITE))).collect();
    let (editor, meshes) = (stage.scene.editor(), vec![stage.square, stage.cube]);
    let colors = materials.iter().map(|&material| (material, WHITE)).collect();
    let mut model =
        Model { stage, rng: fastrand::Rng::with_seed(1), cells: vec![None; CELLS], colors, materials, meshes };
    for _ in 0..80 {
        (0..model.rng.usize(..600)).for_each(|_| model.edit(&editor).unwrap());
        if model.rng.u8(..3) == 0 {
            model.move_many();
        }
        if model.rng.u8(..3) == 0 {
            let Stage { process, scene, view, .. } = &mut model.stage;
            drop(process.record(scene, std::slice::from_ref(view)).unwrap());
        } else {
            model.check();
        }
    }
}

#[test]
fn other_threads_build_and_move_things_while_frames_run() {
    let mut stage = Stage::new();
    stage.process.settings.missing_pipelines = MissingPipelines::Wait;
    let build = |editor: SceneEditor, y: f32| {
        let mesh = editor.add_mesh(&MeshData::rectangle(Vec2::ONE))?;
        let texture = editor.add_texture(&TextureData::new(1, 1, ColorSpace::Srgb, &[0, 255, 0, 255])?)?;
        let material =
            editor.add_material(StandardMaterial { base_color_map: Some(texture.into()), ..unlit(WHITE) })?;
        (0..2000).try_for_each(|_| editor.remove(editor.insert(Object::new(mesh, material, Affine3A::IDENTITY))?))?;
        let kept = editor.insert(Object { visible: false, ..Object::new(mesh, material, Affine3A::IDENTITY) })?;
        editor.set_transform(kept, at(2.0, y, 0.0))?;
        editor.queue(move |scene| scene.set_visible(kept, true))
    };
    let builders = [-2.0, 0.0, 2.0]
        .map(|y| (stage.scene.editor(), y))
        .map(|(editor, y)| std::thread::spawn(move || build(editor, y)));
    while !builders.iter().all(|builder| builder.is_finished()) {
        assert_eq!(stage.render().commit.refused, []);
    }
    builders.into_iter().for_each(|builder| builder.join().unwrap().unwrap());
    let picture = stage.picture();
    [-2.0, 0.0, 2.0].into_iter().for_each(|y| picture.assert_shows(2.0, y, GREEN));
    assert_eq!((stage.scene.len(), picture.coverage()), (3, 3 * 16 * 16));
}

#[test]
fn only_moved_objects_are_uploaded() {
    let mut stage = Stage::new();
    let red = stage.material(unlit(RED));
    let objects = stage.scene.insert_many([Object::new(stage.square, red, at(50.0, 0.0, 0.0)); 1000]).unwrap();
    stage.render();
    stage.scene.set_transforms(&objects[100..400], |_| at(60.0, 0.0, 0.0)).unwrap();
    stage.scene.set_transform(objects[900], Affine3A::IDENTITY).unwrap();
    stage.picture().assert_shows(0.0, 0.0, RED);
    assert_eq!(stage.process.stats().uploaded_bytes, 301 * 48);
}

#[test]
fn moves_queued_in_bulk_pass_over_an_object_that_is_gone() {
    let mut stage = Stage::new();
    let panes = [RED, GREEN, BLUE].map(|color| stage.pane(unlit(color), at(0.0, 0.0, 20.0)));
    let editor = stage.scene.editor().anchored_at(glam::DVec3::Y);
    let row_at = |y: f32| panes.into_iter().zip([-2.0, 0.0, 2.0].map(|x| at(x, y, 0.0)));
    editor.set_transforms(row_at(1.0)).unwrap();
    stage.picture().assert_shows(0.0, 2.0, GREEN);

    editor.set_transforms(row_at(-3.0)).and(stage.scene.remove(panes[1])).unwrap();
    let picture = stage.picture();
    assert_eq!(stage.process.stats().commit.refused, [SceneError::StaleHandle(HandleKind::Object)]);
    [(-2.0, RED), (0.0, BLACK), (2.0, BLUE)].into_iter().for_each(|(x, color)| picture.assert_shows(x, -2.0, color));
}
