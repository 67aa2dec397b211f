//! A table that lives on both the CPU and the device. Only its changed rows travel.

use std::ops::Range;

use bytemuck::Pod;
use prefetch_index::prefetch_index;
use renderq_culling::{IdGroup, IdSet, LOOK_AHEAD};
use wgpu::WriteOnly;

use super::receipt::{Fate, Receipt};
use super::scatter::{Parcel, Scatter};
use super::staging::{Staging, write_in_parallel};
use crate::arena::grown_to;

/// The scattered rows that are worth a task of their own.
const SCATTERED_PER_TASK: usize = 4096;

/// One frame's upload, as it is being recorded.
pub(crate) struct Upload<'a> {
    pub(crate) device: &'a wgpu::Device,
    pub(crate) encoder: &'a mut wgpu::CommandEncoder,
    pub(crate) staging: &'a mut Staging,
    pub(crate) scatter: &'a Scatter,
    pub(crate) receipt: Receipt,
    /// The size of the rows so far.
    pub(crate) bytes: usize,
    /// That of the meshes and textures.
    pub(crate) asset_bytes: usize,
    /// Whether a column has moved to a new buffer.
    pub(crate) reallocated: bool,
}

pub(crate) struct Column<T> {
    /// Whoever writes to them directly must add them to `dirty`.
    pub(crate) rows: Vec<T>,
    pub(crate) dirty: IdSet,
    pub(crate) buffer: wgpu::Buffer,
    label: &'static str,
    blank: T,
    most_bytes: u64,
    parcel: Option<Parcel>,
    /// The dirty rows, as they travel: whole groups by a copy for each run of neighbours, the others in a parcel.
    runs: Vec<Range<usize>>,
    scattered: Vec<u32>,
    /// The rows of the uploads in `unconfirmed`, end to end.
    sent: Vec<IdGroup>,
    unconfirmed: Vec<(Receipt, usize)>,
}

impl<T: Pod + Sync> Column<T> {
    /// The most rows that `device` can bind.
    pub(crate) fn capacity(device: &wgpu::Device) -> u32 {
        let limits = device.limits();
        let bytes = limits.max_storage_buffer_binding_size.min(limits.max_buffer_size).min(u32::MAX.into());
        bytes as u32 / size_of::<T>() as u32
    }

    /// A column in which every row is `blank` until it is set.
    pub(crate) fn new(device: &wgpu::Device, label: &'static str, blank: T) -> Self {
        Self {
            rows: Vec::new(),
            label,
            blank,
            most_bytes: u64::from(Self::capacity(device)) * size_of::<T>() as u64,
            buffer: filled_buffer(device, label, &[], blank, 1),
            parcel: None,
            dirty: IdSet::default(),
            runs: Vec::new(),
            scattered: Vec::new(),
            sent: Vec::new(),
            unconfirmed: Vec::with_capacity(8),
        }
    }

    /// Moves to a new device, which the next upload fills.
    pub(crate) fn recover(&mut self, device: &wgpu::Device) {
        let rows = std::mem::take(&mut self.rows);
        *self = Self { rows, ..Self::new(device, self.label, self.blank) };
        self.dirty.extend(0..self.rows.len() as u32);
    }

    #[inline]
    pub(crate) fn get(&self, row: u32) -> T {
        self.rows.get(row as usize).copied().unwrap_or(self.blank)
    }

    #[inline]
    pub(crate) fn set(&mut self, row: u32, value: T) {
        *grown_to(&mut self.rows, row, || self.blank) = value;
        self.dirty.insert(row);
    }

    /// Sets a row only if it differs, so that a column of blanks takes no memory.
    #[inline]
    pub(crate) fn update(&mut self, row: u32, value: T) {
        if bytemuck::bytes_of(&self.get(row)) != bytemuck::bytes_of(&value) {
            self.set(row, value);
        }
    }

    pub(crate) fn upload(&mut self, upload: &mut Upload<'_>) {
        self.resend_lost_rows();
        if size_of_val(&self.rows[..]) as u64 > self.buffer.size() {
            return self.reallocate(upload);
        }
        if self.dirty.is_empty() {
            return;
        }
        let first = self.sent.len();
        self.dirty.groups().for_each(|group| self.sent.push(group));
        self.dirty.clear();
        self.unconfirmed.push((upload.receipt.clone(), self.sent.len() - first));

        self.list_rows(first, IdGroup::is_full);
        if Parcel::bytes(self.scattered.len(), size_of::<T>()) as u64 > self.most_bytes {
            self.list_rows(first, |_| true);
        }
        self.copy_runs(upload);
        self.scatter(upload);
    }

    /// Fills `runs` and `scattered` from the groups that are sent from `first` on.
    fn list_rows(&mut self, first: usize, goes_whole: impl Fn(IdGroup) -> bool) {
        self.runs.clear();
        self.scattered.clear();
        for &group in &self.sent[first..] {
            let span = group.span().start as usize..self.rows.len().min(group.span().end as usize);
            match self.runs.last_mut() {
                _ if !goes_whole(group) => group.ids().for_each(|row| self.scattered.push(row)),
                Some(run) if run.end == span.start => run.end = span.end,
                _ => self.runs.push(span),
            }
        }
    }

