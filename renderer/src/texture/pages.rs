//! Textures of one size and format share array textures, so that their objects share draws.

use foldhash::HashMap;

use super::{Class, StagedTexture};
use crate::gpu::{self, Recovery, Transfer};
use crate::{TextureError, Usage};

/// Each new page of a class is as large as all before it, within these sizes. So a lone texture
/// wastes little, and one of 2048² or more stands alone.
const PAGE_BYTES: std::ops::Range<u64> = 1 << 18..1 << 25;
/// The material table has 16 bits for a layer.
const MOST_LAYERS: u32 = 1 << u16::BITS;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct PageId(u64);

#[derive(Clone, Copy)]
pub(crate) struct TexturePlace {
    pub(crate) page: PageId,
    pub(crate) layer: u16,
}

struct Page {
    view: wgpu::TextureView,
    /// The host's own textures have none, and take no others in.
    class: Option<Class>,
    layers: u32,
    free_layers: Vec<u16>,
}

#[derive(Default)]
struct ClassPages {
    with_room: Vec<PageId>,
    layers: u32,
}

#[derive(Default)]
pub(crate) struct TexturePages {
    pages: HashMap<PageId, Page>,
    classes: HashMap<Class, ClassPages>,
    pages_made: u64,
    bin: gpu::Bin,
}

impl TexturePages {
    pub(crate) fn view(&self, page: PageId) -> &wgpu::TextureView {
        &self.pages[&page].view
    }

    pub(crate) fn is_external(&self, page: PageId) -> bool {
        self.pages[&page].class.is_none()
    }

    pub(crate) fn usage(&self) -> Usage {
        let usage = |page: &Page| {
            let (bytes, layers) = (page.class.map_or(0, Class::bytes), u64::from(page.layers));
            Usage { used: bytes * (layers - page.free_layers.len() as u64), reserved: bytes * layers }
        };
        self.pages.values().map(usage).sum()
    }

    /// The game's textures get their successors from `external`.
    pub(crate) fn recover(&mut self, own: &Recovery, external: &Recovery) {
        for Page { view, class, layers, .. } in self.pages.values_mut() {
            *view = array_view(&class.map_or(external, |_| own).texture(view.texture()), *layers);
        }
    }

    /// Makes a place for a texture. Returns it with the transfers that fill it.
    pub(crate) fn add(&mut self, device: &wgpu::Device, texture: StagedTexture) -> (TexturePlace, Vec<Transfer>) {
        let open = self.classes.entry(texture.class).or_default().with_room.last().copied();
        let place = self.take_layer(open, device, texture.class);
        (place, texture.into_layer(self.view(place.page).texture(), place.layer))
    }

    /// The transfers that take a part of a texture to its place.
    pub(crate) fn address(&self, place: TexturePlace, part: StagedTexture) -> Result<Vec<Transfer>, TextureError> {
        let page = &self.pages[&place.page];
        let is_alike = page.class == Some(part.class);
        if is_alike { Ok(part.into_layer(page.view.texture(), place.layer)) } else { Err(TextureError::NotAlike) }
    }

    /// Shows the first layer of a texture that the host owns.
    pub(crate) fn add_external(
        &mut self,
        device: &wgpu::Device,
        texture: &wgpu::Texture,
    ) -> Result<TexturePlace, TextureError> {
        let sample_type = texture.format().sample_type(None, Some(device.features()));
        if texture.dimension() != wgpu::TextureDimension::D2
            || texture.sample_count() != 1
            || !texture.usage().contains(wgpu::TextureUsages::TEXTURE_BINDING)
            || sample_type != Some(wgpu::TextureSampleType::Float { filterable: true })
        {
            return Err(TextureError::NotSampleable);
        }
        Ok(TexturePlace { page: self.add_page(texture, None, 1), layer: 0 })
    }

    pub(crate) fn remove(&mut self, place: TexturePlace) {
        let page = self.pages.get_mut(&place.page).expect("a texture keeps its page alive");
        page.free_layers.push(place.layer);
        let is_empty = page.class.is_none() || page.free_layers.len() == page.layers as usize;
        if let Some(class) = page.class.and_then(|class| self.classes.get_mut(&class)) {
            if is_empty {
                class.with_room.retain(|&other| other != place.page);
                class.layers -= page.layers;
            } else if page.free_layers.len() == 1 {
                class.with_room.push(place.page);
            }
        }
        if is_empty {
            self.bin.throw(self.pages.remove(&place.page));
        }
    }

    /// Takes a layer of the `open` page, or of a new one.
    fn take_layer(&mut self, open: Option<PageId>, device: &wgpu::Device, class: Class) -> TexturePlace {
        let id = open.unwrap_or_else(|| self.add_pooled_page(device, class));
        let page = self.pages.get_mut(&id).expect("pages with room exist");
        let layer = page.free_layers.pop().expect("the page has room");
        if page.free_layers.is_empty() {
            self.classes.entry(class).or_default().with_room.pop();
        }
        TexturePlace { page: id, layer }
    }

    fn add_pooled_page(&mut self, device: &wgpu::Device, class: Class) -> PageId {
        let layer_bytes = class.bytes();
        let bytes = (u64::from(self.classes[&class].layers) * layer_bytes).clamp(PAGE_BYTES.start, PAGE_BYTES.end);
        let layers = ((bytes / layer_bytes) as u32).clamp(1, device.limits().max_texture_array_layers.min(MOST_LAYERS));

        let usage = wgpu::TextureUsages::TEXTURE_BINDING | wgpu::TextureUsages::COPY_DST;
        let mut descriptor = gpu::texture_descriptor("texture page", class.size, class.format, usage);
        descriptor.size.depth_or_array_layers = layers;
        descriptor.texture_binding_view_dimension = Some(wgpu::TextureViewDimension::D2Array);
        descriptor.mip_level_count = class.levels;

        let id = self.add_page(&device.create_texture(&descriptor), Some(class), layers);
        let pages = self.classes.entry(class).or_default();
        pages.with_room.push(id);
        pages.layers += layers;
        id
    }

    fn add_page(&mut self, texture: &wgpu::Texture, class: Option<Class>, layers: u32) -> PageId {
        let view = array_view(texture, layers);
        self.pages_made += 1;
        let free_layers = (0..layers).rev().map(|layer| layer as u16).collect();
        self.pages.insert(PageId(self.pages_made), Page { view, class, layers, free_layers });
        PageId(self.pages_made)
    }
}

fn array_view(texture: &wgpu::Texture, layers: u32) -> wgpu::TextureView {
    texture.create_view(&wgpu::TextureViewDescriptor {
        dimension: Some(wgpu::TextureViewDimension::D2Array),
        usage: Some(wgpu::TextureUsages::TEXTURE_BINDING),
        array_layer_count: Some(layers),
        ..Default::default()
    })
}
