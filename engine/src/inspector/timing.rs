//! The plot of frame times, and the table of passes.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

use egui::{Color32, Stroke};

use crate::{FrameStats, PassStats, RenderingProcess, StageTimes};

const FRAMES: usize = 240;
const CURVES: [(&str, Color32); 3] =
    [("frame", Color32::LIGHT_GRAY), ("CPU", Color32::LIGHT_BLUE), ("GPU", Color32::ORANGE)];

#[derive(Default)]
pub(super) struct Timing {
    /// In milliseconds, as `CURVES` lists them.
    frames: VecDeque<[f32; 3]>,
    last_frame: Option<Instant>,
    /// Of the last frame that the device has finished, by view and pass.
    gpu_times: HashMap<usize, HashMap<Arc<str>, Duration>>,
}

fn milliseconds(time: Duration) -> f32 {
    time.as_secs_f32() * 1e3
}

impl Timing {
    pub(super) fn note_frame(&mut self, process: &RenderingProcess) {
        if let Some(passes) = process.gpu_times().last() {
            self.gpu_times.clear();
            for pass in passes {
                let total = self.gpu_times.entry(pass.view).or_default().entry(pass.pass.clone()).or_default();
                *total += Duration::from_nanos(pass.nanoseconds.end - pass.nanoseconds.start);
            }
        }
        let Some(before) = self.last_frame.replace(Instant::now()) else { return };
        let StageTimes { commit, cull, sort, record, submit, .. } = process.stats().times;
        let gpu = self.gpu_times.values().flat_map(HashMap::values).sum();
        self.frames.push_front([before.elapsed(), commit + cull + sort + record + submit, gpu].map(milliseconds));
        self.frames.truncate(FRAMES);
    }

    pub(super) fn show_frames(&self, ui: &mut egui::Ui, stats: &FrameStats) {
        let (response, painter) = ui.allocate_painter([ui.available_width(), 60.0].into(), egui::Sense::hover());
        let (rect, top) = (response.rect, 1.1 * self.frames.iter().flatten().fold(0.1, |most, &time| time.max(most)));
        painter.rect_filled(rect, 2.0, ui.visuals().extreme_bg_color);
        ui.horizontal(|ui| {
            for (curve, (name, color)) in CURVES.into_iter().enumerate() {
                let point = |(age, times): (usize, &[f32; 3])| {
                    rect.lerp_inside([1.0 - age as f32 / FRAMES as f32, 1.0 - times[curve] / top])
                };
                painter.line(self.frames.iter().enumerate().map(point).collect(), Stroke::new(1.0, color));
                ui.colored_label(
                    color,
                    format!("{name} {:.2} ms", self.frames.front().map_or(0.0, |times| times[curve])),
                );
            }
        });
        let &FrameStats {
            times: StageTimes { commit, cull, sort, record, submit, .. },
            visible,
            views,
            draws,
            uploaded_bytes,
            ..
        } = stats;
        let [commit, cull, sort, record, submit] = [commit, cull, sort, record, submit].map(milliseconds);
        ui.label(format!("commit {commit:.2}, cull {cull:.2}, sort {sort:.2}, record {record:.2}, submit {submit:.2}"));
        ui.label(format!("{visible} visible, {views} views, {draws} draws, {uploaded_bytes} bytes uploaded"));
    }

    pub(super) fn show_passes(&self, ui: &mut egui::Ui, process: &RenderingProcess) {
        let mut passes = Vec::from_iter(process.passes());
        passes.sort_by_key(|pass| pass.view);
        for passes in passes.chunk_by(|a, b| a.view == b.view) {
            let (view, pairs) = (passes[0].view, passes.iter().map(|pass| pass.pairs).sum::<usize>());
            let gpu_times = self.gpu_times.get(&view);
            let cpu = milliseconds(passes.iter().map(|pass| pass.cpu_time).sum());
            let gpu = milliseconds(gpu_times.into_iter().flat_map(HashMap::values).sum());
            let title = format!("View {view}: {pairs} pairs, CPU {cpu:.2} ms, GPU {gpu:.2} ms");
            egui::CollapsingHeader::new(title).id_salt(view).default_open(view == 0).show(ui, |ui| {
                egui::Grid::new(view).striped(true).show(ui, |ui| {
                    ["Pass", "Pairs", "Draws", "CPU ms", "GPU ms"].into_iter().for_each(|title| _ = ui.strong(title));
                    ui.end_row();
                    for &PassStats { pass, pairs, draws, cpu_time, .. } in passes {
                        let times = [Some(&cpu_time), gpu_times.and_then(|times| times.get(pass))];
                        let [cpu, gpu] =
                            times.map(|time| time.map_or("-".into(), |&time| format!("{:.3}", milliseconds(time))));
                        [pass.into(), pairs.to_string(), draws.to_string(), cpu, gpu]
                            .into_iter()
                            .for_each(|cell| _ = ui.label(cell));
                        ui.end_row();
                    }
                });
            });
        }
    }
}
