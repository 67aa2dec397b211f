//! What baking refuses, and what it decides.

use wgpu::TextureFormat;

use crate::stage::*;

fn copy() -> ScreenEffect {
    ScreenEffect::new(Shader::new("copy", ""), [Input::texture("source")])
}

/// The message for the forward recipe with `node` before `display`, and a few more resources.
fn refusal(node: Node) -> String {
    let mut recipe = Recipe::forward();
    let target = RenderTarget::new(TextureFormat::Rgba8Unorm);
    recipe.resources.add("spare", target);
    recipe.resources.add("trail", RenderTarget { is_persistent: true, ..target });
    ["fat", "fatter"]
        .into_iter()
        .for_each(|name| recipe.resources.add(name, RenderTarget::new(TextureFormat::Rgba32Float)));
    recipe.resources.add("small", target.sized(TargetSize::Relative(0.5)));
    recipe.resources.add("nothing", target.sized(TargetSize::Relative(0.0)));
    recipe.resources.add("blocks", RenderTarget::new(TextureFormat::Bc1RgbaUnorm));
    recipe.resources.add(
        "beyond",
        RenderTarget { clear: Some(Vec4::splat(2.0)), ..RenderTarget::new(TextureFormat::Depth32Float) },
    );
    recipe.set_enabled("msaa", true).and(recipe.insert_before("display", node)).unwrap();
    RenderingProcess::new(&GPU.device, recipe).bake().unwrap_err().to_string()
}

