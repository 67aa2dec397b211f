//! Surfaces that mirror the scene, and not just the sky.

mod mirror;
mod pictures;
mod probe;

use std::sync::Arc;

pub use mirror::Mirror;
pub use pictures::Mirrors;
pub use probe::{Probe, ProbeDescriptor, ProbeRefresh};

use crate::{
    Asked, Effect, EffectBindings, MetaEffect, PipelineSpec, Purpose, RenderingStep, Requester, Variant, ViewRequests,
};

/// An effect whose colour shader has one more flag. The G-buffer has no room for what it mirrors,
/// so a deferred recipe draws it forward.
struct Reflecting {
    inner: Arc<dyn Effect>,
    flag: &'static str,
    needs_textures: bool,
}

impl Reflecting {
    fn all(effects: &MetaEffect, flag: &'static str, needs_textures: bool) -> MetaEffect {
        let wrap = |inner: &Arc<dyn Effect>| Arc::new(Self { inner: inner.clone(), flag, needs_textures }) as _;
        effects.effects().iter().map(wrap).collect()
    }
}

impl Effect for Reflecting {
    fn name(&self) -> &str {
        self.inner.name()
    }

    fn step(&self) -> RenderingStep {
        self.inner.step()
    }

    fn pipeline(&self, variant: &Variant) -> Option<PipelineSpec> {
        let mut spec = self.inner.pipeline(variant).filter(|_| variant.purpose != Purpose::GBUFFER)?;
        if variant.purpose == Purpose::COLOR {
            spec.features.push(self.flag);
            spec.material_textures |= self.needs_textures;
        }
        Some(spec)
    }

    fn bindings(&self) -> Option<EffectBindings> {
        self.inner.bindings()
    }

    fn recover(&self, recovery: &crate::Recovery) {
        self.inner.recover(recovery);
    }

    fn shows_through(&self) -> bool {
        self.inner.shows_through()
    }

    fn bounds_margin(&self) -> f32 {
        self.inner.bounds_margin()
    }

    fn changes_with_time(&self, purpose: Purpose) -> bool {
        purpose == Purpose::COLOR || self.inner.changes_with_time(purpose)
    }

    fn requests_views(&self) -> Asked {
        self.inner.requests_views()
    }

    fn request_views(&self, requester: &Requester, requests: &mut ViewRequests<'_>) {
        self.inner.request_views(requester, requests);
    }
}
