//! The drivers that a file can name.

use heaviside::{ConstantAddress, DescriptorTable, PipelineState, Source, Stage};
use heaviside_registers::Convention;
use serde::{Deserialize, Serialize};

use crate::SymbolKind;

/// Where each stage's handles start in deko3d's constant buffer 0.
const DEKO3D_HANDLES: [u16; 6] = [0x10, 0x1b0, 0x350, 0x4f0, 0x690, 0xa0];
/// How many bindings of these kinds a source may have.
const SAMPLERS: u16 = 32;
const IMAGES: u16 = 8;

/// Where a CUDA kernel's parameters start in constant buffer 0.
pub(crate) const KERNEL_PARAMETERS: u16 = kernel_descriptors(0).first.offset;

/// The guest driver that a program was compiled for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Driver {
    /// NVIDIA's Switch driver, which retail games use.
    Nvn,
    /// The homebrew driver.
    Deko3d,
    /// CUDA.
    Cuda,
}

impl Driver {
    /// The driver that a state comes from, going by where it keeps literals and handles.
    pub fn of(state: &PipelineState) -> Self {
        match state.texture_handle_bank {
            _ if state.literal_bank == Some(Self::Cuda.literal_bank()) => Self::Cuda,
            bank if bank == Self::Deko3d.texture_handle_bank() => Self::Deko3d,
            _ => Self::Nvn,
        }
    }

    /// The `binding` in a GLSL source for which its compiler would look there, if there is one.
    pub fn source_binding(self, stage: Stage, kind: SymbolKind, source: Source) -> Option<u32> {
        let among = |address: ConstantAddress, first: ConstantAddress, stride: u16, count: u16| {
            let distance = address.offset.checked_sub(first.offset)?;
            let is_one = address.bank == first.bank && distance % stride == 0;
            (is_one && distance / stride < count).then(|| (distance / stride).into())
        };
        match (self, source) {
            (Self::Cuda, _) => None,
            (Self::Deko3d, Source::Bank(bank)) => bank.checked_sub(2).map(u32::from),
            (Self::Nvn, Source::Bank(bank)) => bank.checked_sub(3).map(u32::from),
            (_, Source::Descriptor(address)) => {
                let table = self.storage_descriptors(stage);
                among(address, table.first, 16, table.count)
            }
            (_, Source::Handle { location, .. }) if location.first.as_constant().is_none() => {
                let (first, stride) = match self {
                    Self::Deko3d => (DEKO3D_HANDLES[stage as usize], 4),
                    _ => (0x20, 8),
                };
                let (offset, count) = match kind {
                    SymbolKind::Image => (first + SAMPLERS * stride, IMAGES),
                    _ => (first, SAMPLERS),
                };
                let first = ConstantAddress { bank: self.texture_handle_bank(), offset };
                among(location.first.address, first, stride, count)
            }
            _ => None,
        }
    }

    /// Where it keeps things in the constant buffers.
    pub const fn convention(self) -> &'static Convention {
        match self {
            Self::Nvn => &Convention::NVN,
            Self::Deko3d => &Convention::DEKO3D,
            Self::Cuda => &Convention::CUDA,
        }
    }

    /// The constant buffer that holds the compiler's own constants and jump tables.
    pub const fn literal_bank(self) -> u8 {
        self.convention().literal_bank.expect("each of these drivers has one")
    }

    /// The constant buffer that holds the handles of bound textures.
    pub const fn texture_handle_bank(self) -> u8 {
        self.convention().graphics_handle_bank
    }

    /// The buffer descriptors of a stage.
    pub(crate) fn storage_descriptors(self, stage: Stage) -> DescriptorTable {
        self.convention().storage_descriptors[stage as usize]
    }

    /// The state that follows from the driver alone.
    pub fn state(self) -> PipelineState {
        let mut state = PipelineState::default();
        state.texture_handle_bank = self.texture_handle_bank();
        self.convention().apply(false, &mut state);
        state
    }
}

/// The parameters of a CUDA kernel, seen as storage descriptors.
pub(crate) const fn kernel_descriptors(parameter_bytes: u16) -> DescriptorTable {
    let table = Convention::CUDA.storage_descriptors[Stage::Compute as usize];
    DescriptorTable { count: parameter_bytes / 16, ..table }
}
