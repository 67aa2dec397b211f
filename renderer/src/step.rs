//! The slots of a frame.

use std::fmt;

use parking_lot::Mutex;

/// A slot of the frame. An effect draws in one step, and a pass visits one. The built-in steps are
/// listed in the order in which the standard recipes visit them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RenderingStep {
    /// What later steps read, such as procedural textures.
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
    /// A game's own, from [`RenderingStep::custom`]. It comes where the pass that visits it does.
    Custom(CustomStep),
}

/// A step that a game has named.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct CustomStep(u8);

/// Shared by the whole program, so that two plugins cannot take one number for different steps.
static CUSTOM_NAMES: Mutex<Vec<&'static str>> = Mutex::new(Vec::new());

impl fmt::Debug for CustomStep {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        CUSTOM_NAMES.lock()[usize::from(self.0)].fmt(f)
    }
}

/// There is no room for the step of this name.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("step {0:?} is one too many: a program can name 26")]
pub struct TooManySteps(pub &'static str);

impl RenderingStep {
    /// The built-in steps, in order.
    pub const BUILT_IN: [Self; 6] =
        [Self::PreProcess, Self::ReflectionRefraction, Self::Opaque, Self::Transparent, Self::PostProcess, Self::Final];

    pub(crate) const COUNT: usize = u32::BITS as usize;

    /// The step of this name, which is made on first use.
    pub fn custom(name: &'static str) -> Result<Self, TooManySteps> {
        let mut names = CUSTOM_NAMES.lock();
        let number = names.iter().position(|known| *known == name).unwrap_or(names.len());
        if Self::BUILT_IN.len() + number == Self::COUNT {
            return Err(TooManySteps(name));
        } else if number == names.len() {
            names.push(name);
        }
        Ok(Self::Custom(CustomStep(number as u8)))
    }

    #[inline]
    pub(crate) fn index(self) -> usize {
        match self {
            Self::PreProcess => 0,
            Self::ReflectionRefraction => 1,
            Self::Opaque => 2,
            Self::Transparent => 3,
            Self::PostProcess => 4,
            Self::Final => 5,
            Self::Custom(CustomStep(number)) => Self::BUILT_IN.len() + usize::from(number),
        }
    }
}

/// A set of steps.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Steps(pub(crate) u32);

impl Steps {
    /// No step.
    pub const NONE: Self = Self(0);
    /// Every step.
    pub const ALL: Self = Self(u32::MAX);

    /// Whether `step` is in the set.
    #[inline]
    pub fn contains(self, step: RenderingStep) -> bool {
        self.has_index(step.index())
    }

    /// The set without `step`.
    #[must_use]
    pub fn without(self, step: RenderingStep) -> Self {
        Self(self.0 & !(1 << step.index()))
    }

    #[inline]
    pub(crate) fn has_index(self, index: usize) -> bool {
        self.0 >> index & 1 != 0
    }
}

impl FromIterator<RenderingStep> for Steps {
    fn from_iter<I: IntoIterator<Item = RenderingStep>>(steps: I) -> Self {
        Self(steps.into_iter().fold(0, |set, step| set | 1 << step.index()))
    }
}
