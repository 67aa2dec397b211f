//! Numbers pipelines when passes first hear of them, compiles them when they are wanted, and again
//! when their files are saved.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread::JoinHandle;
use std::time::{Duration, Instant, SystemTime};

use crossbeam::channel::{Receiver, Sender};
use indexmap::IndexMap;
use rayon::prelude::*;

use super::compiler::{Compiler, LinkedShader, PipelineKey, Subject};
use crate::recipe::Edition;
use crate::{ShaderError, shader};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct PipelineId(u32);

enum Status {
    Numbered,
    InBackground,
    Done(Compiled),
}

type Compiled = Result<wgpu::RenderPipeline, ShaderError>;
/// With the edits that it was compiled from.
type Delivery = (PipelineId, Compiled, Arc<shader::Edits>);

/// A thread that is waited for, or it could be in the driver while the program exits.
struct Joined(Option<JoinHandle<()>>);

impl Joined {
    fn is_running(&self) -> bool {
        self.0.as_ref().is_some_and(|thread| !thread.is_finished())
    }
}

impl Drop for Joined {
    fn drop(&mut self) {
        _ = self.0.take().map(JoinHandle::join);
    }
}

pub(super) struct Pipelines {
    known: IndexMap<PipelineKey, Status, foldhash::fast::RandomState>,
    wanted: Vec<PipelineId>,
    compiler: Compiler,
    deliveries: (Sender<Delivery>, Receiver<Delivery>),
    /// After the deliveries, so that each stops at its next pipeline when this is dropped.
    threads: Vec<Joined>,
    /// Each shader file, with its time and length when it was last read.
    files: Vec<(PathBuf, Option<(SystemTime, u64)>)>,
    /// Their text then, good or not.
    saved: shader::Edits,
    last_look: Option<Instant>,
    /// Changes when a saved file changes a pipeline.
    pub(super) edition: Option<Edition>,
}

impl Pipelines {
    pub(super) fn new(device: &wgpu::Device) -> Self {
        let (known, wanted, files, saved, last_look) = Default::default();
        Self {
            known,
            wanted,
            compiler: Compiler::new(device),
            deliveries: crossbeam::channel::unbounded(),
            threads: Vec::new(),
            files,
            saved,
            last_look,
            edition: None,
        }
    }

    /// Goes on from the last good versions of the shader files.
    pub(super) fn inherit_files(&mut self, old: Self) {
        (self.files, self.saved, self.compiler.edits) = (old.files, old.saved, old.compiler.edits);
    }

    pub(super) fn number(&mut self, key: PipelineKey) -> PipelineId {
        for path in key.shaders().filter_map(shader::Shader::path) {
            if !self.files.iter().any(|(known, _)| known == path) {
                self.files.push((path.into(), None));
            }
        }
        let entry = self.known.entry(key);
        let id = PipelineId(entry.index() as u32);
        entry.or_insert(Status::Numbered);
        id
    }

    pub(super) fn linked(&self) -> impl Iterator<Item = LinkedShader> {
        let compiled = self.known.iter().filter(|(_, status)| matches!(status, Status::Done(Ok(_))));
        compiled.filter_map(|(key, _)| self.compiler.link(key).ok())
    }

    pub(super) fn key(&self, id: PipelineId) -> &PipelineKey {
        self.known.get_index(id.0 as usize).expect("pipelines are never forgotten").0
    }

    #[inline]
    pub(super) fn get(&self, id: PipelineId) -> Option<&wgpu::RenderPipeline> {
        match &self.known[id.0 as usize] {
            Status::Done(Ok(pipeline)) => Some(pipeline),
            _ => None,
        }
    }

    /// Whether it has been compiled, or has failed.
    pub(super) fn is_settled(&self, id: PipelineId) -> bool {
        matches!(self.known[id.0 as usize], Status::Done(_))
    }

    /// Takes up what has been compiled in the background.
    pub(super) fn take_deliveries(&mut self) {
        for (id, compiled, edits) in self.deliveries.1.try_iter() {
            let status = &mut self.known[id.0 as usize];
            if matches!(status, Status::InBackground) {
                *status =
                    if Arc::ptr_eq(&edits, &self.compiler.edits) { Status::Done(compiled) } else { Status::Numbered };
            }
        }
    }

    /// Notes that this frame draws with `id`.
    #[inline]
    pub(super) fn want(&mut self, id: PipelineId) {
        if self.get(id).is_none() && !self.wanted.contains(&id) {
            self.wanted.push(id);
        }
    }

