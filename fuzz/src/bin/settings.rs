//! Settings are refused, or else can be drawn with, saved and read again.

#![no_main]

use libfuzzer_sys::{fuzz_mutator, fuzz_target};
use renderq::*;
use renderq_fuzz::{Studio, scratch_file, words};

fuzz_target!(|bytes: &[u8]| {
    let path = scratch_file("settings.toml", bytes);
    Studio::with(|studio| {
        let Ok(()) = studio.process.recipe.load_settings(&path) else { return };
        match studio.draw() {
            // Not all switches go together.
            Ok(()) | Err(FrameError::Bake(_)) => {}
            Err(error) => panic!("{error}"),
        }
        let mut again = Recipe::forward();
        studio.process.recipe.save_settings(&path).and_then(|()| again.load_settings(&path)).unwrap();
        assert_eq!(again.settings(), studio.process.recipe.settings());
    });
});

fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| { words::mutate(data, size, most, seed) });
