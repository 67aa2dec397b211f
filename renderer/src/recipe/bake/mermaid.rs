//! A baked recipe as a Mermaid flowchart.

use super::{Baked, Bound};
use crate::{Output, Recipe};

impl Baked {
    pub(crate) fn mermaid(&self, recipe: &Recipe) -> String {
        let mut lines = vec!["flowchart TD".to_owned()];
        for (index, segment) in self.segments.iter().enumerate() {
            let operations = segment.attachments().map(|attachment| {
                let load = if attachment.clears { "clear" } else { "load" };
                let store = if attachment.stores { "store" } else { "discard" };
                let resolve = if attachment.resolves_to.is_some() { ", resolve" } else { "" };
                format!("{}: {load}, {store}{resolve}", escaped(&self.images[attachment.image].name))
            });
            lines.push(format!("  subgraph s{index}[\"{} \"]", operations.collect::<Vec<_>>().join("<br>")));
            lines.extend(
                segment.passes.clone().map(|pass| format!("    p{pass}[\"{}\"]", escaped(&self.passes[pass].name))),
            );
            lines.push("  end".into());
        }
        let node = |bound: &Bound| match *bound {
            Bound::Absent => None,
            Bound::Image(image) => Some(format!("t{image}[(\"{}\")]", escaped(&self.images[image].name))),
            Bound::Resource(index) => {
                Some(format!("r{index}([\"{}\"])", escaped(&recipe.resources.entries[index].name)))
            }
        };
        for (index, pass) in self.passes.iter().enumerate() {
            lines.extend(pass.inputs.iter().filter_map(node).map(|input| format!("  {input} --> p{index}")));
            for (output, target) in pass.plan.outputs.iter().zip(pass.outputs.iter().filter_map(node)) {
                lines.push(if *output == Output::DepthTest {
                    format!("  {target} -.-> p{index}")
                } else {
                    format!("  p{index} --> {target}")
                });
            }
        }
        lines.join("\n") + "\n"
    }
}

/// Anything that Mermaid or HTML might act on becomes an entity code.
fn escaped(name: &str) -> String {
    name.chars()
        .map(|c| if c.is_alphanumeric() || " -".contains(c) { c.to_string() } else { format!("#{};", u32::from(c)) })
        .collect()
}
