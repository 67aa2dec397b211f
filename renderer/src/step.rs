//! The ordered slots of a frame.

/// A slot of the frame. An effect draws in one step, and a pass visits one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum RenderingStep {
    /// What later steps read, such as shadow maps.
    PreProcess,
    /// Mirrors, water and probes.
    ReflectionRefraction,
    /// Surfaces that hide what is behind them.
    Opaque,
    /// Surfaces blended over what is behind them.
    Transparent,
    /// Changes to the lit picture.
    PostProcess,
    /// What is drawn straight onto the view's target, after tone mapping.
    Final,
}

impl RenderingStep {
    /// Every step, in order.
    pub const ALL: [Self; 6] =
        [Self::PreProcess, Self::ReflectionRefraction, Self::Opaque, Self::Transparent, Self::PostProcess, Self::Final];

    pub(crate) const COUNT: usize = Self::ALL.len();
}

/// A set of steps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Steps(u8);

impl Steps {
    /// Every step.
    pub const ALL: Self = Self(u8::MAX);

    /// Whether `step` is in the set.
    #[inline]
    pub fn contains(self, step: RenderingStep) -> bool {
        self.0 & 1 << step as u8 != 0
    }
}

impl FromIterator<RenderingStep> for Steps {
    fn from_iter<I: IntoIterator<Item = RenderingStep>>(steps: I) -> Self {
        Self(steps.into_iter().fold(0, |set, step| set | 1 << step as u8))
    }
}
