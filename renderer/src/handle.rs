//! Generational handles.

use std::fmt;
use std::marker::PhantomData;
use std::num::NonZeroU32;

use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};

/// Names something in one [`Scene`](crate::Scene). Once that is removed the handle is stale for
/// good: it never comes to name something else.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Handle<K> {
    index: u32,
    pub(crate) generation: NonZeroU32,
    pub(crate) scene: SceneId,
    kind: PhantomData<K>,
}

impl<K: Kind> fmt::Debug for Handle<K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}v{}", K::KIND, self.index, self.generation)
    }
}

impl<K> Handle<K> {
    #[inline]
    pub(crate) fn new(scene: SceneId, index: u32, generation: NonZeroU32) -> Self {
        Self { index, generation, scene, kind: PhantomData }
    }

    #[inline]
    pub(crate) fn index(self) -> u32 {
        self.index
    }

    /// The next with its index. An index that has run out of generations retires.
    pub(crate) fn successor(self) -> Option<Self> {
        self.generation.checked_add(1).map(|generation| Self { generation, ..self })
    }
}

/// Tells the kinds of handle apart.
pub trait Kind: Copy {
    /// The name for errors.
    const KIND: HandleKind;
}

macro_rules! kinds {
    ($($(#[$doc:meta])* $alias:ident: $kind:ident = $name:literal,)*) => {
        /// What a [`Handle`] names.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum HandleKind {
            $($(#[$doc])* $kind,)*
        }

        impl fmt::Display for HandleKind {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(match self { $(Self::$kind => $name,)* })
            }
        }

        pub(crate) mod kind {
            $(
                #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
                pub enum $kind {}

                impl super::Kind for $kind {
                    const KIND: super::HandleKind = super::HandleKind::$kind;
                }
            )*
        }

        $($(#[$doc])* pub type $alias = Handle<kind::$kind>;)*
    };
}

kinds! {
    /// An [`Object`](crate::Object) placed in a scene.
    ObjectHandle: Object = "object",
    /// What objects show: a mesh, or one shape of another [`Renderable`](crate::Renderable).
    GeometryHandle: Geometry = "geometry",
    /// A [`Material`](crate::Material).
    MaterialHandle: Material = "material",
    /// A texture.
    TextureHandle: Texture = "texture",
    /// Joints and morph weights, from [`Scene::add_pose`](crate::Scene::add_pose).
    PoseHandle: Pose = "pose",
    /// A [`Light`](crate::Light).
    LightHandle: Light = "light",
    /// A [`Renderable`](crate::Renderable) of the game's own.
    RenderableHandle: Renderable = "renderable",
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct SceneId(u32);

impl SceneId {
    pub(crate) fn unique() -> Self {
        static NEXT: AtomicU32 = AtomicU32::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

/// A number that no other call in this program returns.
pub(crate) fn unique_number() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    NEXT.fetch_add(1, Ordering::Relaxed)
}
