//! What a run has done: to print if it fails, and to compare with the same on other threads.

use std::collections::VecDeque;

use super::edit::Edit;

/// How many of the latest steps a failure prints.
const STEPS_KEPT: usize = 30;

/// Shows that a run was no empty exercise.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Tally {
    pub(super) edits: usize,
    pub(super) refused: usize,
    pub(super) compared_frames: usize,
    pub(super) pictures: usize,
    pub(super) covered_pixels: usize,
    /// In one frame's first view.
    pub(super) most_queues: usize,
    pub(super) most_opaque: usize,
    pub(super) most_blended: usize,
}

#[derive(Default)]
pub(super) struct Journal {
    title: String,
    steps: usize,
    latest: VecDeque<(String, Option<Edit>)>,
    /// A hash of each frame's draw order.
    pub(super) orders: Vec<u64>,
    pub(super) tally: Tally,
}

impl Journal {
    pub(super) fn new(title: String) -> Self {
        let (steps, latest, orders, tally) = Default::default();
        Self { title, steps, latest, orders, tally }
    }

    pub(super) fn note(&mut self, step: String) {
        self.push(step, None);
    }

    pub(super) fn note_edit(&mut self, route: &str, edit: &Edit) {
        self.tally.edits += 1;
        self.push(route.into(), Some(edit.clone()));
    }

    fn push(&mut self, text: String, edit: Option<Edit>) {
        self.steps += 1;
        self.latest.push_back((format!("step {}: {text}", self.steps), edit));
        if self.latest.len() > STEPS_KEPT {
            self.latest.pop_front();
        }
    }
}

impl Drop for Journal {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("{} failed at the last of these steps:", self.title);
            for (text, edit) in &self.latest {
                eprintln!("{text} {:.300}", edit.as_ref().map(|edit| format!("{edit:?}")).unwrap_or_default());
            }
        }
    }
}
