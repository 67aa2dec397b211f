//! A custom material's buffers and globals, as bind group 3.

use parking_lot::Mutex;

use super::{AnyGlobals, NamedBuffer};
use crate::shader::{Binding, BindingKind, Bindings};
use crate::{EffectBindings, Recovery, gpu};

pub(super) struct OwnBindings {
    pub(super) declared: Bindings,
    globals: Option<AnyGlobals>,
    bound: Mutex<Bound>,
}

struct Bound {
    device: wgpu::Device,
    /// The game's.
    buffers: Vec<wgpu::Buffer>,
    bindings: EffectBindings,
}

impl Bound {
    fn new(
        device: &wgpu::Device,
        declared: &Bindings,
        buffers: Vec<wgpu::Buffer>,
        globals: Option<&AnyGlobals>,
    ) -> Self {
        let (layout, globals) =
            (gpu::layouts::layout(device, "own", declared.types()), globals.map(|it| it.buffer_on(device)));
        let group = gpu::bind_group(
            device,
            "own",
            &layout,
            buffers.iter().chain(&globals).map(wgpu::Buffer::as_entire_binding),
        );
        // Whether the buffers fit beside the tables shows only in the whole layout.
        let bind_group_layouts = &[None, Some(&gpu::layouts::tables(device)), None, Some(&layout)];
        _ = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor { bind_group_layouts, ..Default::default() });
        Self { device: device.clone(), buffers, bindings: EffectBindings { layout, group } }
    }
}

impl OwnBindings {
    /// `None` if there is nothing to bind. The error is wgpu's.
    pub(super) fn new(
        buffers: Option<(&wgpu::Device, &[NamedBuffer<'_>])>,
        globals: Option<&AnyGlobals>,
    ) -> Result<Option<Self>, String> {
        let (device, buffers) = match (buffers, globals) {
            (Some((device, buffers @ [_, ..])), _) => (&device.clone(), buffers),
            (_, Some(globals)) => (&globals.device(), &[][..]),
            (_, None) => return Ok(None),
        };
        let storage = buffers.iter().map(|&(name, wgsl_type, _)| (name, BindingKind::Buffer(wgsl_type)));
        let all = storage.chain(globals.map(|globals| ("globals", BindingKind::Constants(globals.fields))));
        let declared = Bindings(all.map(|(name, kind)| Binding { name, kind, is_for_vertices: true }).collect());

        let buffers = buffers.iter().map(|&(.., buffer)| buffer.clone()).collect();
        let bound = gpu::checked(device, || Bound::new(device, &declared, buffers, globals))?;
        Ok(Some(Self { declared, globals: globals.cloned(), bound: Mutex::new(bound) }))
    }

    pub(super) fn get(&self) -> EffectBindings {
        self.bound.lock().bindings.clone()
    }

    pub(super) fn recover(&self, recovery: &Recovery) {
        let bound = &mut *self.bound.lock();
        if bound.device != *recovery.device() {
            let buffers = bound.buffers.iter().map(|buffer| recovery.buffer(buffer)).collect();
            *bound = Bound::new(recovery.device(), &self.declared, buffers, self.globals.as_ref());
        }
    }
}
