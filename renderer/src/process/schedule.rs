//! Cuts a frame's lists into pieces, groups the pieces into command buffers, and lays out the
//! buffer that carries their data:
//!
//! ```text
//! | view uniforms | piece: instances, arguments and streams | piece: arguments and streams | piece: instances, … |
//! ```
//!
//! Instances come with the first piece that draws any of them.

use std::ops::Range;

use super::list::List;
use crate::gpu::IndirectWriter;

// What recording costs, in direct draws.
const RENDER_PASS_COST: usize = 40;
const RUN_COST: usize = 3;
const SUB_DRAWS_PER_COST: usize = 16;
const STREAMED_BYTES_PER_COST: usize = 256;

const MOST_STREAMED_TWICE: usize = 1 << 18;

/// All or part of a list.
pub(super) struct Piece {
    pub(super) list: usize,
    pub(super) draws: Range<usize>,
    /// Where its list's instances are.
    pub(super) instances: Range<usize>,
    pub(super) brings_instances: bool,
    pub(super) indirect: Range<usize>,
    pub(super) is_first: bool,
    pub(super) segment: usize,
    /// Whether it is the first, and whether the last, of its segment.
    pub(super) opens: bool,
    pub(super) closes: bool,
    /// Its place among the pieces that the device can time.
    pub(super) timer: Option<u32>,
}

impl Piece {
    /// The part of the buffer that it writes.
    pub(super) fn bytes(&self) -> Range<usize> {
        (if self.brings_instances { self.instances.start } else { self.indirect.start })..self.indirect.end
    }
}

/// The pieces that one worker records into one command buffer.
pub(super) struct Job {
    pub(super) pieces: Range<usize>,
    cost: usize,
    last_view: usize,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Policy {
    pub(super) times_passes: bool,
    pub(super) multi_draw: bool,
    pub(super) cost_per_worker: usize,
    pub(super) threads: usize,
}

#[derive(Default)]
pub(super) struct Schedule {
    pub(super) pieces: Vec<Piece>,
    pub(super) jobs: Vec<Job>,
    pub(super) policy: Policy,
    /// The size of the frame's buffer.
    pub(super) bytes: usize,
    /// By list: where its instances are, once a piece brings them.
    instances: Vec<Option<Range<usize>>>,
}

impl Schedule {
    pub(super) fn plan(&mut self, lists: &[List], uniform_bytes: usize, policy: Policy) {
        self.pieces.clear();
        self.jobs.clear();
        self.instances.clear();
        self.instances.resize(lists.len(), None);
        (self.bytes, self.policy) = (uniform_bytes, policy);
        let mut timers = 0..super::timing::MOST_TIMED;
        for (first_list, List { baked, .. }) in lists.iter().enumerate().filter(|(_, list)| list.pass == 0) {
            for (number, segment) in baked.segments.iter().enumerate() {
                let first_piece = self.pieces.len();
                let has_duties = segment.attachments().any(|target| target.clears || target.resolves_to.is_some())
                    || segment.attachments().next().is_none();
                let mut running = segment.passes.clone().filter(|pass| lists[first_list + pass].is_running).peekable();
                while let Some(pass) = running.next() {
                    let (list, plan) = (&lists[first_list + pass], &baked.passes[pass].plan);
                    let own_draws = plan.own_draws as usize + usize::from(plan.screen.is_some());
                    let is_last_chance = running.peek().is_none() && self.pieces.len() == first_piece;
                    if !list.sorted.draws.is_empty() || own_draws > 0 || (has_duties && is_last_chance) {
                        self.add_list((first_list + pass, number), lists, own_draws, policy);
                    }
                }
                let pieces = &mut self.pieces[first_piece..];
                if segment.attachments().next().is_some()
                    || baked.passes[segment.passes.start].plan.outputs.contains(&crate::Output::Buffer)
                {
                    pieces.iter_mut().for_each(|piece| piece.timer = timers.next());
                }
                pieces.first_mut().into_iter().for_each(|piece| piece.opens = true);
                pieces.last_mut().into_iter().for_each(|piece| piece.closes = true);
            }
        }
    }

    fn add_list(&mut self, (index, segment): (usize, usize), lists: &[List], own_draws: usize, policy: Policy) {
        let (list, draws) = (&lists[index], &lists[index].sorted.draws);
        let multi_draws = if policy.multi_draw { list.runs.multi_draws } else { 0 };
        let cost = draws.len() - multi_draws + multi_draws / SUB_DRAWS_PER_COST + list.runs.count * RUN_COST;
        let own_draws = own_draws + list.runs.streamed_bytes / STREAMED_BYTES_PER_COST;
        // Each piece loads and stores its attachments, so only long lists are split.
        // Each would also need room for all that the list streams.
        let most = if list.runs.streamed_bytes > MOST_STREAMED_TWICE { 1 } else { policy.threads };
        let pieces = (cost / policy.cost_per_worker).min(most).min(draws.len()).max(1);

        let brings_instances = !draws.is_empty() && self.instances[list.source].is_none();
        if brings_instances {
            self.instances[list.source] = Some(self.reserve(size_of_val(&lists[list.source].sorted.instances[..])));
        }
        let instances = self.instances[list.source].clone().unwrap_or_default();
        for piece in 0..pieces {
            let part = draws.len() * piece / pieces..draws.len() * (piece + 1) / pieces;
            let most_bytes = list.runs.indirect_bytes.min(IndirectWriter::most_bytes_for(part.len(), list.runs.count));
            let indirect = self.reserve(if policy.multi_draw { most_bytes } else { 0 } + list.runs.streamed_bytes);
            let (instances, is_first) = (instances.clone(), piece == 0);
            self.pieces.push(Piece {
                list: index,
                draws: part,
                instances,
                brings_instances: brings_instances && is_first,
                indirect,
                is_first,
                segment,
                opens: false,
                closes: false,
                timer: None,
            });
            self.assign_last_piece(RENDER_PASS_COST + own_draws + cost / pieces, list.view, policy);
        }
    }

    fn reserve(&mut self, bytes: usize) -> Range<usize> {
        self.bytes += bytes;
        self.bytes - bytes..self.bytes
    }

    /// A piece gets a job of its own if both it and the job before it are worth a worker. So does
    /// the start of a view after a job that is, or many small views would all fall to one worker.
    fn assign_last_piece(&mut self, cost: usize, view: usize, policy: Policy) {
        let tiny = policy.cost_per_worker / 4;
        let stays = |job: &Job| job.cost < tiny || (cost < tiny && (job.last_view == view || job.cost < 2 * tiny));
        match self.jobs.last_mut() {
            Some(job) if policy.threads == 1 || stays(job) => {
                (job.pieces.end, job.cost, job.last_view) = (job.pieces.end + 1, job.cost + cost, view);
            }
            _ => self.jobs.push(Job { pieces: self.pieces.len() - 1..self.pieces.len(), cost, last_view: view }),
        }
    }
}