#[test]
fn each_fault_names_its_pass_and_its_resource() {
    let mine = || Node::pass("mine", copy());
    let with_outputs =
        |outputs: &[Output]| Node::pass("mine", Planned(PassPlan { outputs: outputs.into(), ..Default::default() }));
    let with_input = |input| Node::pass("mine", ScreenEffect::new(Shader::new("", ""), [input])).writes(["hdr"]);
    let two_colors = || with_outputs(&[Output::Color; 2]);
    let late = || with_outputs(&[Output::Color, Output::Depth]).writes(["hdr", "depth"]);
    let cases = [
        (mine().reads(["trail"]).filters("trail"), r#""mine" uses "trail", which has a history"#),
        (
            with_outputs(&[Output::Color; 3]).writes(["hdr", "fat", "fatter"]),
            r#""mine" uses "fatter", which has more bytes per pixel"#,
        ),
        (Node::group("bloom", []), r#"two passes or groups are named "bloom""#),
        (
            mine().reads(["dpeth"]).writes(["hdr"]),
            r#""mine" names "dpeth", and there is no such resource; did you mean "depth"?"#,
        ),
        (mine().reads(["depth"]).writes(["Screen"]).switchable(false), r#"did you mean "screen"?"#),
        (Node::target_group("mine", ["zzz"], []), r#""mine" names "zzz", and there is no such resource"#),
        (
            mine().reads(["bloom"]).writes(["hdr"]),
            r#""mine" needs a target, or a view of a 2D texture that can be sampled, and "bloom" is a"#,
        ),
        (
            mine().reads(["hdr"]).writes(["depth"]),
            r#""mine" needs a colour target, and "depth" is a target of Depth32Float"#,
        ),
        (with_input(Input::constants::<Fog>("fog")).reads(["bloom"]), r#"Fog, and "bloom" is a"#),
        (with_input(Input::environment("sky")).reads(["spare"]), r#""mine" needs an environment map"#),
        (with_input(Input::buffer("data", "array<f32>")).reads(["spare"]), r#""mine" needs a buffer"#),
        (mine().reads(["depth", "hdr"]).writes(["spare"]), r#""mine" has 1 inputs, and is given ["depth", "hdr"]"#),
        (mine().reads(["hdr"]), r#""mine" has 1 outputs, and is given []"#),
        (Node::target_group("group", ["hdr"], [two_colors()]), r#""mine" has 2 colour outputs, and is given ["hdr"]"#),
        (with_outputs(&[]), r#""mine" must declare an output"#),
        (with_outputs(&[Output::Depth; 2]), r#""mine" must declare an output"#),
        (mine().reads(["spare"]).writes(["hdr"]), r#""mine" reads "spare", which no pass that is on has written"#),
        (
            mine().reads(["occlusion"]).writes(["hdr"]),
            r#""mine" reads "occlusion", which no pass that is on has written"#,
        ),
        (mine().reads(["hdr"]).writes(["hdr"]), r#""mine" both reads and writes "hdr""#),
        (two_colors().writes(["hdr", "hdr"]), r#""mine" has "hdr" as two of its outputs"#),
        (two_colors().writes(["hdr", "small"]), r#""mine" draws into ["hdr", "small"], which differ in size"#),
        (mine().reads(["hdr"]).writes(["nothing"]), r#""mine" uses "nothing", which has an impossible size"#),
        (
            mine().reads(["hdr"]).writes(["blocks"]),
            r#""mine" uses "blocks", which has a format that the device cannot render to"#,
        ),
        (
            with_outputs(&[Output::Depth]).writes(["beyond"]),
            r#""mine" uses "beyond", which has an impossible clear value"#,
        ),
        (
            Node::group("group", [Node::pass("first", copy()).reads(["hdr"]).filters("hdr"), late()]),
            r#""mine" uses "hdr", which has been drawn without multisampling"#,
        ),
    ];
    for (node, expected) in cases {
        let message = refusal(node);
        assert!(message.contains(expected), "{message}\n  lacks {expected}");
    }
}

#[test]
fn a_failed_bake_fails_the_frame_until_the_recipe_is_mended() {
    let mut stage = Stage::new();
    stage.pane(unlit(RED), Affine3A::IDENTITY);
    stage.render();
    for name in ["hdr", SCREEN] {
        stage.recipe().resources.add(name, 1u8);
        assert_eq!(stage.try_render(), Err(BakeError::DuplicateName { what: "resources", name: name.into() }.into()));
        stage.recipe().resources.remove(name).unwrap();
    }
    stage.recipe().push(Node::group("thrice", []).multisamples("depth", 3));
    assert!(matches!(stage.try_render(), Err(FrameError::Bake(BakeError::Target { .. }))));
    drop(stage.recipe().replace("thrice", Node::pass("mine", copy()).reads([SCREEN]).writes(["hdr"])).unwrap());
    assert_eq!(stage.try_render(), Err(BakeError::ScreenRead { pass: "mine".into() }.into()));
    drop(stage.recipe().remove("mine").unwrap());
    ["display", "final"].into_iter().for_each(|name| stage.switch(name, false));
    assert_eq!(stage.try_render(), Err(BakeError::ScreenNotWritten.into()));
    stage.switch("display", true);
    stage.picture().assert_shows(0.0, 0.0, RED);
}

#[test]
fn nodes_and_resources_are_found_by_name_and_type() {
    let mut recipe = Recipe::forward();
    assert_eq!(
        recipe.set_enabled("blom", true).unwrap_err().to_string(),
        r#"there is no pass or group named "blom"; did you mean "bloom"?"#
    );
    assert!(matches!(
        recipe.resources.get::<Fog>("qqq"),
        Err(RecipeError::UnknownResource { nearest: Nearest(None), .. })
    ));
    let message = recipe.resources.get_mut::<Fog>("bloom").unwrap_err().to_string();
    assert!(message.contains("Bloom, not a") && message.ends_with("Fog"), "{message}");
}

#[test]
fn the_graph_shows_shared_render_passes_and_their_loads_and_stores() {
    let mut process = RenderingProcess::forward(&GPU.device);
    let render_passes = |graph: String| {
        let label = |line: &str| line.split('"').nth(1).map(|label| label.trim().to_owned());
        let groups = graph.split("subgraph").skip(1).map(|group| {
            group.split("  end").next().unwrap().lines().filter_map(label).collect::<Vec<_>>().join(" | ")
        });
        groups.collect::<Vec<_>>()
    };
    let expected = [
        "depth: clear, store | depth-first",
        "hdr: clear, store<br>depth: load, discard | opaque | transparent | post-process",
        "screen: clear, store | tone mapping | final",
    ];
    assert_eq!(render_passes(process.mermaid().unwrap()), expected);
    process.recipe.set_enabled("msaa", true).unwrap();
    assert!(render_passes(process.mermaid().unwrap())[1].starts_with("hdr: clear, discard, resolve<br>"));

    process.recipe.push(Node::pass("a\"] --> x[<b>\n%%", FinalPass).writes([SCREEN]));
    assert!(process.mermaid().unwrap().contains("[\"a#34;#93; --#62; x#91;#60;b#62;#10;#37;#37;\"]\n"));
}
