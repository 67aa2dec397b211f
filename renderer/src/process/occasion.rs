//! What a pass asks effects for, in one kind of view.

use std::sync::Arc;

use super::compiler::{PipelineKey, Subject};
use crate::batch::Batch;
use crate::handle::SceneId;
use crate::recipe::bake::{BakedPass, Selection, Setup};
use crate::{PipelineSpec, Purpose, Scene, ScreenDraw, Variant, VertexLayout, View};

/// Views that agree on all of it share a key table.
#[derive(Clone, PartialEq, Eq)]
pub(super) struct Occasion {
    pub(super) scene: SceneId,
    /// If the pass draws on the screen.
    pub(super) screen_format: Option<wgpu::TextureFormat>,
    pub(super) view_is_mirrored: bool,
    pub(super) setup: Arc<Setup>,
}

impl Occasion {
    pub(super) fn new(scene: &Scene, pass: &BakedPass, view: &View, view_is_mirrored: bool) -> Self {
        let screen_format = pass.setup.colors.contains(&None).then_some(view.target.format());
        Self { scene: scene.id, screen_format, view_is_mirrored, setup: pass.setup.clone() }
    }

    pub(super) fn screen_pipeline(&self, draw: &ScreenDraw) -> PipelineKey {
        let mut spec = PipelineSpec {
            fragment: Some(draw.fragment),
            blend: draw.blend,
            cull: None,
            ..PipelineSpec::new(draw.shader.clone())
        };
        spec.depth.write = self.setup.colors.is_empty();
        if spec.depth.write {
            spec.depth.compare = wgpu::CompareFunction::Always;
        }
        self.pipeline(
            spec,
            self.variant(Purpose::COLOR, self.view_is_mirrored, VertexLayout::default()),
            Subject::Screen,
        )
    }

    fn variant(&self, purpose: Purpose, mirrored: bool, vertices: VertexLayout) -> Variant {
        Variant {
            purpose,
            color_formats: self.setup.colors.iter().filter_map(|format| format.or(self.screen_format)).collect(),
            encodes_srgb: self.screen_format.is_some_and(crate::color::needs_srgb_encoding),
            depth_format: self.setup.depth,
            samples: self.setup.samples,
            front_face: if mirrored == self.view_is_mirrored { wgpu::FrontFace::Ccw } else { wgpu::FrontFace::Cw },
            vertices,
        }
    }

    pub(super) fn pipeline(&self, mut spec: PipelineSpec, variant: Variant, subject: Subject) -> PipelineKey {
        if !self.setup.writes_depth {
            (spec.depth.write, spec.depth.stencil.write_mask) = (false, 0);
        }
        PipelineKey { spec, variant, subject, inputs: self.setup.inputs.clone() }
    }

    /// What the pass draws a batch with, if it does.
    pub(super) fn spec(
        &self,
        batch: &Batch,
        mirrored: bool,
        vertices: VertexLayout,
    ) -> Option<(PipelineSpec, Variant)> {
        let Selection { purpose, or_else, depth_bias, unless, priorities, .. } =
            self.setup.visit.as_ref().filter(|visit| visit.step == batch.step)?;
        let mut variant = self.variant(*purpose, mirrored, vertices);
        if unless.is_some_and(|purpose| batch.effect.pipeline(&Variant { purpose, ..variant.clone() }).is_some()) {
            return None;
        }
        let spec = batch.effect.pipeline(&variant).or_else(|| {
            variant.purpose = (*or_else)?;
            batch.effect.pipeline(&variant)
        });
        let mut spec = spec.filter(|spec| priorities.contains(&spec.priority))?;
        if variant.vertices.topology.is_triangles() {
            spec.depth.bias.constant = spec.depth.bias.constant.saturating_add(depth_bias.constant);
            spec.depth.bias.slope_scale += depth_bias.slope_scale;
        }
        Some((spec, variant))
    }
}
