//! The UI and the inspector, worked by clicks.

use std::cell::RefCell;
use std::rc::Rc;

use renderq::egui::{self, Color32, Event, Key, Pos2};

use crate::stage::*;

/// Notes all text on the screen, with its place.
struct Reader(Rc<RefCell<Vec<(String, Pos2)>>>);

impl Plugin for Reader {
    fn phases(&self) -> &'static [Phase] {
        &[Phase::Late]
    }

    fn update(&mut self, app: &mut App) -> Result<(), Failure> {
        let context = app.plugin::<Ui>()?.context();
        let layers: Vec<_> = context.memory(|memory| memory.layer_ids().collect());
        *self.0.borrow_mut() = context.graphics(|graphics| {
            let shapes = layers.iter().filter_map(|&layer| graphics.get(layer)).flat_map(|list| list.all_entries());
            let text = |it: &egui::epaint::ClippedShape| match &it.shape {
                egui::Shape::Text(text) => Some((text.galley.text().to_owned(), text.visual_bounding_rect().center())),
                _ => None,
            };
            shapes.filter_map(text).collect()
        });
        Ok(())
    }
}

/// An app of 1024×1024 with the inspector open, and a red square at (2, 0), clear of that.
struct User {
    app: App,
    square: ObjectHandle,
    texts: Rc<RefCell<Vec<(String, Pos2)>>>,
}

impl User {
    fn new() -> Self {
        let (mut app, texts) = (staged_app(), Rc::default());
        app.set_screen(Target::offscreen(&GPU.device, 1024, 1024).unwrap());
        app.add(Reader(Rc::clone(&texts))).unwrap();
        app.plugin::<Ui>().unwrap().context().all_styles_mut(|style| style.animation_time = 0.0);
        let scene = &mut app.world.scene;
        let (mesh, red) =
            (scene.add_mesh(&MeshData::rectangle(Vec2::ONE)).unwrap(), scene.add_material(unlit(RED)).unwrap());
        let mut user = Self { square: scene.insert(Object::new(mesh, red, at(2.0, 0.0, 0.0))).unwrap(), app, texts };
        user.press(Key::F1);
        user
    }

    fn act(&mut self, events: impl IntoIterator<Item = Event>) {
        for event in events {
            self.app.plugin_mut::<Ui>().unwrap().push_event(event);
            self.app.step().unwrap();
        }
        (0..2).for_each(|_| _ = self.app.step().unwrap());
    }

    fn press(&mut self, key: Key) {
        self.act([true, false].map(|pressed| Event::Key {
            key,
            physical_key: None,
            pressed,
            repeat: false,
            modifiers: Default::default(),
        }));
    }

    fn click_at(&mut self, pos: Pos2) {
        let button = |pressed| Event::PointerButton {
            pos,
            button: egui::PointerButton::Primary,
            pressed,
            modifiers: Default::default(),
        };
        self.act([Event::PointerMoved(pos), button(true), button(false)]);
    }

    #[track_caller]
    fn click(&mut self, label: &str) {
        let place = self.texts.borrow().iter().find(|(text, _)| text == label).map(|&(_, place)| place);
        self.click_at(place.unwrap_or_else(|| panic!("no {label:?} in {:?}", self.texts.borrow())));
    }

    fn replace(&mut self, old: &str, new: &str) {
        self.click(old);
        let select_all = Event::Key {
            key: Key::A,
            physical_key: None,
            pressed: true,
            repeat: false,
            modifiers: egui::Modifiers::COMMAND,
        };
        self.act([select_all, Event::Text(new.into())]);
        self.press(Key::Enter);
    }

    fn sees(&self, words: &str) -> bool {
        self.texts.borrow().iter().any(|(text, _)| text.contains(words))
    }
}

#[test]
fn a_hud_is_painted_in_its_own_colours_over_the_picture_and_only_while_it_is_there() {
    let mut app = staged_app();
    (app.view.background, app.view.exposure) = (BLUE / 4.0 + BLACK * 0.75, 4.0);
    let mut image = None;
    app.each_frame(move |app| {
        let context = app.plugin::<Ui>()?.context();
        if app.world.scene.time() == 0.0 && image.is_none() {
            let square = |x, y| egui::Rect::from_min_size(Pos2::new(x, y), egui::Vec2::splat(32.0));
            let painter = context.layer_painter(egui::LayerId::background());
            let pixels = egui::ColorImage::new([2, 1], vec![Color32::RED, Color32::GREEN]);
            let image = image.insert(context.load_texture("flag", pixels, egui::TextureOptions::NEAREST));
            painter.image(
                image.id(),
                square(64.0, 16.0),
                egui::Rect::from_x_y_ranges(0.0..=1.0, 0.0..=1.0),
                Color32::WHITE,
            );
            painter.with_clip_rect(square(16.0, 0.0)).rect_filled(
                square(16.0, 16.0),
                0.0,
                Color32::from_rgb(200, 100, 50),
            );
            painter.rect_filled(square(16.0, 64.0), 0.0, Color32::from_rgba_premultiplied(128, 0, 0, 128));
        }
        Ok(())
    });
    let picture = app_picture(&mut app);
    let expected = [[200, 100, 50, 255], [0, 0, 255, 255], [255, 0, 0, 255], [0, 255, 0, 255]];
    assert_eq!([(30, 24), (30, 40), (70, 30), (90, 30)].map(|(x, y)| picture.pixel(x, y)), expected);
    picture.assert_shows(-2.0, -1.0, (RED + BLUE) / 2.0);
    assert!(app_picture(&mut app).pixels().iter().all(|&pixel| pixel == expected[1]));
    assert_eq!(process_of(&mut app).stats().views, 1);
}

