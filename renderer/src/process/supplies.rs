//! Has passes fill their per-view outputs, and gets those onto the device.

use rayon::prelude::*;

use super::views::{Culled, FrameView, Setting, Views};
use crate::gpu::{self, Staging};
use crate::recipe::bake::{Baked, Bound};
use crate::view::Standing;
use crate::{FrameError, PerView, Resources, Sight, Supplied, Supply, Verdicts};

/// The lights that are worth waking another thread for.
const LIGHTS_PER_TASK: usize = 2048;
const LEAST_BUFFER_BYTES: u64 = 1024;

#[derive(PartialEq)]
enum OnDevice {
    Buffer(wgpu::Buffer),
    Texture(wgpu::TextureView),
}

/// One view's values of [`Baked::supplies`].
#[derive(Default)]
pub(super) struct Supplies {
    filled: Vec<Supplied>,
    on_device: Vec<Option<OnDevice>>,
    /// Counts the changes that outdate bind groups.
    pub(super) edition: u64,
}

impl Views {
    pub(super) fn fill_supplies(&mut self, setting: Setting<'_>, frame: u64) {
        let lights: usize = self.order.iter().map(|&view| self.culled[view].lights.len()).sum();
        let most = self.order.iter().map(|&view| self.culled[view].lights.len()).max().unwrap_or(0);
        let views = self.all.par_iter_mut().zip(&self.culled);
        let views = views.with_min_len(if lights - most < LIGHTS_PER_TASK { usize::MAX } else { 1 });
        views.for_each(|(view, culled)| fill(view, culled, &self.standing, setting, frame));
    }
}

fn fill(view: &mut FrameView, culled: &Culled, standing: &Standing, setting: Setting<'_>, frame: u64) {
    let FrameView { view, lens, baked, state: Some(state), .. } = view else { return };
    state.supplies.filled.resize_with(baked.supplies.len(), Supplied::default);
    state.supplies.filled.iter_mut().for_each(|supplied| supplied.words.clear());
    let (mut rest, resources) = (&mut state.supplies.filled[..], &setting.recipe_of(view).resources);
    for pass in baked.passes.iter().filter(|pass| !pass.supplies().is_empty()) {
        let _span = tracing::info_span!("supply", pass = &*pass.name).entered();
        let (scene, lights, inputs) = (setting.scene, &culled.lights[..], &pass.inputs[..]);
        let mut supply = Supply {
            sight: Sight { scene, view, frame, lens, queues: culled.queues(), lights, resources, inputs },
            own: &mut state.memory,
            outputs: rest.split_off_mut(..pass.supplies().len()).expect("the bake listed them"),
            verdicts: Verdicts(standing),
        };
        pass.call(|visitor| visitor.supply(&mut supply));
    }
}

impl Supplies {
    pub(super) fn upload(
        &mut self,
        (baked, resources): (&Baked, &Resources),
        device: &wgpu::Device,
        staging: &mut Staging,
        encoder: &mut wgpu::CommandEncoder,
    ) -> Result<(), FrameError> {
        self.on_device.resize_with(self.filled.len(), || None);
        for ((supplied, place), &bound) in self.filled.iter_mut().zip(&mut self.on_device).zip(&baked.supplies) {
            let Bound::Resource(index) = bound else { continue };
            let name = &resources.entries[index].name;
            let refusal = |cause: String| FrameError::Resource { name: name.clone(), cause };
            let bytes: &[u8] = bytemuck::cast_slice(&supplied.words);
            let new = match (resources.bound(bound), &*place) {
                (Some(PerView::Buffer), Some(OnDevice::Buffer(old))) if old.size() >= bytes.len() as u64 => None,
                (Some(PerView::Buffer), _) => Some(OnDevice::Buffer(buffer_for(device, name, bytes).map_err(refusal)?)),
                _ => {
                    let texture = supplied.texture.take().ok_or_else(|| refusal("its pass gave no texture".into()))?;
                    Some(OnDevice::Texture(texture))
                }
            };
            if new.is_some() && new != *place {
                (*place, self.edition) = (new, self.edition + 1);
            }
            if let Some(OnDevice::Buffer(buffer)) = place {
                staging.send(encoder, bytes, buffer, 0);
            }
        }
        Ok(())
    }

    pub(super) fn binding(&self, baked: &Baked, bound: Bound) -> Option<wgpu::BindingResource<'_>> {
        Some(match self.on_device.get(baked.supplies.iter().rposition(|&it| it == bound)?)?.as_ref()? {
            OnDevice::Buffer(buffer) => buffer.as_entire_binding(),
            OnDevice::Texture(view) => wgpu::BindingResource::TextureView(view),
        })
    }
}

fn buffer_for(device: &wgpu::Device, name: &str, bytes: &[u8]) -> Result<wgpu::Buffer, String> {
    let (bytes, limits) = (bytes.len() as u64, device.limits());
    let limit = limits.max_storage_buffer_binding_size.min(limits.max_buffer_size) & !3;
    if bytes > limit {
        return Err(format!("it has {bytes} bytes, and the device allows {limit}"));
    }
    let size = bytes.next_power_of_two().max(LEAST_BUFFER_BYTES).min(limit);
    Ok(gpu::buffer(device, name, size, wgpu::BufferUsages::STORAGE))
}
