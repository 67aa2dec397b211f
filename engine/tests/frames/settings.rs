//! Saving and loading switches and settings.

use std::path::{Path, PathBuf};

use crate::stage::*;

/// A path in an empty folder of its own.
pub(crate) fn scratch_file(name: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name.replace('.', "-"));
    _ = std::fs::remove_dir_all(&folder);
    std::fs::create_dir_all(&folder).unwrap();
    folder.join(name)
}

#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
struct Mine {
    title: String,
    levels: Vec<f32>,
}

const ODD_NAME: &str = "my \"own\" = [é].#";

fn recipe() -> Recipe {
    let mut recipe = Recipe::forward();
    recipe.resources.add_settings(ODD_NAME, Mine::default());
    recipe
}

fn saved(recipe: &Recipe, path: &Path) -> String {
    recipe.save_settings(path).unwrap();
    std::fs::read_to_string(path).unwrap()
}

#[test]
fn settings_come_back_as_they_were_saved_however_the_file_is_encoded() {
    let (path, mut changed) = (scratch_file("round trip.toml"), recipe());
    changed.set_enabled("bloom", true).unwrap();
    changed.resources.get_mut::<Bloom>("bloom").unwrap().intensity = 0.1;
    let mine = Mine { title: "a \"b\"\n[c]".into(), levels: vec![0.3, 1e-7] };
    *changed.resources.get_mut(ODD_NAME).unwrap() = mine.clone();
    let text = saved(&changed, &path);
    assert!(text.starts_with("version = 1\n") && text.contains("intensity = 0.1\n"), "{text}");

    for encoded in [text.clone(), format!("\u{feff}{}", text.replace('\n', "\r\n")), text.replace(".0\n", "\n")] {
        std::fs::write(&path, encoded).unwrap();
        let mut loaded = recipe();
        loaded.load_settings(&path).unwrap();
        assert_eq!((loaded.is_enabled("bloom"), loaded.resources.get(ODD_NAME)), (Ok(true), Ok(&mine)));
        assert_eq!(saved(&loaded, &path), text);
    }
}

#[test]
fn a_file_of_version_1_opens_whole() {
    let (path, mut recipe) = (scratch_file("version 1.toml"), Recipe::forward());
    std::fs::write(&path, include_str!("settings-1.toml")).unwrap();
    recipe.load_settings(&path).unwrap();
    assert!(recipe.switches().iter().all(|name| recipe.is_enabled(name) == Ok(true)));
    let resources = &recipe.resources;
    assert_eq!(resources.get("ambient occlusion"), Ok(&AmbientOcclusion { radius: 1.5, strength: 2.0 }));
    assert_eq!(
        resources.get("fog"),
        Ok(&Fog { color: Vec3::new(0.1, 0.2, 0.3), density: 0.5, height: -3.0, falloff: 0.25 })
    );
    assert_eq!(resources.get("distortion"), Ok(&Distortion { strength: 3.0 }));
    assert_eq!(
        resources.get("depth of field"),
        Ok(&DepthOfField { focus_distance: 4.0, far_blur: 0.02, largest_blur: 0.03 })
    );
    assert_eq!(resources.get("motion blur"), Ok(&MotionBlur { shutter: 0.75 }));
    assert_eq!(resources.get("bloom"), Ok(&Bloom { threshold: 2.0, intensity: 0.5, spread: 0.25 }));
    assert_eq!(
        resources.get("auto exposure"),
        Ok(&AutoExposure { speed: 5.0, most_darkening: 6.0, most_brightening: 7.0 })
    );
    assert_eq!(resources.get("tone mapping"), Ok(&ToneMapping { curve: ToneCurve::AgX, exposure: -1.5 }));
    assert_eq!(resources.get("fxaa"), Ok(&Fxaa { threshold: 0.25, softness: 1.0 }));
}