    fn resend_lost_rows(&mut self) {
        let mut start = 0;
        self.unconfirmed.retain(|(receipt, groups)| {
            let fate = receipt.fate();
            match fate {
                Fate::Pending => start += groups,
                Fate::Arrived => drop(self.sent.drain(start..start + groups)),
                Fate::Lost => self.sent.drain(start..start + groups).for_each(|group| self.dirty.insert_group(group)),
            }
            fate == Fate::Pending
        });
    }

    fn reallocate(&mut self, upload: &mut Upload<'_>) {
        let rows = &self.rows[..];
        // A world that has just been loaded gets a little room too, or the next insertion would copy it all.
        let roomier = (self.buffer.size() * 3 / 2).max(size_of_val(rows) as u64 * 33 / 32);
        let roomier = roomier.min(self.most_bytes) as usize / size_of::<T>();
        self.buffer = filled_buffer(upload.device, self.label, rows, self.blank, roomier.max(rows.len()));
        self.parcel = None;
        self.dirty.clear();
        upload.bytes += size_of_val(rows);
        upload.reallocated = true;
    }

    fn copy_runs(&self, upload: &mut Upload<'_>) {
        let bytes = self.runs.iter().map(Range::len).sum::<usize>() * size_of::<T>();
        if bytes == 0 {
            return;
        }
        let (mut staged, mut written) = (upload.staging.allocate(bytes as u64, self.most_bytes), 0);
        for run in &self.runs {
            let place = written..written + run.len() * size_of::<T>();
            staged.copy(upload.encoder, place.clone(), &self.buffer, (run.start * size_of::<T>()) as u64);
            written = place.end;
            super::copy_in_parallel(&self.rows[run.clone()], staged.bytes(place));
        }
        upload.bytes += bytes;
    }

    fn scatter(&mut self, upload: &mut Upload<'_>) {
        let (rows, count) = (&self.rows[..], self.scattered.len());
        if count == 0 {
            return;
        }
        let (bytes, words_per_row) = (Parcel::bytes(count, size_of::<T>()), (size_of::<T>() / size_of::<u32>()) as u32);
        let mut staged = upload.staging.allocate(bytes as u64, self.most_bytes);
        let (mut header, entries) = staged.bytes(0..bytes).split_at(Parcel::bytes(0, 0));
        header.copy_from_slice(bytemuck::bytes_of(&[words_per_row, count as u32]));
        write_in_parallel(&self.scattered, entries, SCATTERED_PER_TASK, &|numbers, mut rest: WriteOnly<'_, [u8]>| {
            let mut write =
                |data: &[u8]| rest.split_off(..data.len()).expect("the parcel was measured").copy_from_slice(data);
            for (index, number) in numbers.iter().enumerate() {
                numbers.get(index + LOOK_AHEAD).into_iter().for_each(|&later| prefetch_row(rows, later));
                write(bytemuck::bytes_of(number));
                write(bytemuck::bytes_of(&rows[*number as usize]));
            }
        });

        self.parcel.take_if(|parcel| parcel.buffer.size() < bytes as u64);
        let size = (bytes.next_power_of_two() as u64).min(self.most_bytes);
        let parcel = self.parcel.get_or_insert_with(|| upload.scatter.parcel(upload.device, size, &self.buffer));
        staged.copy(upload.encoder, 0..bytes, &parcel.buffer, 0);
        upload.scatter.dispatch(upload.encoder, parcel, count as u32 * words_per_row);
        upload.bytes += count * size_of::<T>();
    }
}

/// Asks for a row of at most a cache line, which may lie in two.
#[inline(always)]
pub(crate) fn prefetch_row<T: Pod>(rows: &[T], row: u32) {
    let (bytes, start) = (bytemuck::cast_slice::<T, u8>(rows), row as usize * size_of::<T>());
    prefetch_index(bytes, start);
    prefetch_index(bytes, start + size_of::<T>() - 1);
}

/// A buffer of `rows`, padded with `blank`. wgpu fills it at the next submit, whichever that is.
fn filled_buffer<T: Pod + Sync>(
    device: &wgpu::Device,
    label: &str,
    rows: &[T],
    blank: T,
    capacity: usize,
) -> wgpu::Buffer {
    let buffer = device.create_buffer(&wgpu::BufferDescriptor {
        label: Some(label),
        size: (capacity * size_of::<T>()) as u64,
        usage: wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_DST | wgpu::BufferUsages::COPY_SRC,
        mapped_at_creation: true,
    });
    // It is unmapped only if creation failed, which wgpu has reported to the device's owner.
    if let Ok(mut mapped) = buffer.get_mapped_range_mut(..) {
        super::copy_in_parallel(rows, mapped.slice(..size_of_val(rows)));
        for start in (rows.len()..capacity).map(|row| row * size_of::<T>()) {
            mapped.slice(start..start + size_of::<T>()).copy_from_slice(bytemuck::bytes_of(&blank));
        }
    }
    buffer.unmap();
    buffer
}