#[test]
fn it_times_passes_while_it_is_open_and_leaves_no_trace_when_closed() {
    let mut user = User::new();
    user.click("Views and passes");
    assert!(user.sees("opaque") && user.sees("View 0: 2 pairs") && user.sees("1 visible"));
    assert!(app_picture(&mut user.app).coverage() > 100_000);
    user.press(Key::F1);
    assert!(app_picture(&mut user.app).coverage() == 128 * 128 && !process_of(&mut user.app).settings.times_passes);
}

#[test]
fn passes_are_switched_and_targets_shown_and_what_cannot_run_is_undone() {
    let mut user = User::new();
    user.click("Targets");
    user.click("depth");
    app_picture(&mut user.app).assert_shows(2.0, 0.0, Vec4::splat(0.9));
    user.click("behind");
    assert!(user.sees("That was undone") && process_of(&mut user.app).recipe.shown() == Some("depth"));
    ["The picture", "Targets", "Switches", "opaque"].into_iter().for_each(|label| user.click(label));
    app_picture(&mut user.app).assert_shows(2.0, 0.0, BLACK);
}

#[test]
fn settings_of_any_type_are_edited_saved_and_loaded() {
    #[derive(Debug, PartialEq, serde::Serialize, serde::Deserialize)]
    struct Weather {
        drops: u8,
        curve: ToneCurve,
    }
    let (mut user, path) = (User::new(), folder("inspector").join("mine.toml"));
    process_of(&mut user.app).recipe.resources.add_settings("weather", Weather { drops: 77, curve: ToneCurve::AgX });
    let assert_weather = |user: &mut User, drops, curve| {
        assert_eq!(process_of(&mut user.app).recipe.resources.get("weather"), Ok(&Weather { drops, curve }));
    };
    ["Settings", "weather"].into_iter().for_each(|label| user.click(label));
    user.replace("77", "99");
    user.replace("agx", "neutr");
    assert!(user.sees("expected one of"));
    assert_weather(&mut user, 99, ToneCurve::AgX);
    user.replace("neutr", "neutral");
    user.replace("settings.toml", path.to_str().unwrap());
    user.click("Save");
    user.replace("99", "5");
    assert_weather(&mut user, 5, ToneCurve::Neutral);
    user.click("Load");
    assert_weather(&mut user, 99, ToneCurve::Neutral);
}

#[test]
fn a_click_picks_an_object_and_a_frozen_camera_goes_on_culling() {
    let mut user = User::new();
    user.click_at(Pos2::new(768.0, 512.0));
    assert!(
        user.app.plugin::<Inspector>().unwrap().selected == Some(user.square) && user.sees("The main view draws it")
    );
    user.click("Visible");
    assert!(user.sees("it is hidden"));
    user.click("Visible");

    user.app.view.camera.transform = at(-9.0, 0.0, 10.0);
    user.click("Culling");
    assert!(user.sees("outside the view's right plane"));
    user.click("Freeze the culling camera");
    user.app.view.camera.transform = at(-7.0, 0.0, 10.0) * scaled(4.0, 4.0, 1.0);
    let picture = app_picture(&mut user.app);
    picture.assert_shows(2.25, 0.0, BLACK);
    picture.assert_shows(0.5, 0.5, Vec4::new(1.0, 0.8, 0.0, 1.0));
    assert_eq!(
        user.app.world.scene.graph().cluster_bounds(&user.app.view.camera.frustum(1.0).unwrap(), Layers::ALL).count(),
        1
    );
    user.app.shift_origin(Vec3::X * 8.0).unwrap();
    app_picture(&mut user.app).assert_shows(2.25, 0.0, BLACK);
    user.press(Key::F1);
    app_picture(&mut user.app).assert_shows(2.25, 0.0, RED);
}