    /// Compiles what is wanted, in parallel, and returns how many pipelines that took. With
    /// `may_skip`, those for objects are compiled in the background instead. A pipeline that has
    /// failed is not tried again until its file is saved, but fails each frame that wants it.
    pub(super) fn compile_wanted(
        &mut self,
        may_skip: bool,
        progress: &(dyn Fn(usize, usize) + Sync),
    ) -> Result<usize, ShaderError> {
        self.take_deliveries();
        if self.wanted.is_empty() {
            return Ok(0);
        }
        let missing = self.wanted.iter().filter(|id| !self.is_settled(**id));
        let (later, now): (Vec<_>, Vec<_>) =
            missing.partition(|&&id| may_skip && self.key(id).subject != Subject::Screen);
        self.start_in_background(later);
        for (&id, compiled) in now.iter().zip(self.compile_all(&self.compiler, &now, progress)) {
            self.known[id.0 as usize] = Status::Done(compiled);
        }
        self.wanted.drain(..).try_fold(now.len(), |compiled, id| match &self.known[id.0 as usize] {
            Status::Done(Err(error)) => Err(error.clone()),
            _ => Ok(compiled),
        })
    }

    fn compile_all(
        &self,
        compiler: &Compiler,
        ids: &[PipelineId],
        progress: &(dyn Fn(usize, usize) + Sync),
    ) -> Vec<Compiled> {
        let done = AtomicUsize::new(0);
        let compile = |&id| {
            let compiled = compiler.compile(self.key(id));
            progress(done.fetch_add(1, Ordering::Relaxed) + 1, ids.len());
            compiled
        };
        ids.par_iter().with_max_len(1).map(compile).collect()
    }

    /// On a thread of its own, because a frame waits for whatever the pool's workers are doing.
    pub(super) fn start_in_background(&mut self, mut ids: Vec<PipelineId>) {
        ids.retain(|id| {
            matches!(std::mem::replace(&mut self.known[id.0 as usize], Status::InBackground), Status::Numbered)
        });
        if !ids.is_empty() {
            let keys: Vec<_> = ids.into_iter().map(|id| (id, self.key(id).clone())).collect();
            let (compiler, deliveries) = (self.compiler.clone(), self.deliveries.0.clone());
            let deliver = move |(id, key)| deliveries.send((id, compiler.compile(&key), compiler.edits.clone())).ok();
            self.threads.retain(Joined::is_running);
            self.threads.push(Joined(Some(std::thread::spawn(move || _ = keys.into_iter().try_for_each(deliver)))));
        }
    }

    /// Takes up the files that have been saved, if `interval` has passed since the last look. They
    /// are tried together, since they may depend on each other. If that breaks a pipeline, it is
    /// reported once, and the last good versions stay.
    pub(super) fn reload(
        &mut self,
        interval: Duration,
        is_used: impl Fn(PipelineId) -> bool,
    ) -> Result<(), ShaderError> {
        if self.files.is_empty() || self.last_look.is_some_and(|last| last.elapsed() < interval) {
            return Ok(());
        }
        self.last_look = Some(Instant::now());
        let mut is_any_saved = false;
        for (path, last_stamp) in &mut self.files {
            // Editors remove a file for a moment as they save it.
            let Ok(stamp) = std::fs::metadata(&path).and_then(|file| Ok((file.modified()?, file.len()))) else {
                continue;
            };
            if last_stamp.replace(stamp) != Some(stamp) {
                self.saved.insert(path.clone(), shader::read(path)?);
                is_any_saved = true;
            }
        }
        if is_any_saved { self.recompile(is_used) } else { Ok(()) }
    }

    fn recompile(&mut self, is_used: impl Fn(PipelineId) -> bool) -> Result<(), ShaderError> {
        let is_outdated = |shader: &shader::Shader| shader.text(&self.compiler.edits) != shader.text(&self.saved);
        let outdated =
            (0..self.known.len() as u32).map(PipelineId).filter(|&id| self.key(id).shaders().any(is_outdated));
        // Pipelines of passes that are gone must not veto an edit, unless there are no others to ask.
        let (used, unused): (Vec<_>, Vec<_>) = outdated.partition(|&id| is_used(id));
        let (tried, untried) = if used.is_empty() { (unused, used) } else { (used, unused) };
        let mut compiler = self.compiler.clone();
        compiler.edits = Arc::new(self.saved.clone());

        let results = self.compile_all(&compiler, &tried, &|_, _| ());
        for (id, compiled) in tried.iter().zip(&results) {
            if let (Err(error), false) = (compiled, matches!(self.known[id.0 as usize], Status::Done(Err(_)))) {
                return Err(error.clone());
            }
        }
        if !tried.is_empty() {
            self.edition = Some(Edition::default());
        }
        tried.into_iter().zip(results).for_each(|(id, compiled)| self.known[id.0 as usize] = Status::Done(compiled));
        untried.into_iter().for_each(|id| self.known[id.0 as usize] = Status::Numbered);
        self.compiler = compiler;
        Ok(())
    }
}
