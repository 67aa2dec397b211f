//! A pass or a group of them, with names bound to its inputs and outputs.

use std::sync::Arc;

use crate::{PassPlan, RenderingPass, Scene};

/// A named entry of a [`Recipe`](crate::Recipe): a pass with its bindings, or a group of nodes that
/// switches as one.
#[derive(Clone)]
#[must_use]
pub struct Node {
    pub(crate) name: Arc<str>,
    pub(crate) kind: NodeKind,
    pub(crate) is_enabled: bool,
    pub(crate) is_switchable: bool,
    pub(crate) reads: Vec<String>,
    pub(crate) writes: Vec<String>,
    pub(crate) is_filter: bool,
    pub(crate) enables: Vec<String>,
    pub(crate) multisamples: Option<(String, u32)>,
    pub(crate) condition: Option<fn(&Scene) -> bool>,
    pub(crate) is_on_request: bool,
    pub(crate) lit_target: Option<String>,
}

#[derive(Clone)]
pub(crate) enum NodeKind {
    Pass(Arc<dyn RenderingPass>, Arc<PassPlan>),
    Group(Vec<Node>),
}

impl Node {
    /// A pass. Unless it is told what it [writes](Self::writes), it writes its group's targets.
    pub fn pass(name: impl Into<String>, pass: impl RenderingPass) -> Self {
        let plan = Arc::new(pass.plan());
        Self::new(name.into(), NodeKind::Pass(Arc::new(pass), plan))
    }

    /// Nodes that switch on and off as one.
    pub fn group(name: impl Into<String>, children: impl IntoIterator<Item = Self>) -> Self {
        Self::new(name.into(), NodeKind::Group(children.into_iter().collect()))
    }

    /// A group whose passes render into `targets`: any number of colour targets, and one of depth.
    /// Each pass takes all the colour targets, the depth target, or both.
    pub fn target_group(
        name: impl Into<String>,
        targets: impl IntoIterator<Item = impl Into<String>>,
        children: impl IntoIterator<Item = Self>,
    ) -> Self {
        Self::group(name, children).writes(targets)
    }

    /// Binds resources to a pass's inputs, in order. If all are optional, this can be left out.
    pub fn reads(self, resources: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { reads: resources.into_iter().map(Into::into).collect(), ..self }
    }

    /// Binds resources to a pass's outputs, in order.
    pub fn writes(self, resources: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { writes: resources.into_iter().map(Into::into).collect(), ..self }
    }

    /// Makes a pass write a new version of `target`, which may be the screen. The pass reads the
    /// version that earlier passes drew, and later ones see its own. So a filter can be added or
    /// switched off without binding any other pass anew.
    pub fn filters(self, target: impl Into<String>) -> Self {
        Self { is_filter: true, ..self.writes([target]) }
    }

    /// Marks the node as one of the game's options, to be saved with its settings, and switches it.
    pub fn switchable(self, is_enabled: bool) -> Self {
        Self { is_switchable: true, is_enabled, ..self }
    }

    /// Gives a value to [optional](crate::Input::optional) inputs while this node is on.
    pub fn enables(mut self, resource: impl Into<String>) -> Self {
        self.enables.push(resource.into());
        self
    }

    /// While this node is on, the depth target `depth` has this many samples. Colour targets that
    /// are drawn together with it are multisampled too, and resolved before they are read.
    pub fn multisamples(self, depth: impl Into<String>, samples: u32) -> Self {
        Self { multisamples: Some((depth.into(), samples)), ..self }
    }

    /// Counts the node as off for a scene of which `condition` is false, so that scenes without a
    /// feature don't carry it in their shaders. When the answer changes, the recipe is baked again.
    pub fn only_if(self, condition: fn(&Scene) -> bool) -> Self {
        Self { condition: Some(condition), ..self }
    }

    /// Runs the node only for the views in which an effect [asks for it](crate::Wishes::run) by name.
    /// In other views, what it would have written holds leftovers.
    pub fn on_request(self) -> Self {
        Self { is_on_request: true, ..self }
    }

    /// Says that `target` holds the whole lit scene after this node. A view that wants only the
    /// [light](crate::ViewOutput::Light), such as a mirror's, stops here.
    pub fn ends_lighting(self, target: impl Into<String>) -> Self {
        Self { lit_target: Some(target.into()), ..self }
    }

    pub(crate) fn children(&self) -> &[Self] {
        match &self.kind {
            NodeKind::Pass(..) => &[],
            NodeKind::Group(children) => children,
        }
    }

    pub(super) fn find(&self, name: &str) -> Option<&Self> {
        if *self.name == *name { Some(self) } else { self.children().iter().find_map(|child| child.find(name)) }
    }

    fn new(name: String, kind: NodeKind) -> Self {
        let (reads, writes, enables) = Default::default();
        Self {
            name: name.into(),
            kind,
            is_enabled: true,
            is_switchable: false,
            reads,
            writes,
            is_filter: false,
            enables,
            multisamples: None,
            condition: None,
            is_on_request: false,
            lit_target: None,
        }
    }
}
