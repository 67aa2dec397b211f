//! Values of any type, by name.

use std::any::{Any, TypeId, type_name};
use std::sync::OnceLock;

use super::bake::Bound;
use super::settings::{Codec, Settings};
use super::{Edition, RenderTarget};
use crate::error::Nearest;
use crate::handle::unique_number;
use crate::{EnvironmentMap, PerView, RecipeError, Recovery};

/// What a recipe's passes read and write, by name and type.
///
/// Passes can bind a [`RenderTarget`], a `wgpu::TextureView`, an [`EnvironmentMap`], a
/// `wgpu::Buffer`, a [`PerView`] or a [`ShaderStruct`](crate::ShaderStruct), and look at any other value, such as
/// a [`Material`](crate::Material). Changing one of the first five makes the process bake again.
#[derive(Default)]
pub struct Resources {
    pub(crate) entries: Vec<Entry>,
    pub(super) edition: Edition,
}

pub(crate) struct Entry {
    pub(crate) name: String,
    pub(crate) value: Box<dyn Any + Send + Sync>,
    pub(crate) type_name: &'static str,
    pub(super) codec: Option<Codec>,
    /// When its value was last set.
    since: u64,
    /// What stands in for it on a new device. The recipes of views are shared, so nothing can be replaced.
    successor: OnceLock<Box<Entry>>,
}

impl Entry {
    fn latest(&self) -> &Self {
        self.successor.get().map_or(self, |successor| successor.latest())
    }

    fn recover(&self, recovery: &Recovery) -> Option<Self> {
        let value: Box<dyn Any + Send + Sync> = if let Some(buffer) = self.value.downcast_ref() {
            Box::new(recovery.buffer(buffer))
        } else if let Some(view) = self.value.downcast_ref() {
            Box::new(recovery.view(view))
        } else {
            let mut map = self.value.downcast_ref::<EnvironmentMap>()?.clone();
            map.recover(recovery);
            Box::new(map)
        };
        Some(Self { name: self.name.clone(), value, since: unique_number(), successor: OnceLock::new(), ..*self })
    }
}

impl Resources {
    /// Adds a resource. Baking refuses two of one name.
    pub fn add<T: Any + Send + Sync>(&mut self, name: impl Into<String>, value: T) {
        self.push(name.into(), value, None);
    }

    /// Adds a resource that is saved and loaded with the [settings](crate::Recipe::save_settings).
    pub fn add_settings<T: Settings>(&mut self, name: impl Into<String>, value: T) {
        self.push(name.into(), value, Some(Codec::of::<T>()));
    }

    /// A resource.
    pub fn get<T: Any>(&self, name: &str) -> Result<&T, RecipeError> {
        let entry = self.entries[self.index(name)?].latest();
        entry.value.downcast_ref().ok_or_else(|| RecipeError::WrongType {
            name: name.into(),
            found: entry.type_name,
            wanted: type_name::<T>(),
        })
    }

    /// A resource, to change. The next frame uses the new value.
    pub fn get_mut<T: Any>(&mut self, name: &str) -> Result<&mut T, RecipeError> {
        self.get::<T>(name)?;
        let baked_in = [
            TypeId::of::<RenderTarget>(),
            TypeId::of::<wgpu::TextureView>(),
            TypeId::of::<EnvironmentMap>(),
            TypeId::of::<wgpu::Buffer>(),
            TypeId::of::<PerView>(),
        ];
        if baked_in.contains(&TypeId::of::<T>()) {
            self.edition = Edition::default();
        }
        let index = self.index(name)?;
        let entry = &mut self.entries[index];
        while let Some(successor) = entry.successor.take() {
            *entry = *successor;
        }
        entry.since = unique_number();
        Ok(entry.value.downcast_mut().expect("the type was checked"))
    }

    /// Takes a resource out: of two with one name, the later.
    pub fn remove(&mut self, name: &str) -> Result<(), RecipeError> {
        self.entries.remove(self.index(name)?);
        self.edition = Edition::default();
        Ok(())
    }

    /// The names of all resources.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.entries.iter().map(|entry| &*entry.name)
    }

    /// Gives what is from before `recovery` its successor.
    pub(crate) fn recover(&self, recovery: &Recovery) {
        for entry in self.entries.iter().map(Entry::latest).filter(|entry| entry.since < recovery.number) {
            entry.recover(recovery).into_iter().for_each(|successor| _ = entry.successor.set(successor.into()));
        }
    }

    pub(crate) fn bound<T: Any>(&self, bound: Bound) -> Option<&T> {
        let Bound::Resource(index) = bound else { return None };
        self.entries[index].latest().value.downcast_ref()
    }

    pub(crate) fn index(&self, name: &str) -> Result<usize, RecipeError> {
        let unknown = || RecipeError::UnknownResource { name: name.into(), nearest: Nearest::to(name, self.names()) };
        self.entries.iter().rposition(|entry| entry.name == name).ok_or_else(unknown)
    }

    fn push<T: Any + Send + Sync>(&mut self, name: String, value: T, codec: Option<Codec>) {
        self.edition = Edition::default();
        let (since, successor) = (unique_number(), OnceLock::new());
        self.entries.push(Entry { name, value: Box::new(value), type_name: type_name::<T>(), codec, since, successor });
    }
}
