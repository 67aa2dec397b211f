//! How a frame is drawn: passes in order, and the named resources that they read and write.

pub(crate) mod bake;
mod node;
mod resources;
mod settings;
mod target;

pub use node::Node;
pub(crate) use node::NodeKind;
pub use resources::Resources;
pub use settings::{Settings, non_negative};
pub use target::{RenderTarget, TargetSize};

use crate::RecipeError;
use crate::error::Nearest;

/// The name of the view's own target, which every recipe has.
pub const SCREEN: &str = "screen";

/// Passes in order, and the named resources that they read and write.
///
/// Edits only describe. A [`RenderingProcess`](crate::RenderingProcess) checks and plans the whole
/// when it next bakes.
///
/// ```
/// use renderq_renderer::{effects::Bloom, *};
///
/// let mut recipe = Recipe::forward();
/// recipe.set_enabled("bloom", true)?;
/// recipe.resources.get_mut::<Bloom>("bloom")?.intensity = 0.3;
/// recipe.remove("depth-first")?;
/// # Ok::<(), RecipeError>(())
/// ```
#[derive(Default)]
pub struct Recipe {
    /// Its targets, textures, buffers and values.
    pub resources: Resources,
    pub(crate) nodes: Vec<Node>,
    pub(crate) shown: Option<String>,
    edition: Edition,
}

/// Differs between any two states that bake differently, even of different recipes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Edition(u64);

impl Default for Edition {
    fn default() -> Self {
        Self(crate::handle::unique_number())
    }
}

impl Recipe {
    /// Adds a node at the end.
    pub fn push(&mut self, node: Node) {
        self.edition = Edition::default();
        self.nodes.push(node);
    }

    /// Adds a node before another, in the same group.
    pub fn insert_before(&mut self, name: &str, node: Node) -> Result<(), RecipeError> {
        self.edit(name).map(|(siblings, index)| siblings.insert(index, node))
    }

    /// Adds a node after another, in the same group.
    pub fn insert_after(&mut self, name: &str, node: Node) -> Result<(), RecipeError> {
        self.edit(name).map(|(siblings, index)| siblings.insert(index + 1, node))
    }

    /// Puts a node in the place of another, and returns that.
    pub fn replace(&mut self, name: &str, node: Node) -> Result<Node, RecipeError> {
        self.edit(name).map(|(siblings, index)| std::mem::replace(&mut siblings[index], node))
    }

    /// Takes a node out.
    pub fn remove(&mut self, name: &str) -> Result<Node, RecipeError> {
        self.edit(name).map(|(siblings, index)| siblings.remove(index))
    }

    /// Switches a pass or a group on or off. One that is off costs nothing.
    pub fn set_enabled(&mut self, name: &str, enabled: bool) -> Result<(), RecipeError> {
        if self.is_enabled(name)? != enabled {
            let (siblings, index) = self.edit(name)?;
            siblings[index].is_enabled = enabled;
        }
        Ok(())
    }

    /// Whether a node's own switch is on.
    pub fn is_enabled(&self, name: &str) -> Result<bool, RecipeError> {
        self.node(name).map(|node| node.is_enabled)
    }

    /// The names of the nodes that are [meant to be switched](Node::switchable).
    pub fn switches(&self) -> Vec<&str> {
        self.all_nodes().into_iter().filter(|node| node.is_switchable).map(|node| &*node.name).collect()
    }

    /// The names of all nodes, in order, each with how many groups it is in.
    pub fn outline(&self) -> Vec<(usize, &str)> {
        self.nested_nodes().into_iter().map(|(depth, node)| (depth, &*node.name)).collect()
    }

    /// Sets all the [switches](Self::switches).
    pub fn set_all_switches(&mut self, enabled: bool) {
        let names: Vec<String> = self.switches().into_iter().map(Into::into).collect();
        names.iter().for_each(|name| self.set_enabled(name, enabled).expect("the name is a node's"));
    }

    /// A recipe that runs one screen effect, with these resources as its inputs.
    pub fn of_effect(name: &str, effect: crate::ScreenEffect, resources: Resources) -> Self {
        let node = Node::pass(name, effect).reads(resources.names()).writes([SCREEN]);
        Self { resources, nodes: vec![node], ..Self::default() }
    }

    /// Shows a target on the screen in place of the picture, or with `None` the picture again.
    pub fn show(&mut self, target: Option<&str>) {
        self.edition = Edition::default();
        self.shown = target.map(Into::into);
    }

    /// The target that is [shown](Self::show).
    pub fn shown(&self) -> Option<&str> {
        self.shown.as_deref()
    }

    pub(crate) fn editions(&self) -> [Edition; 2] {
        [self.edition, self.resources.edition]
    }

    /// Replaces `verdicts` with what the nodes' [conditions](Node::only_if) say of `scene`, in order.
    pub(crate) fn judge(&self, scene: &crate::Scene, verdicts: &mut Vec<bool>) {
        fn judge(nodes: &[Node], scene: &crate::Scene, verdicts: &mut Vec<bool>) {
            for node in nodes {
                verdicts.extend(node.condition.map(|condition| condition(scene)));
                judge(node.children(), scene, verdicts);
            }
        }
        verdicts.clear();
        judge(&self.nodes, scene, verdicts);
    }

    /// Each group comes before its children.
    pub(crate) fn all_nodes(&self) -> Vec<&Node> {
        self.nested_nodes().into_iter().map(|(_, node)| node).collect()
    }

    fn nested_nodes(&self) -> Vec<(usize, &Node)> {
        fn list<'a>(nodes: &'a [Node], depth: usize, all: &mut Vec<(usize, &'a Node)>) {
            for node in nodes {
                all.push((depth, node));
                list(node.children(), depth + 1, all);
            }
        }
        let mut all = Vec::new();
        list(&self.nodes, 0, &mut all);
        all
    }

    fn node(&self, name: &str) -> Result<&Node, RecipeError> {
        self.nodes.iter().find_map(|node| node.find(name)).ok_or_else(|| {
            let nearest = Nearest::to(name, self.all_nodes().into_iter().map(|node| &*node.name));
            RecipeError::UnknownNode { name: name.into(), nearest }
        })
    }

    /// The list that holds a node, and its place there.
    fn edit(&mut self, name: &str) -> Result<(&mut Vec<Node>, usize), RecipeError> {
        self.node(name)?;
        self.edition = Edition::default();
        let mut siblings = &mut self.nodes;
        loop {
            let index = siblings.iter().position(|node| node.find(name).is_some()).expect("the node was found");
            if *siblings[index].name == *name {
                return Ok((siblings, index));
            }
            let NodeKind::Group(children) = &mut siblings[index].kind else { unreachable!("only groups hold nodes") };
            siblings = children;
        }
    }
}
