//! Random sequences of every edit, re-bake, resize and change of device, against a naive reference renderer.
//!
//! `RENDERQ_MODEL_SEEDS=N` plays the first N seeds, and `RENDERQ_MODEL_SEEDS=A..B` those from A up to B. Each
//! begins as it does without, and goes on for five times as many frames.

mod afresh;
mod asset_choices;
mod assets;
mod choices;
mod dice;
mod edit;
mod editing;
mod framing;
mod journal;
mod lists;
mod naive;
mod reference;
mod refusals;
mod table;

use std::ops::Range;

use asset_choices::Asset;
use assets::Workshop;
use choices::Chooser;
use dice::Dice;
use edit::Edit;
use journal::{Journal, Tally};
use reference::Reference;

use crate::stage::*;

const FRAMES_PER_DEVICE: usize = 90;

#[derive(Clone, Copy)]
struct Plan {
    /// About how many the scene has.
    objects: usize,
    frames: usize,
    /// The most edits between two frames.
    edits: usize,
    threads: &'static [usize],
    /// Whether it runs on a real adapter, and compares pictures too.
    takes_pictures: bool,
}

/// One seed on one number of threads.
struct Run {
    plan: Plan,
    dice: Dice,
    journal: Journal,
    workshop: Workshop,
    scene: Scene,
    reference: Reference,
    queue: editing::Queue,
    process: RenderingProcess,
    /// Draws the scenes that are built afresh, with the same recipe.
    fresh_process: RenderingProcess,
    is_deferred: bool,
    /// Their cameras' positions count from where the origin first was.
    views: Vec<View>,
    unsubmitted: Vec<framing::Unsubmitted>,
    /// Whether a frame has been dropped, or has failed, since the last was recorded.
    has_lost_uploads: bool,
}

impl Run {
    fn new(plan: Plan, seed: u64, gpu: &Gpu) -> Self {
        let (Gpu { device, queue, .. }, workshop) = (gpu, Workshop::new(gpu));
        let mut run = Self {
            plan,
            dice: Dice::new(seed),
            journal: Journal::new(format!("seed {seed} on {} thread(s)", rayon::current_num_threads())),
            scene: Scene::new(device, queue),
            reference: Reference::new(&workshop).unwrap(),
            workshop,
            queue: editing::Queue::default(),
            process: RenderingProcess::forward(device),
            fresh_process: RenderingProcess::forward(device),
            is_deferred: false,
            views: Vec::new(),
            unsubmitted: Vec::new(),
            has_lost_uploads: false,
        };
        // Otherwise when an object appears depends on how fast a thread compiles.
        run.process.settings.missing_pipelines = MissingPipelines::Wait;
        run.make_now(Edit::SetTime(0.0));
        run.make_now(Edit::SetLighting(Lighting { sun_shadows: true, ..Default::default() }));
        run.views = vec![run.overview()];
        for kind in Asset::MIX.repeat(3) {
            let asset = run.chooser().new_asset(kind);
            run.make_now(asset);
        }
        run
    }

    fn chooser(&mut self) -> Chooser<'_> {
        Chooser { dice: &mut self.dice, reference: &self.reference, plan: &self.plan }
    }

    fn play(mut self) -> Journal {
        for number in 1..=self.plan.frames {
            self.replenish();
            // After a single edit, much stays cached that it could leave stale.
            if self.dice.rng.bool() {
                self.edit();
            } else {
                self.change_much();
            }
            if number.is_multiple_of(FRAMES_PER_DEVICE) {
                self.change_device();
            }
            self.frame();
        }
        self.submit();
        self.journal
    }

    fn replenish(&mut self) {
        if self.scene.len() < self.plan.objects * 3 / 4 {
            let missing = self.plan.objects - self.scene.len();
            let objects = self.chooser().objects(missing);
            self.make_now(Edit::InsertMany(objects));
        }
    }

    fn edit(&mut self) {
        let edits = self.chooser().any_edits();
        self.make_edits(edits);
        if self.dice.one_in(20) {
            self.commit();
        }
    }

    fn change_much(&mut self) {
        (0..self.dice.rng.usize(..=self.plan.edits)).for_each(|_| self.edit());
        if self.dice.rng.bool() {
            let edit = self.chooser().bulk_edit();
            self.make_edits(vec![edit]);
        }
        if !self.dice.one_in(4) {
            self.change_views();
        }
        if self.dice.one_in(4) {
            self.change_recipe();
        }
    }
}

fn long_mode() -> Option<Range<u64>> {
    let seeds = std::env::var("RENDERQ_MODEL_SEEDS").ok()?;
    let (first, end) = seeds.split_once("..").unwrap_or(("0", &seeds));
    let [first, end] = [first, end].map(|it| it.parse().expect("RENDERQ_MODEL_SEEDS is N or A..B"));
    Some(first..end)
}

/// If a change to the dice leaves the usual seed no longer `thorough`, choose one that is.
fn play(mut plan: Plan, usual_seed: u64, is_thorough: fn(Tally) -> bool) {
    // Most of a short run's time goes to compiling its pipelines.
    plan.frames *= if long_mode().is_some() { 5 } else { 1 };
    let gpu = if plan.takes_pictures { GPU.clone() } else { Gpu::noop().unwrap() };
    for seed in long_mode().unwrap_or(usual_seed..usual_seed + 1) {
        let on = |&threads: &usize| pool(threads).install(|| Run::new(plan, seed, &gpu).play());
        let journals = Vec::from_iter(plan.threads.iter().map(on));
        for (journal, threads) in journals.iter().zip(plan.threads) {
            let frame = journal.orders.iter().zip(&journals[0].orders).position(|(a, b)| a != b);
            assert_eq!(frame, None, "with seed {seed}, that frame has another order on {threads} threads");
        }
        let tally = journals[journals.len() - 1].tally;
        println!("seed {seed}: {tally:?}");
        assert!(seed != usual_seed || is_thorough(tally), "seed {seed} tests too little");
    }
}

#[test]
fn small_scenes_draw_what_the_reference_does() {
    let plan = Plan { objects: 200, frames: 100, edits: 60, threads: &[1, 2, 5], takes_pictures: false };
    play(plan, 0, |tally| tally.refused > 100 && tally.compared_frames > 50);
}

#[test]
fn scenes_that_workers_share_draw_what_the_reference_does() {
    let plan = Plan { objects: 100_000, frames: 6, edits: 40, threads: &[1, 2, 5], takes_pictures: false };
    // With fewer pairs, one worker sorts them.
    play(plan, 4, |tally| tally.most_queues > 5 && tally.most_opaque.min(tally.most_blended) > 32_768);
}

#[test]
fn edited_scenes_look_like_ones_built_afresh() {
    let plan = Plan { objects: 200, frames: 150, edits: 40, threads: &[2], takes_pictures: true };
    play(plan, 0, |tally| tally.pictures > 10 && tally.covered_pixels > 5000);
}
