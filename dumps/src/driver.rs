//! The drivers that a file can name.

use heaviside::{DescriptorTable, PipelineState, Stage};
use heaviside_registers::Convention;
use serde::{Deserialize, Serialize};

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
