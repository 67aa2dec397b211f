//! How a texture is read.

use wgpu::FilterMode;

/// What lies outside a texture.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Wrap {
    /// The texture again.
    Repeat,
    /// Its mirror image.
    Mirror,
    /// The colour at its edge.
    Clamp,
}

/// Filtering and wrapping. The default is trilinear and repeats.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Sampler {
    /// Along U and along V.
    pub wrap: [Wrap; 2],
    /// The filter where texels are larger than pixels.
    pub magnify: FilterMode,
    /// The filter where they are smaller.
    pub minify: FilterMode,
    /// The filter between mipmaps, or `None` to read only the full size.
    pub mipmaps: Option<FilterMode>,
    /// The most samples along a slanted surface. It counts only when all filters are linear.
    pub anisotropy: u8,
}

impl Default for Sampler {
    fn default() -> Self {
        let linear = FilterMode::Linear;
        Self { wrap: [Wrap::Repeat; 2], magnify: linear, minify: linear, mipmaps: Some(linear), anisotropy: 1 }
    }
}

impl Sampler {
    pub(crate) fn create(self, device: &wgpu::Device) -> wgpu::Sampler {
        let [address_mode_u, address_mode_v] = self.wrap.map(|wrap| match wrap {
            Wrap::Repeat => wgpu::AddressMode::Repeat,
            Wrap::Mirror => wgpu::AddressMode::MirrorRepeat,
            Wrap::Clamp => wgpu::AddressMode::ClampToEdge,
        });
        let all_linear = [Some(self.magnify), Some(self.minify), self.mipmaps] == [Some(FilterMode::Linear); 3];
        device.create_sampler(&wgpu::SamplerDescriptor {
            address_mode_u,
            address_mode_v,
            mag_filter: self.magnify,
            min_filter: self.minify,
            mipmap_filter: match self.mipmaps {
                Some(FilterMode::Linear) => wgpu::MipmapFilterMode::Linear,
                _ => wgpu::MipmapFilterMode::Nearest,
            },
            // Just above zero, because at zero the minification filter would never be chosen.
            lod_max_clamp: if self.mipmaps.is_some() { 32.0 } else { 0.25 },
            anisotropy_clamp: if all_linear { self.anisotropy.clamp(1, 16).into() } else { 1 },
            ..Default::default()
        })
    }
}
