//! The command line that every engine's stress program shares.

use std::path::PathBuf;

use clap::value_parser;

use crate::{Crowd, Layout, Workload};

/// The named workloads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Preset {
    /// 5,000 mixed objects under sun shadows.
    Small,
    /// 1,600,000 still cubes around the camera.
    Cubes,
    /// 100,000 objects, all moving.
    Swarm,
    /// 200,000 objects, all blended.
    Glass,
    /// 200,000 objects with 1,000 meshes, 10,000 materials and 1,000 textures.
    Variety,
    /// 50,000 objects under sun shadows and 8 shadowed lamps.
    Lamps,
    /// 200,000 objects, 2,000 of them replaced in each frame.
    Churn,
    /// 1,000,000 objects with some of everything.
    World,
}

impl Preset {
    /// The scene that this name stands for.
    #[rustfmt::skip]
    pub fn workload(self) -> Workload {
        let sized = |objects, meshes, materials, textures| {
            Workload { objects, meshes, materials, textures, ..Workload::default() }
        };
        match self {
            Self::Small => Workload { moving: 0.1, transparent: 0.05, sun_shadows: true, ..sized(5000, 20, 50, 10) },
            Self::Cubes => Workload { layout: Layout::Shell, ..sized(1_600_000, 1, 1, 0) },
            Self::Swarm => Workload { moving: 1.0, ..sized(100_000, 10, 10, 0) },
            Self::Glass => Workload { transparent: 1.0, ..sized(200_000, 4, 100, 0) },
            Self::Variety => sized(200_000, 1000, 10_000, 1000),
            Self::Lamps => Workload { moving: 0.1, sun_shadows: true, lamps: 8, ..sized(50_000, 50, 100, 0) },
            Self::Churn => Workload { churn: 2000, ..sized(200_000, 100, 100, 0) },
            Self::World => Workload {
                moving: 0.02, transparent: 0.02, churn: 100, sun_shadows: true, lamps: 4,
                ..sized(1_000_000, 200, 1000, 100)
            },
        }
    }
}

/// Flags that choose the scene. Each overrides the preset.
#[derive(Clone, Debug, Default, PartialEq, clap::Args)]
#[command(next_help_heading = "Scene")]
pub struct SceneFlags {
    /// Start from a named workload
    #[arg(long)]
    preset: Option<Preset>,
    /// How objects are spread out [default: field]
    #[arg(long)]
    layout: Option<Layout>,
    /// Objects alive in every frame [default: 10000]
    #[arg(long)]
    objects: Option<u32>,
    /// Distinct box meshes [default: 1]
    #[arg(long, value_parser = value_parser!(u32).range(1..))]
    meshes: Option<u32>,
    /// Distinct materials [default: 1]
    #[arg(long, value_parser = value_parser!(u32).range(1..))]
    materials: Option<u32>,
    /// Distinct textures [default: 0]
    #[arg(long)]
    textures: Option<u32>,
    /// Share of objects that move, from 0 to 1 [default: 0]
    #[arg(long, value_parser = share)]
    moving: Option<f32>,
    /// Share of objects that are blended, from 0 to 1 [default: 0]
    #[arg(long, value_parser = share)]
    transparent: Option<f32>,
    /// Objects replaced in each frame [default: 0]
    #[arg(long)]
    churn: Option<u32>,
    /// Let the sun cast shadows
    #[arg(long)]
    sun_shadows: bool,
    /// Shadow-casting point lights [default: 0]
    #[arg(long)]
    lamps: Option<u32>,
    /// Moving point lights without shadows [default: 0]
    #[arg(long)]
    lights: Option<u32>,
    /// Shadow-casting spot lights [default: 0]
    #[arg(long)]
    spots: Option<u32>,
    /// Make each object an animated copy of this glTF file
    #[arg(long, value_name = "FILE", conflicts_with_all = ["preset", "meshes", "materials", "textures", "moving", "transparent", "churn"])]
    model: Option<PathBuf>,
    /// What the model's size is multiplied by [default: 1]
    #[arg(long, requires = "model")]
    model_scale: Option<f32>,
    /// Varies every random choice [default: 1]
    #[arg(long)]
    seed: Option<u64>,
}

impl SceneFlags {
    /// Whether no scene flag was given.
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// The copies of a model that take the place of the boxes, if any do.
    pub fn crowd(&self) -> Option<Crowd> {
        Some(Crowd { model: self.model.clone()?, scale: self.model_scale.unwrap_or(1.0), workload: self.workload() })
    }

    /// The scene that the flags describe.
    pub fn workload(&self) -> Workload {
        let base = self.preset.map(Preset::workload).unwrap_or_default();
        Workload {
            layout: self.layout.unwrap_or(base.layout),
            objects: self.objects.unwrap_or(base.objects),
            meshes: self.meshes.unwrap_or(base.meshes),
            materials: self.materials.unwrap_or(base.materials),
            textures: self.textures.unwrap_or(base.textures),
            moving: self.moving.unwrap_or(base.moving),
            transparent: self.transparent.unwrap_or(base.transparent),
            churn: self.churn.unwrap_or(base.churn),
            sun_shadows: self.sun_shadows || base.sun_shadows,
            lamps: self.lamps.unwrap_or(base.lamps),
            lights: self.lights.unwrap_or(base.lights),
            spots: self.spots.unwrap_or(base.spots),
            seed: self.seed.unwrap_or(base.seed),
        }
    }
}

fn share(text: &str) -> Result<f32, &'static str> {
    text.parse().ok().filter(|share| (0.0..=1.0).contains(share)).ok_or("expected a number from 0 to 1")
}

/// What executes the frame's commands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Backend {
    /// The best adapter at hand. Headless frames wait for it.
    Auto,
    /// Validation and buffer copies but no shaders, which measures the CPU frame. Implies --headless.
    Noop,
}

/// Flags that say how to run and time the scene.
#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Run")]
pub struct RunFlags {
    /// What executes the frame's commands
    #[arg(long, default_value = "auto")]
    pub backend: Backend,
    /// Width in pixels
    #[arg(long, default_value_t = 1280, value_parser = value_parser!(u32).range(1..))]
    pub width: u32,
    /// Height in pixels
    #[arg(long, default_value_t = 720, value_parser = value_parser!(u32).range(1..))]
    pub height: u32,
    /// Worker threads [default: one per core]
    #[arg(long, value_parser = value_parser!(u16).range(1..))]
    pub threads: Option<u16>,
    /// Untimed frames before the timed ones [default: 20]
    #[arg(long)]
    pub warmup: Option<u32>,
    /// Timed frames [default: 100]
    #[arg(long, value_parser = value_parser!(u32).range(1..))]
    pub frames: Option<u32>,
    /// Save the last frame
    #[arg(long, value_name = "FILE.png")]
    pub screenshot: Option<PathBuf>,
    /// Print the report as one JSON object, on the last line
    #[arg(long)]
    pub json: bool,
}

impl RunFlags {
    /// The numbers of the timed frames. Those before them are warm-up.
    pub fn timed_frames(&self) -> std::ops::Range<u32> {
        let warmup = self.warmup.unwrap_or(20);
        warmup..warmup.saturating_add(self.frames.unwrap_or(100))
    }
}
