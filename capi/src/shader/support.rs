//! The words of a shader's support block.

use crate::boundary::Growable;
use crate::guest::HandleLocation;
use crate::state::ConstantAddress;

/// What a word of a support block holds.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SupportKind {
    /// An integer: bytes from the start of the range bound for the descriptor at `address` to the
    /// guest's address.
    StorageRemainder,
    /// A float: the host size of the texture that `handle` names, divided by the guest's.
    TextureScale,
    /// A float: the host size of the render targets, divided by the guest's.
    RenderScale,
    /// A float: the guest's width of the render area.
    RenderWidth,
    /// A float: the guest's height of the render area.
    RenderHeight,
    /// A float: the reference of the alpha test.
    AlphaReference,
    /// A float: the fixed point size.
    PointSize,
    /// An integer: the first instance of the draw.
    BaseInstance,
    /// An integer: the samples in each pixel of the render targets.
    SampleCount,
    /// A float: outer level 0 of tessellation without a control stage.
    OuterLevel0,
    /// A float: outer level 1 of tessellation without a control stage.
    OuterLevel1,
    /// A float: outer level 2 of tessellation without a control stage.
    OuterLevel2,
    /// A float: outer level 3 of tessellation without a control stage.
    OuterLevel3,
    /// A float: inner level 0 of tessellation without a control stage.
    InnerLevel0,
    /// A float: inner level 1 of tessellation without a control stage.
    InnerLevel1,
    /// An integer: the layer that is attached, in a draw that is repeated for each.
    DrawnLayer,
    /// An integer: the guest's viewport that stands in viewport 0, in a draw that is repeated for each.
    DrawnViewport,
}

const LEVELS: [SupportKind; 6] = {
    use SupportKind::*;
    [OuterLevel0, OuterLevel1, OuterLevel2, OuterLevel3, InnerLevel0, InnerLevel1]
};

/// One 32-bit word of a support block, which the embedder fills at each draw.
#[repr(C)]
pub struct SupportWord {
    /// The size of this struct.
    pub size: usize,
    /// What it holds.
    pub kind: SupportKind,
    /// The storage descriptor concerned.
    pub address: ConstantAddress,
    /// The texture concerned.
    pub handle: HandleLocation,
}

// SAFETY: after the size, it has integers and an enumeration that starts at zero.
unsafe impl Growable for SupportWord {}

impl From<&heaviside::SupportValue> for SupportWord {
    fn from(value: &heaviside::SupportValue) -> Self {
        use heaviside::SupportValue::*;
        let word = |kind| {
            let (address, handle) = Default::default();
            Self { size: size_of::<Self>(), kind, address, handle }
        };
        match *value {
            StorageRemainder(at) => {
                Self { address: at.into(), ..word(SupportKind::StorageRemainder) }
            }
            TextureScale(at) => Self { handle: at.into(), ..word(SupportKind::TextureScale) },
            RenderScale => word(SupportKind::RenderScale),
            RenderWidth => word(SupportKind::RenderWidth),
            RenderHeight => word(SupportKind::RenderHeight),
            AlphaReference => word(SupportKind::AlphaReference),
            PointSize => word(SupportKind::PointSize),
            BaseInstance => word(SupportKind::BaseInstance),
            SampleCount => word(SupportKind::SampleCount),
            TessellationLevel(level) => word(LEVELS[usize::from(level)]),
            DrawnLayer => word(SupportKind::DrawnLayer),
            DrawnViewport => word(SupportKind::DrawnViewport),
        }
    }
}
