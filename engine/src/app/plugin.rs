//! What a plugin is, when it runs, and what can go wrong.

use std::any::{Any, TypeId, type_name};
use std::fmt;

use super::App;
use crate::{Gpu, GpuError, Panic, TextureError, WorldError};

/// Any error, of a plugin's or of `main`, where it prints as its message. `Failure::msg` makes one of a text.
pub type Failure = anyhow::Error;

/// Why an [`App`] did not start, or stopped. It prints as its message, from `main` too.
#[derive(thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages explain the fields")]
pub enum AppError {
    #[error("the plugin {0} is needed, and has not been added")]
    Missing(&'static str),
    #[error("the plugin {0} has been added twice")]
    Doubled(&'static str),
    #[error("the plugin {0} was asked for while it is running")]
    Busy(&'static str),
    #[error("{plugin} failed in its {hook}: {cause:#}")]
    Plugin { plugin: &'static str, hook: &'static str, cause: Failure },
    #[error(transparent)]
    Panic(#[from] Panic),
    #[error("the graphics device has been lost {0} times in a row")]
    DeviceKeepsFailing(u32),
    #[error(transparent)]
    Gpu(#[from] GpuError),
    #[error(transparent)]
    Screen(#[from] TextureError),
    #[error(transparent)]
    World(#[from] WorldError),
}

impl fmt::Debug for AppError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// The parts of a frame, in order. Within one, plugins run in the order in which they were added.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// The window sends its events, and waits for a screen.
    Begin,
    /// The UI takes its input.
    Input,
    /// The game makes its edits.
    Game,
    /// Cameras are steered.
    Camera,
    /// The world has just [advanced](crate::World::advance), so nodes are where they will be drawn.
    Late,
    /// The UI is finished.
    Overlay,
    /// The views are drawn.
    Draw,
    /// The picture is shown.
    End,
}

/// A part of an [`App`], which has at most one of each type.
///
/// ```
/// use renderq::*;
///
/// struct Scored(u32);
/// struct Score(u32);
///
/// impl Plugin for Score {
///     fn event(&mut self, _: &mut App, event: &dyn std::any::Any) -> Result<(), Failure> {
///         self.0 += event.downcast_ref().map_or(0, |Scored(points)| *points);
///         Ok(())
///     }
/// }
///
/// let mut app = App::builder().gpu(Gpu::noop()?).plugin(Score(0)).build()?;
/// app.send(Scored(5));
/// app.step()?;
/// assert_eq!(app.plugin::<Score>()?.0, 5);
/// # Ok::<(), AppError>(())
/// ```
pub trait Plugin: Any {
    /// The device that the app must run on, if the plugin depends on one. It then comes before all others.
    fn gpu(&self) -> Option<Gpu> {
        None
    }

    /// The phases in which it is updated. It is asked once.
    fn phases(&self) -> &'static [Phase] {
        &[Phase::Game]
    }

    /// Runs once, in the order added, when all the builder's plugins can be found.
    fn set_up(&mut self, _app: &mut App) -> Result<(), Failure> {
        Ok(())
    }

    /// Runs in each of its phases of each frame.
    fn update(&mut self, _app: &mut App) -> Result<(), Failure> {
        Ok(())
    }

    /// Hears of what any plugin [sends](App::send), such as the window's `WindowEvent`s.
    fn event(&mut self, _app: &mut App, _event: &dyn Any) -> Result<(), Failure> {
        Ok(())
    }
}

pub(super) struct Slot {
    /// A closure has none: it cannot be asked for, and may come twice.
    pub(super) id: Option<TypeId>,
    pub(super) name: &'static str,
    pub(super) phases: &'static [Phase],
    pub(super) plugin: Option<Box<dyn Plugin>>,
}

struct EachFrame<F>(F);

impl<F: FnMut(&mut App) -> Result<(), Failure> + 'static> Plugin for EachFrame<F> {
    fn update(&mut self, app: &mut App) -> Result<(), Failure> {
        self.0(app)
    }
}

struct Once<F>(Option<F>);

impl<F: FnOnce(&mut App) -> Result<(), Failure> + 'static> Plugin for Once<F> {
    fn set_up(&mut self, app: &mut App) -> Result<(), Failure> {
        self.0.take().map_or(Ok(()), |set_up| set_up(app))
    }
}

impl Slot {
    pub(super) fn new<P: Plugin>(plugin: P) -> Self {
        Self {
            id: Some(TypeId::of::<P>()),
            name: type_name::<P>(),
            phases: plugin.phases(),
            plugin: Some(Box::new(plugin)),
        }
    }

    pub(super) fn closure(update: impl FnMut(&mut App) -> Result<(), Failure> + 'static) -> Self {
        Self { id: None, name: "the game", ..Self::new(EachFrame(update)) }
    }

    pub(super) fn once(set_up: impl FnOnce(&mut App) -> Result<(), Failure> + 'static) -> Self {
        Self { id: None, name: "the game", ..Self::new(Once(Some(set_up))) }
    }
}
