//! A set of row numbers whose cost follows its members, not the size of the table.

use renderq_culling::set_bits;

use crate::handle::grown_to;

/// Sixty-four consecutive rows, and which of them are meant.
#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)] // As `previous.wgsl` reads it.
pub(crate) struct RowGroup {
    pub(crate) members: u64,
    index: u64,
}

impl RowGroup {
    pub(crate) const ROWS: u32 = u64::BITS;

    pub(crate) fn first_row(self) -> u32 {
        self.index as u32 * Self::ROWS
    }

    #[inline]
    pub(crate) fn rows(self) -> impl Iterator<Item = u32> {
        set_bits(self.members).map(move |bit| self.first_row() + bit as u32)
    }

    #[inline]
    pub(crate) fn append_rows<T>(self, list: &mut Vec<T>, wrap: impl Fn(u32) -> T) {
        match self.members {
            u64::MAX => list.extend((self.first_row()..self.first_row() + Self::ROWS).map(wrap)),
            _ => list.extend(self.rows().map(wrap)),
        }
    }
}

#[derive(Default)]
pub(crate) struct DirtySet {
    members: Vec<u64>,
    /// Every group with a member. After removals, some may be empty or come twice.
    groups_in_use: Vec<u32>,
}

impl DirtySet {
    pub(crate) fn is_empty(&self) -> bool {
        self.groups_in_use.is_empty()
    }

    #[inline]
    pub(crate) fn insert(&mut self, row: u32) {
        self.insert_group(RowGroup { index: (row / RowGroup::ROWS).into(), members: 1 << (row % RowGroup::ROWS) });
    }

    /// Inserts rows, fastest when they are in order.
    pub(crate) fn extend(&mut self, rows: impl IntoIterator<Item = u32>) {
        let mut group = RowGroup { index: 0, members: 0 };
        for row in rows {
            if u64::from(row / RowGroup::ROWS) != group.index {
                self.insert_group(std::mem::replace(
                    &mut group,
                    RowGroup { index: (row / RowGroup::ROWS).into(), members: 0 },
                ));
            }
            group.members |= 1 << (row % RowGroup::ROWS);
        }
        self.insert_group(group);
    }

    #[inline]
    pub(crate) fn insert_group(&mut self, group: RowGroup) {
        let members = grown_to(&mut self.members, group.index as u32, || 0);
        if *members == 0 && group.members != 0 {
            self.groups_in_use.push(group.index as u32);
        }
        *members |= group.members;
    }

    #[inline]
    pub(crate) fn remove(&mut self, row: u32) {
        if let Some(members) = self.members.get_mut((row / RowGroup::ROWS) as usize) {
            *members &= !(1 << (row % RowGroup::ROWS));
        }
    }

    /// Empties the set, in order of rows.
    pub(crate) fn drain(&mut self, mut each: impl FnMut(RowGroup)) {
        self.groups_in_use.sort_unstable();
        for index in self.groups_in_use.drain(..) {
            let members = std::mem::take(&mut self.members[index as usize]);
            if members != 0 {
                each(RowGroup { index: index.into(), members });
            }
        }
    }
}
