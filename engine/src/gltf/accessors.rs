//! Numbers out of buffers: of any component type, interleaved, normalised or sparse.

use std::sync::Arc;

use json::accessor::{ComponentType, Type};
use json::validation::USize64;

use super::document::{Document, known, part};
use super::{Result, invalid, json, within};

pub(super) type Accessor = json::Index<json::Accessor>;

/// The most elements of an accessor that has no data in the file to show for them.
const MOST_UNBACKED: u64 = 1 << 24;

/// An accessor's components, and what would otherwise be checked for each entry that shares them.
pub(super) struct Floats {
    pub(super) values: Arc<[f32]>,
    pub(super) is_sorted: bool,
    finiteness: Result<()>,
}

impl Floats {
    fn new(values: Vec<f32>) -> Self {
        Self { is_sorted: values.is_sorted(), finiteness: check_finite(&values), values: values.into() }
    }
}

/// How elements lie in a buffer view.
#[derive(Clone, Copy)]
struct Layout {
    view: json::Index<json::buffer::View>,
    offset: Option<USize64>,
    count: u64,
    component: ComponentType,
    width: usize,
}

impl Document<'_> {
    /// How many elements an accessor claims, or none if reading it would refuse that claim at once.
    pub(super) fn possible_count(&self, accessor: &json::Accessor) -> u64 {
        let room = |view| self.get(view).map_or(0, |view: &json::buffer::View| view.byte_length.0);
        if accessor.count.0 <= accessor.buffer_view.map_or(MOST_UNBACKED, room) { accessor.count.0 } else { 0 }
    }

    /// The components of an accessor of one of these types, and how many each element has.
    pub(super) fn floats(&self, index: Accessor, types: &[Type]) -> Result<(&Floats, usize)> {
        let accessor = self.get(index)?;
        let read = || {
            let (width, component) = (width(accessor, types)?, known(accessor.component_type, "componentType")?.0);
            let (scale, least) = match component {
                _ if !accessor.normalized => (1.0, f64::NEG_INFINITY),
                ComponentType::F32 => (1.0, f64::NEG_INFINITY),
                ComponentType::I8 => (1.0 / f64::from(i8::MAX), -1.0),
                ComponentType::I16 => (1.0 / f64::from(i16::MAX), -1.0),
                unsigned => (1.0 / (256f64.powi(unsigned.size() as i32) - 1.0), 0.0),
            };
            let convert = |value: f64| if value * scale < least { least } else { value * scale } as f32;
            Ok((self.floats.get(index.value(), || self.decode(accessor, width, convert).map(Floats::new))?, width))
        };
        read().map_err(within("accessor", index.value()))
    }

    /// The same, if all are finite.
    pub(super) fn finite_floats(&self, index: Accessor, kind: Type) -> Result<&Floats> {
        let (floats, _) = self.floats(index, &[kind])?;
        floats.finiteness.clone().map(|()| floats).map_err(within("accessor", index.value()))
    }

    /// The same, as elements.
    pub(super) fn finite<const WIDTH: usize>(&self, index: Accessor, kind: Type) -> Result<&[[f32; WIDTH]]> {
        Ok(self.finite_floats(index, kind)?.values.as_chunks().0)
    }

    pub(super) fn indices(&self, index: Accessor) -> Result<Vec<u32>> {
        let accessor = self.get(index)?;
        let read = || {
            unsigned(known(accessor.component_type, "componentType")?.0)?;
            self.decode(accessor, width(accessor, &[Type::Scalar])?, |value| value as u32)
        };
        read().map_err(within("accessor", index.value()))
    }

    fn decode<T: Copy + Default>(
        &self,
        accessor: &json::Accessor,
        width: usize,
        convert: impl Fn(f64) -> T + Copy,
    ) -> Result<Vec<T>> {
        let (count, component) = (accessor.count.0, known(accessor.component_type, "componentType")?.0);
        let layout = |view, offset, count| Layout { view, offset, count, component, width };
        let mut values = match accessor.buffer_view {
            Some(view) => self.unpack(layout(view, accessor.byte_offset, count), convert)?,
            None if count > MOST_UNBACKED => {
                return Err(invalid!("it has no buffer view, and more than {MOST_UNBACKED} elements"));
            }
            None => vec![T::default(); count as usize * width],
        };
        if let Some(json::accessor::sparse::Sparse { count: USize64(changes), indices, values: changed, .. }) =
            &accessor.sparse
        {
            if *changes > count {
                return Err(invalid!("it has {changes} sparse values for {count} elements"));
            }
            let component = unsigned(known(indices.component_type, "sparse componentType")?.0)?;
            let places =
                Layout { component, width: 1, ..layout(indices.buffer_view, Some(indices.byte_offset), *changes) };
            let changed = self.unpack(layout(changed.buffer_view, Some(changed.byte_offset), *changes), convert)?;
            for (place, element) in self.unpack(places, |value| value as usize)?.into_iter().zip(changed.chunks(width))
            {
                let old = values
                    .chunks_mut(width)
                    .nth(place)
                    .ok_or_else(|| invalid!("sparse index {place} is past its {count} elements"))?;
                old.copy_from_slice(element);
            }
        }
        Ok(values)
    }

    fn unpack<T>(
        &self,
        Layout { view, offset, count, component, width }: Layout,
        convert: impl Fn(f64) -> T,
    ) -> Result<Vec<T>> {
        let ((bytes, stride), size) = (self.view(view)?, width * component.size());
        let stride = stride.unwrap_or(size);
        if stride < size {
            return Err(invalid!("its elements take {size} bytes, and the stride is {stride}"));
        }
        let length =
            count.checked_sub(1).map_or(0, |last| last.saturating_mul(stride as u64).saturating_add(size as u64));
        let bytes = part(bytes, offset, USize64(length))?;
        let mut values = Vec::with_capacity(count as usize * width);
        // Packed elements are one long run.
        let (run, stride) = if stride == size { (bytes.len(), bytes.len().max(1)) } else { (size, stride) };
        macro_rules! read {
            ($number:ty) => {
                for element in bytes.chunks(stride) {
                    values.extend(
                        element[..run].as_chunks().0.iter().map(|&it| convert(<$number>::from_le_bytes(it).into())),
                    );
                }
            };
        }
        match component {
            ComponentType::I8 => read!(i8),
            ComponentType::U8 => read!(u8),
            ComponentType::I16 => read!(i16),
            ComponentType::U16 => read!(u16),
            ComponentType::U32 => read!(u32),
            ComponentType::F32 => read!(f32),
        }
        Ok(values)
    }
}

fn width(accessor: &json::Accessor, wanted: &[Type]) -> Result<usize> {
    let found = known(accessor.type_, "type")?;
    if wanted.contains(&found) {
        Ok(found.multiplicity())
    } else {
        Err(invalid!("it holds {found:?} where {:?} is needed", wanted[0]))
    }
}

fn unsigned(component: ComponentType) -> Result<ComponentType> {
    match component {
        ComponentType::U8 | ComponentType::U16 | ComponentType::U32 => Ok(component),
        _ => Err(invalid!("indices must be unsigned integers, not {component:?}")),
    }
}

pub(super) fn check_finite(values: &[f32]) -> Result<()> {
    values.iter().find(|value| !value.is_finite()).map_or(Ok(()), |value| Err(invalid!("it holds {value}")))
}
