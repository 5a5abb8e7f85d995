//! Where each driver keeps things in the constant buffers.

use heaviside::{ConstantAddress, DescriptorTable, DrawParameters, PipelineState, Stage};
use serde::{Deserialize, Serialize};

/// Where a CUDA kernel's parameters start in constant buffer 0.
pub(crate) const KERNEL_PARAMETERS: u16 = 0x140;

pub(crate) const NVN_DRAW_PARAMETERS: DrawParameters = DrawParameters {
    base_vertex: ConstantAddress { bank: 0, offset: 0x640 },
    base_instance: ConstantAddress { bank: 0, offset: 0x644 },
    draw_index: ConstantAddress { bank: 0, offset: 0x648 },
};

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
    /// The constant buffer that holds the compiler's own constants and jump tables.
    pub const fn literal_bank(self) -> u8 {
        if matches!(self, Self::Cuda) { 2 } else { 1 }
    }

    /// The constant buffer that holds the handles of bound textures.
    pub const fn texture_handle_bank(self) -> u8 {
        if matches!(self, Self::Nvn) { 2 } else { 0 }
    }

    /// The buffer descriptors of a stage.
    pub(crate) fn storage_descriptors(self, stage: Stage) -> DescriptorTable {
        let starts = match self {
            Self::Nvn => [0x110, 0x210, 0x310, 0x410, 0x510, 0x310],
            Self::Deko3d => [0xb0, 0x250, 0x3f0, 0x590, 0x730, 0x140],
            Self::Cuda => [KERNEL_PARAMETERS; 6],
        };
        descriptor_table(starts[stage as usize], 16)
    }

    /// The state that follows from the driver alone.
    pub fn state(self) -> PipelineState {
        let mut state = PipelineState::default();
        state.texture_handle_bank = self.texture_handle_bank();
        state.literal_bank = Some(self.literal_bank());
        state.storage_descriptors = Stage::ALL.map(|stage| Some(self.storage_descriptors(stage)));
        state
    }
}

/// The parameters of a CUDA kernel, seen as storage descriptors.
pub(crate) fn kernel_descriptors(parameter_bytes: u16) -> DescriptorTable {
    descriptor_table(KERNEL_PARAMETERS, parameter_bytes / 16)
}

fn descriptor_table(offset: u16, count: u16) -> DescriptorTable {
    DescriptorTable { first: ConstantAddress { bank: 0, offset }, count }
}
