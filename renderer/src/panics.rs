//! Turns a panic in a game's own code into an error that says whose it was.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

/// A panic in code that the game gave to the renderer. The panic hook has run, as for any other.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{culprit} panicked: {message}")]
pub struct Panic {
    /// Whose code it was.
    pub culprit: Culprit,
    /// What it said, if that was text.
    pub message: String,
}

/// Code that the game gave to the renderer.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Culprit {
    /// The pass with this name, its sort key, or a renderable that it drew.
    #[error("pass {0:?}")]
    Pass(String),
    /// The effect with this name.
    #[error("effect {0:?}")]
    Effect(String),
    /// The [condition](crate::Node::only_if) of a node.
    #[error("a condition of the recipe")]
    Condition,
    /// The culler of the view with this number.
    #[error("the culler of view {0}")]
    Culler(usize),
    /// A [queued](crate::SceneEditor::queue) closure.
    #[error("a queued edit")]
    QueuedEdit,
    /// A plugin of an app, by its type.
    #[error("the plugin {0}")]
    Plugin(&'static str),
    /// The hook of an object.
    #[error("the hook of {0:?}")]
    Hook(crate::ObjectHandle),
}

impl Panic {
    /// Runs `work`, and lays a panic at the door of `culprit`, unless another has been blamed for it.
    pub fn catch<T>(culprit: impl FnOnce() -> Culprit, work: impl FnOnce() -> T) -> Result<T, Self> {
        catch_unwind(AssertUnwindSafe(work)).map_err(|payload| match payload.downcast() {
            Ok(blamed) => *blamed,
            Err(payload) => Self { culprit: culprit(), message: message(&*payload).into() },
        })
    }
}

pub(crate) fn message(payload: &(dyn Any + Send)) -> &str {
    payload.downcast_ref().copied().or(payload.downcast_ref().map(String::as_str)).unwrap_or_default()
}

/// The same, but the panic goes on, through any workers, to the nearest [`catch_blamed`].
pub(crate) fn blame<T>(culprit: impl FnOnce() -> Culprit, work: impl FnOnce() -> T) -> T {
    Panic::catch(culprit, work).unwrap_or_else(|panic| resume_unwind(Box::new(panic)))
}

/// A panic that nobody has been blamed for is the renderer's own, and is not caught.
pub(crate) fn catch_blamed<T, E: From<Panic>>(work: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|payload| match payload.downcast::<Panic>() {
        Ok(blamed) => Err((*blamed).into()),
        Err(payload) => resume_unwind(payload),
    })
}