#[test]
fn a_bad_file_gives_its_line_and_cause_and_changes_nothing() {
    let (path, mut recipe) = (scratch_file("bad.toml"), recipe());
    let before = saved(&recipe, &path);
    let good = "version = 1\n[enabled]\nfog = true\n[settings.fxaa]\nsoftness = 1\n";
    for (text, line, hint) in [
        (format!("{good}[settings.bloom]\nintensity = \"high\""), Some(7), "expected f32"),
        (format!("{good}[settings.bloom]\n\nintensity = -1"), Some(8), "below 0"),
        (format!("{good}[settings.fog]\ncolor = [\n1,\nnan,\n1]"), Some(9), "not a number"),
        (format!("{good}[settings.fog]\nheight = 1e300"), Some(7), "not a number"),
        (format!("{good}treshold = 1"), Some(6), "did you mean \"threshold\""),
        (format!("{good}[settings.blom]"), Some(6), "did you mean \"bloom\""),
        (format!("{good}[settings.\"tone mapping\"]\ncurve = \"aces\""), Some(7), "agx"),
        (format!("{good}[setting.bloom]"), Some(6), "did you mean \"settings\""),
        (format!("{good}softness ="), Some(6), ""),
        (good.replace("fog", "frog"), Some(3), "did you mean \"fog\""),
        (good.replace("fog", "opaque"), Some(3), "unknown key"),
        (good.replace("true", "1"), Some(3), "boolean"),
        (good.replace("version = 1", "version = 2"), Some(1), "version 1, not 2"),
        (good.replace("version = 1", ""), None, "version = 1"),
    ] {
        std::fs::write(&path, format!("\u{feff}{}", text.replace('\n', "\r\n"))).unwrap();
        let error = recipe.load_settings(&path).unwrap_err();
        assert!(error.line == line && error.cause.contains(hint) && error.path == path, "{text}\n{error}");
        assert_eq!(saved(&recipe, &path), before);
    }
}

#[test]
fn a_failed_save_leaves_the_old_file_and_nothing_else() {
    let (path, mut recipe) = (scratch_file("kept.toml"), recipe());
    let before = saved(&recipe, &path);
    recipe.resources.get_mut::<Fog>("fog").unwrap().height = f32::NAN;
    assert!(recipe.save_settings(&path).is_err());
    assert_eq!(std::fs::read_to_string(&path).unwrap(), before);
    assert_eq!(std::fs::read_dir(path.parent().unwrap()).unwrap().count(), 1);
    assert!(recipe.load_settings(path.with_file_name("absent.toml")).is_err());
}

#[test]
fn a_whole_number_may_have_a_point_and_keys_may_come_in_any_order() {
    #[derive(Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
    struct Counts {
        steps: u32,
        offsets: Vec<i32>,
        share: f32,
    }
    let (path, mut recipe) = (scratch_file("numbers.TOML"), recipe());
    recipe.resources.add_settings("größe", Counts::default());
    let text = "settings.\"größe\" = { share = 2, offsets = [-10.0, 0.00, 7], steps = 30.0 }\nversion = 1.0";
    std::fs::write(&path, text).unwrap();
    recipe.load_settings(&path).unwrap();
    assert_eq!(recipe.resources.get("größe"), Ok(&Counts { steps: 30, offsets: vec![-10, 0, 7], share: 2.0 }));
    std::fs::write(&path, text.replace("30.0", "30.5")).unwrap();
    assert!(recipe.load_settings(&path).unwrap_err().cause.contains("`30.5`, expected u32"));
}

#[test]
fn what_is_too_long_too_deep_or_no_regular_file_is_refused() {
    let (path, mut recipe) = (scratch_file("limits.txt"), recipe());
    for (rest, hint) in
        [("#".repeat(4 << 20), "the limit is 4194304"), (format!("a = {}", "[".repeat(100_000)), "depth")]
    {
        std::fs::write(&path, format!("version = 1\n{rest}")).unwrap();
        assert!(recipe.load_settings(&path).unwrap_err().cause.contains(hint), "{hint}");
    }
    assert!(recipe.load_settings(path.parent().unwrap()).unwrap_err().cause.contains("not a regular file"));
    recipe.resources.get_mut::<Mine>(ODD_NAME).unwrap().title = "a".repeat(4 << 20);
    assert!(recipe.save_settings(&path).unwrap_err().cause.contains("would not load again"));
}
