//! A table that lives on both the CPU and the device. Only its changed rows travel.

use bytemuck::Pod;

use super::dirty::{DirtySet, RowGroup};
use super::receipt::{Fate, Receipt};
use super::scatter::{Parcel, Scatter};
use super::staging::Staging;
use crate::handle::grown_to;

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

/// The device's copy of `rows` is kept by `mirror`, which must be told of direct writes. They are
/// separate fields so that the rows can be read during an upload.
pub(crate) struct Column<T> {
    pub(crate) rows: Vec<T>,
    pub(crate) mirror: Mirror<T>,
}

impl<T: Pod> Column<T> {
    /// The most rows that `device` can bind.
    pub(crate) fn capacity(device: &wgpu::Device) -> u32 {
        let limits = device.limits();
        let bytes = limits.max_storage_buffer_binding_size.min(limits.max_buffer_size).min(u32::MAX.into());
        bytes as u32 / size_of::<T>() as u32
    }

    /// A column in which every row is `blank` until it is set.
    pub(crate) fn new(device: &wgpu::Device, label: &'static str, blank: T) -> Self {
        let mirror = Mirror {
            label,
            blank,
            most_bytes: u64::from(Self::capacity(device)) * size_of::<T>() as u64,
            buffer: filled_buffer(device, label, &[], blank, 1),
            parcel: None,
            dirty: DirtySet::default(),
            sent: Vec::new(),
            unconfirmed: Vec::with_capacity(8),
        };
        Self { rows: Vec::new(), mirror }
    }

    #[inline]
    pub(crate) fn get(&self, row: u32) -> T {
        self.rows.get(row as usize).copied().unwrap_or(self.mirror.blank)
    }

    #[inline]
    pub(crate) fn set(&mut self, row: u32, value: T) {
        *grown_to(&mut self.rows, row, || self.mirror.blank) = value;
        self.mirror.dirty.insert(row);
    }

    /// Sets a row only if it differs, so that a column of blanks takes no memory.
    #[inline]
    pub(crate) fn update(&mut self, row: u32, value: T) {
        if bytemuck::bytes_of(&self.get(row)) != bytemuck::bytes_of(&value) {
            self.set(row, value);
        }
    }

    pub(crate) fn upload(&mut self, upload: &mut Upload<'_>) {
        self.mirror.upload(&self.rows, upload);
    }
}

pub(crate) struct Mirror<T> {
    label: &'static str,
    blank: T,
    most_bytes: u64,
    pub(crate) buffer: wgpu::Buffer,
    parcel: Option<Parcel>,
    pub(crate) dirty: DirtySet,
    /// The rows of the uploads in `unconfirmed`, end to end.
    sent: Vec<RowGroup>,
    unconfirmed: Vec<(Receipt, usize)>,
}

