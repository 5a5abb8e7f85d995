//! Layouts: where a renderer wants each binding and each support value, and what it can supply.

mod block;
mod presets;
mod ranges;

use serde::{Deserialize, Serialize};

pub use self::block::{BlockBuffer, BlockWord, RendererBlock, TextureScales};
pub use self::ranges::{BindingRange, BindingRanges};
use crate::keyed::flags;
use crate::{Api, Profile};

flags! {
    /// What a renderer can bind, beyond the guest's own buffers and textures. What it cannot takes
    /// another path, or is refused by name.
    Supplies, Supply {
        /// The table from guest addresses to device addresses.
        memory_map,
        /// The word with which invocations take turns at a 64-bit atomic operation.
        lock,
        /// Room for the shared memory that the host lacks.
        workgroup_scratch,
        /// A constant bank as a storage buffer.
        banks_as_storage,
        /// The buffers and passes of a draw whose geometry stage or transform feedback is emulated.
        emulated_draws,
        /// The guest's whole texture and sampler pools, as arrays.
        pools,
        /// A texture whose index in the pool is a constant.
        constant_textures,
        /// A sampler whose index in the pool is a constant.
        constant_samplers,
        /// A view of an image as `r32_sint`.
        r32_sint_views,
        /// A texture at the guest's resolution, where its binding is not `rescalable`.
        unscaled_textures,
    }
}

/// How an existing renderer binds a pipeline. The default has one counter, our own support
/// blocks, and no supplies.
///
/// ```
/// # use heaviside_profile::{Layout, Profile};
/// let mut layout = Layout::yuzu();
/// layout.supplies.lock = true;
/// let profile = Profile::vulkan().with_layout(Some(layout));
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Layout {
    /// Whether its Vulkan pipelines leave the origin of the tessellation domain at the upper left.
    /// Shaders then name the opposite winding.
    pub upper_left_domain: bool,
    /// The numbers set aside for each kind and stage on Vulkan. Without them Vulkan has one counter.
    /// OpenGL always has a counter for each of its four kinds.
    pub ranges: Option<BindingRanges>,
    /// The block that the renderer fills. Without one, each stage has a support block of its own.
    pub block: Option<RendererBlock>,
    /// What the renderer can bind.
    pub supplies: Supplies,
}

impl Layout {
    /// Why no renderer can be like this, if none can.
    pub(crate) fn contradiction(&self) -> Option<&'static str> {
        let buffer = self.block.as_ref().and_then(|block| block.buffer);
        let scales = self.block.as_ref().and_then(|block| block.texture_scales);
        if self.ranges.as_ref().is_some_and(|ranges| ranges.overlap(buffer)) {
            Some("the layout gives one binding number two uses")
        } else if self.ranges.is_some() && matches!(scales, Some(TextureScales::Bits { .. })) {
            Some("a layout with `ranges` cannot keep `texture_scales` as bits")
        } else {
            self.block.as_ref()?.contradiction()
        }
    }
}

impl Profile {
    /// Whether the renderer can bind this. Without a layout it can bind everything.
    #[inline]
    pub fn supplies(&self, supply: Supply) -> bool {
        self.layout.as_ref().is_none_or(|layout| layout.supplies[supply])
    }

    /// The layout's ranges, where the API has them.
    #[inline]
    pub fn binding_ranges(&self) -> Option<&BindingRanges> {
        self.layout.as_ref()?.ranges.as_ref().filter(|_| self.api == Api::Vulkan)
    }

    /// Whether the origin of the tessellation domain is at the upper left, which OpenGL's never is.
    pub fn has_upper_left_domain(&self) -> bool {
        self.api == Api::Vulkan && self.layout.as_ref().is_some_and(|it| it.upper_left_domain)
    }

    /// The layout's block.
    #[inline]
    pub fn renderer_block(&self) -> Option<&RendererBlock> {
        self.layout.as_ref()?.block.as_ref()
    }
}
