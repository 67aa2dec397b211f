//! How full a pool of the device's memory is.

/// Bytes of a pool.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    /// What holds data.
    pub used: u64,
    /// What is taken from the device. The rest of that is reused before more is taken.
    pub reserved: u64,
}

impl std::iter::Sum for Usage {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), |a, b| Self { used: a.used + b.used, reserved: a.reserved + b.reserved })
    }
}