impl<T: Pod> Mirror<T> {
    pub(crate) fn upload(&mut self, rows: &[T], upload: &mut Upload<'_>) {
        self.resend_lost_rows();
        if size_of_val(rows) as u64 > self.buffer.size() {
            return self.reallocate(rows, upload);
        }
        if self.dirty.is_empty() {
            return;
        }
        let mut sent = std::mem::take(&mut self.sent);
        let first = sent.len();
        self.dirty.drain(|group| sent.push(group));
        let groups = &sent[first..];

        let is_partial = |group: &&RowGroup| group.members != u64::MAX;
        let scattered = groups.iter().filter(is_partial).map(|group| group.members.count_ones() as usize).sum();
        if Parcel::bytes(scattered, size_of::<T>()) as u64 > self.most_bytes {
            self.copy_whole(groups.iter(), rows, upload);
        } else {
            self.copy_whole(groups.iter().filter(|group| !is_partial(group)), rows, upload);
            self.scatter(groups.iter().filter(is_partial), scattered, rows, upload);
        }
        self.unconfirmed.push((upload.receipt.clone(), groups.len()));
        self.sent = sent;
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

    fn reallocate(&mut self, rows: &[T], upload: &mut Upload<'_>) {
        // A world that has just been loaded gets a little room too, or the next insertion would copy it all.
        let roomier = (self.buffer.size() * 3 / 2).max(size_of_val(rows) as u64 * 33 / 32);
        let roomier = roomier.min(self.most_bytes) as usize / size_of::<T>();
        self.buffer = filled_buffer(upload.device, self.label, rows, self.blank, roomier.max(rows.len()));
        self.parcel = None;
        self.dirty.drain(drop);
        upload.bytes += size_of_val(rows);
        upload.reallocated = true;
    }

    /// Copies whole groups, with one command for each run of neighbours.
    fn copy_whole<'a>(&self, groups: impl Iterator<Item = &'a RowGroup> + Clone, rows: &[T], upload: &mut Upload<'_>) {
        let rows_of = |group: &RowGroup| {
            group.first_row() as usize..rows.len().min((group.first_row() + RowGroup::ROWS) as usize)
        };
        let bytes = groups.clone().map(|group| rows_of(group).len()).sum::<usize>() * size_of::<T>();
        if bytes == 0 {
            return;
        }
        let mut staged = upload.staging.allocate(bytes as u64, self.most_bytes);
        let (mut ranges, mut written) = (groups.map(rows_of).peekable(), 0);
        while let Some(mut run) = ranges.next() {
            while let Some(next) = ranges.next_if(|next| next.start == run.end) {
                run.end = next.end;
            }
            let place = written..written + run.len() * size_of::<T>();
            staged.copy(upload.encoder, place.clone(), &self.buffer, (run.start * size_of::<T>()) as u64);
            written = place.end;
            staged.bytes.slice(place).copy_from_slice(bytemuck::cast_slice(&rows[run]));
        }
        upload.bytes += bytes;
    }

    fn scatter<'a>(
        &mut self,
        groups: impl Iterator<Item = &'a RowGroup>,
        count: usize,
        rows: &[T],
        upload: &mut Upload<'_>,
    ) {
        if count == 0 {
            return;
        }
        let (bytes, words_per_row) = (Parcel::bytes(count, size_of::<T>()), (size_of::<T>() / size_of::<u32>()) as u32);
        let mut staged = upload.staging.allocate(bytes as u64, self.most_bytes);
        let mut rest = staged.bytes.slice(..bytes);
        let mut write =
            |data: &[u8]| rest.split_off(..data.len()).expect("the parcel was measured").copy_from_slice(data);
        write(bytemuck::bytes_of(&[words_per_row, count as u32]));
        for row in groups.flat_map(|group| group.rows()) {
            write(bytemuck::bytes_of(&row));
            write(bytemuck::bytes_of(&rows[row as usize]));
        }

        self.parcel.take_if(|parcel| parcel.buffer.size() < bytes as u64);
        let size = (bytes.next_power_of_two() as u64).min(self.most_bytes);
        let parcel = self.parcel.get_or_insert_with(|| upload.scatter.parcel(upload.device, size, &self.buffer));
        staged.copy(upload.encoder, 0..bytes, &parcel.buffer, 0);
        upload.scatter.dispatch(upload.encoder, parcel, count as u32 * words_per_row);
        upload.bytes += count * size_of::<T>();
    }
}

/// A buffer of `rows`, padded with `blank`. wgpu fills it at the next submit, whichever that is.
fn filled_buffer<T: Pod>(device: &wgpu::Device, label: &str, rows: &[T], blank: T, capacity: usize) -> wgpu::Buffer {
    let buffer = device.create_buffer(&wgpu::BufferDescriptor {
        label: Some(label),
        size: (capacity * size_of::<T>()) as u64,
        usage: wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_DST | wgpu::BufferUsages::COPY_SRC,
        mapped_at_creation: true,
    });
    // It is unmapped only if creation failed, which wgpu has reported to the device's owner.
    if let Ok(mut mapped) = buffer.get_mapped_range_mut(..) {
        mapped.slice(..size_of_val(rows)).copy_from_slice(bytemuck::cast_slice(rows));
        for start in (rows.len()..capacity).map(|row| row * size_of::<T>()) {
            mapped.slice(start..start + size_of::<T>()).copy_from_slice(bytemuck::bytes_of(&blank));
        }
    }
    buffer.unmap();
    buffer
}
