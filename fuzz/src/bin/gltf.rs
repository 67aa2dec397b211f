//! A model is refused, or else can be spawned, played, drawn and removed.

#![no_main]

use libfuzzer_sys::{fuzz_crossover, fuzz_mutator, fuzz_target};
use renderq::glam::Affine3A;
use renderq::*;
use renderq_fuzz::{Studio, json, scratch_file};

fuzz_target!(|bytes: &[u8]| {
    let path = scratch_file("model.glb", bytes);
    let Ok(data) = AssetRoot::new(path.parent().unwrap()).read_gltf(&path) else { return };
    Studio::with(|studio| {
        let Ok(model) = studio.world.add_model(&data) else { return };
        if let Ok(root) = studio.world.spawn(&model, Affine3A::IDENTITY) {
            for clip in (0..model.clips().len()).map(Clip) {
                studio
                    .world
                    .instance_mut(root)
                    .unwrap()
                    .play(Playback { fade_in: 0.5, ..Playback::new(clip) })
                    .unwrap();
                // Keys may take a node out of range.
                _ = studio.world.advance(0.3);
            }
            _ = studio.world.advance(0.3);
            studio.draw().unwrap();
        }
        studio.world.remove_model(&model).unwrap();
        assert!(studio.world.scene.is_empty() && studio.world.hierarchy.is_empty());
    });
});

fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| { json::mutate(data, size, most, seed) });
fuzz_crossover!(|own: &[u8], other: &[u8], room: &mut [u8], seed: u32| { json::cross(own, other, room, seed) });
