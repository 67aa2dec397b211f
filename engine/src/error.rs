//! What a world can refuse.

use crate::{Nearest, SceneError};

/// Why a [`World`](crate::World) or a [`Hierarchy`](crate::Hierarchy) refused an edit.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages explain the fields")]
pub enum WorldError {
    #[error("the node was removed")]
    StaleNode,
    #[error("the node belongs to another hierarchy")]
    ForeignNode,
    #[error("a node cannot hang from itself, or from one below it")]
    Cycle,
    #[error("the node is not the root of a spawned model")]
    NoInstance,
    #[error("the model has {count} {what}(s), and so no number {index}")]
    NoSuchNumber { what: &'static str, index: usize, count: usize },
    #[error("the model has no {what} named {name:?}{nearest}")]
    NoSuchName { what: &'static str, name: String, nearest: Nearest },
    #[error(transparent)]
    Scene(#[from] SceneError),
}
