//! The words of a support block, from the registers, from memory and from the renderer.

use heaviside::{ConstantAddress, DrawValues, HandleLocation, Profile, Stage};

use crate::{Memory, RegisterGuest, Span};

/// The values of a support block that the 3D engine's registers hold.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct RasterValues {
    /// The guest's width and height of the render area.
    pub render_area: [f32; 2],
    /// The reference of the alpha test.
    pub alpha_reference: f32,
    /// The size of points whose program does not decide it.
    pub point_size: f32,
    /// The samples in each pixel of the render targets.
    pub sample_count: u32,
    /// The four outer and two inner levels of tessellation without a control stage.
    pub tessellation_levels: [f32; 6],
}

/// The values of a support block that only the renderer knows.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct HostValues<'a> {
    /// The profile's limit of that name.
    pub storage_alignment: u32,
    /// The first instance of the host's draw.
    pub base_instance: u32,
    /// The host size of the render targets, divided by the guest's.
    pub render_scale: f32,
    /// The same for the texture at an index of the pool.
    pub texture_scale: &'a dyn Fn(u32) -> f32,
    /// The layer that is attached, in a draw that is repeated for each.
    pub drawn_layer: u32,
    /// The guest's viewport that stands in viewport 0, in a draw that is repeated for each.
    pub drawn_viewport: u32,
}

impl HostValues<'_> {
    /// The values of a draw in which nothing is scaled or repeated.
    pub fn new(profile: &Profile, base_instance: u32) -> Self {
        Self {
            storage_alignment: profile.limits.storage_alignment,
            base_instance,
            render_scale: 1.0,
            texture_scale: &|_| 1.0,
            drawn_layer: 0,
            drawn_viewport: 0,
        }
    }
}

impl<M: Memory> RegisterGuest<'_, M> {
    /// What [`SupportBlock::fill`](heaviside::SupportBlock::fill) takes, for a shader's guest stage.
    pub fn support_values(&self, stage: Stage, host: HostValues<'_>) -> impl DrawValues {
        Values { guest: self, stage, host }
    }
}

struct Values<'a, 'b, 'c, M> {
    guest: &'a RegisterGuest<'b, M>,
    stage: Stage,
    host: HostValues<'c>,
}

impl<M: Memory> DrawValues for Values<'_, '_, '_, M> {
    fn storage_remainder(&self, descriptor: ConstantAddress) -> u32 {
        let address = self.guest.pointer(self.stage, descriptor);
        Span { address, bytes: 0 }.aligned(self.host.storage_alignment).1
    }

    fn render_area(&self) -> [f32; 2] {
        self.guest.engine.raster.render_area
    }

    fn alpha_reference(&self) -> f32 {
        self.guest.engine.raster.alpha_reference
    }

    fn point_size(&self) -> f32 {
        self.guest.engine.raster.point_size
    }

    fn texture_scale(&self, texture: &HandleLocation) -> f32 {
        let handle = self.guest.handle(self.stage, texture, 0);
        handle.map_or(1.0, |handle| (self.host.texture_scale)(handle.texture))
    }

    fn render_scale(&self) -> f32 {
        self.host.render_scale
    }

    fn base_instance(&self) -> u32 {
        self.host.base_instance
    }

    fn sample_count(&self) -> u32 {
        self.guest.engine.raster.sample_count
    }

    fn tessellation_level(&self, level: u8) -> f32 {
        self.guest.engine.raster.tessellation_levels[usize::from(level)]
    }

    fn drawn_layer(&self) -> u32 {
        self.host.drawn_layer
    }

    fn drawn_viewport(&self) -> u32 {
        self.host.drawn_viewport
    }
}
