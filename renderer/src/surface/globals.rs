//! Values that many materials share.

use std::marker::PhantomData;
use std::ops::Deref;
use std::sync::Arc;

use parking_lot::Mutex;

use crate::{Field, SceneError, ShaderStruct, gpu};

/// Values that a game sets for each frame, and any number of kinds of material read.
pub struct Globals<G> {
    any: AnyGlobals,
    values: PhantomData<fn(G)>,
}

/// [`Globals`] of any type. A reference to those serves as one to this.
#[derive(Clone)]
pub struct AnyGlobals {
    pub(super) fields: &'static [Field],
    state: Arc<Mutex<State>>,
}

struct State {
    bytes: Vec<u8>,
    /// Where new values wait until they are known to be good.
    spare: Vec<u8>,
    buffer: wgpu::Buffer,
    /// A device cannot give its queue once all have let go of that.
    _queue: wgpu::Queue,
    device: wgpu::Device,
}

impl State {
    fn new(device: &wgpu::Device, bytes: Vec<u8>) -> Self {
        let buffer = gpu::buffer(device, "globals", bytes.len() as u64, wgpu::BufferUsages::UNIFORM);
        let state = Self { bytes, spare: Vec::new(), buffer, _queue: device.queue(), device: device.clone() };
        state.send();
        state
    }

    fn send(&self) {
        gpu::write_buffer(&self.device, &self.buffer, &self.bytes);
    }
}

impl<G: ShaderStruct> Globals<G> {
    /// Globals that are all zero.
    pub fn new(device: &wgpu::Device) -> Self {
        let state = Arc::new(Mutex::new(State::new(device, vec![0; Field::total_bytes(G::FIELDS)])));
        Self { any: AnyGlobals { fields: G::FIELDS, state }, values: PhantomData }
    }

    /// Sets them for all that is submitted from now on.
    pub fn set(&self, values: &G) -> Result<(), SceneError> {
        let state = &mut *self.any.state.lock();
        state.spare.resize(state.bytes.len(), 0);
        if !values.write(&mut state.spare) {
            return Err(SceneError::OutOfRange("globals"));
        }
        std::mem::swap(&mut state.bytes, &mut state.spare);
        state.send();
        Ok(())
    }
}

impl<G> Deref for Globals<G> {
    type Target = AnyGlobals;

    fn deref(&self) -> &AnyGlobals {
        &self.any
    }
}

impl AnyGlobals {
    pub(super) fn device(&self) -> wgpu::Device {
        self.state.lock().device.clone()
    }

    /// They move there if they are on another device.
    pub(super) fn buffer_on(&self, device: &wgpu::Device) -> wgpu::Buffer {
        let state = &mut *self.state.lock();
        if state.device != *device {
            *state = State::new(device, std::mem::take(&mut state.bytes));
        }
        state.buffer.clone()
    }
}
