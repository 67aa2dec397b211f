//! Glass and liquids, which show a bent and tinted copy of the picture behind them.

mod water;

pub use water::Water;

use crate::*;

/// The copy, two ever smaller and softer ones, and its depth, with what shaders call them.
const COPIES: [(&str, &str); 4] = [
    ("behind", "behind"),
    ("blurred behind", "blurred_behind"),
    ("murky behind", "murky_behind"),
    ("depth behind", "depth_behind"),
];

/// What a pass needs for its shaders to show what is behind a surface. The inputs bind themselves.
pub fn refraction_inputs() -> [Input; 4] {
    COPIES.map(|(target, name)| Input::texture(name).always_from(target))
}

/// The nodes that copy `hdr` and `depth` for liquids and for glass. Each runs only for views that see any.
pub fn refraction_nodes(resources: &mut Resources) -> [Node; 2] {
    let [sharp, blurred, murky, depth] = COPIES.map(|(name, _)| name);
    for (name, share) in [(sharp, 1.0), (blurred, 1.0 / 4.0), (murky, 1.0 / 16.0)] {
        resources.add(name, RenderTarget::new(wgpu::TextureFormat::Rgba16Float).sized(TargetSize::Relative(share)));
    }
    resources.add(depth, RenderTarget::new(wgpu::TextureFormat::R32Float));
    let shader = Shader::new("picture behind", include_str!("behind.wesl"));
    let steps = [
        ("copy", "copy", "source", "hdr", sharp),
        ("blur", "shrink", "source", sharp, blurred),
        ("blur again", "shrink", "source", blurred, murky),
        ("measure", "measure", "depth", "depth", depth),
    ];
    let copies = |name: &str| {
        let passes = steps.map(|(verb, entry, input, from, to)| {
            let effect = ScreenEffect::new(shader.clone(), [Input::texture(input)]).entry(entry);
            Node::pass(format!("{verb} {name}"), effect).reads([from]).writes([to])
        });
        Node::group(name, passes).on_request()
    };
    [Refracts::AsLiquid, Refracts::AsGlass].map(|refracts| copies(refracts.node()))
}
