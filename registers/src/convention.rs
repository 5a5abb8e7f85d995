//! Where each of the guest's drivers keeps things in the constant buffers.

use heaviside::{ConstantAddress, DescriptorTable, DrawParameters, PipelineState};

/// What a driver and its compiler have agreed on, and no register says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Convention {
    /// The constant buffer in which it keeps the handles of a draw's textures.
    pub graphics_handle_bank: u8,
    /// The same for a dispatch.
    pub compute_handle_bank: u8,
    /// The constant buffer whose contents ship with the code.
    pub literal_bank: Option<u8>,
    /// Where it keeps the parameters of a draw.
    pub draw_parameters: Option<DrawParameters>,
    /// Where it keeps each stage's storage descriptors.
    pub storage_descriptors: [DescriptorTable; 6],
}

impl Convention {
    /// NVIDIA's Switch driver, which retail games use.
    pub const NVN: Self = Self {
        graphics_handle_bank: 2,
        compute_handle_bank: 2,
        literal_bank: Some(1),
        draw_parameters: Some(draw_parameters(0, 0x640)),
        storage_descriptors: tables([0; 6], [0x110, 0x210, 0x310, 0x410, 0x510, 0x310], 16),
    };

    /// The homebrew driver deko3d.
    pub const DEKO3D: Self = Self {
        graphics_handle_bank: 0,
        compute_handle_bank: 0,
        literal_bank: Some(1),
        draw_parameters: Some(draw_parameters(0, 0)),
        storage_descriptors: tables([0; 6], [0xb0, 0x250, 0x3f0, 0x590, 0x730, 0x140], 16),
    };

    /// Mesa's OpenGL driver, nouveau, which homebrew uses too. Its compiler has no literal bank.
    pub const MESA: Self = Self {
        graphics_handle_bank: 15,
        compute_handle_bank: 7,
        literal_bank: None,
        draw_parameters: Some(draw_parameters(15, 0x1a0)),
        storage_descriptors: tables([15, 15, 15, 15, 15, 7], [0x2a0; 6], 32),
    };

    /// CUDA, whose kernel parameters stand in for storage descriptors.
    pub const CUDA: Self = Self {
        graphics_handle_bank: 0,
        compute_handle_bank: 0,
        literal_bank: Some(2),
        draw_parameters: None,
        storage_descriptors: tables([0; 6], [0x140; 6], 16),
    };

    /// The one of the Switch's three drivers that keeps texture handles in this constant buffer.
    pub fn of_handle_bank(bank: u8) -> Option<&'static Self> {
        let drivers = [&Self::NVN, &Self::DEKO3D, &Self::MESA];
        drivers
            .into_iter()
            .find(|it| [it.graphics_handle_bank, it.compute_handle_bank].contains(&bank))
    }

    /// Sets the parts of a state that follow from it. In an indirect draw, the constant buffers
    /// lack the draw's parameters, so shaders take them from the host.
    pub fn apply(&self, is_indirect: bool, state: &mut PipelineState) {
        state.literal_bank = self.literal_bank;
        state.draw_parameters = self.draw_parameters.filter(|_| is_indirect);
        state.storage_descriptors = self.storage_descriptors.map(Some);
    }
}

const fn draw_parameters(bank: u8, offset: u16) -> DrawParameters {
    DrawParameters {
        base_vertex: ConstantAddress { bank, offset },
        base_instance: ConstantAddress { bank, offset: offset + 4 },
        draw_index: ConstantAddress { bank, offset: offset + 8 },
    }
}

const fn tables(banks: [u8; 6], offsets: [u16; 6], count: u16) -> [DescriptorTable; 6] {
    let mut tables = [DescriptorTable { first: ConstantAddress { bank: 0, offset: 0 }, count }; 6];
    let mut stage = 0;
    while stage < tables.len() {
        tables[stage].first = ConstantAddress { bank: banks[stage], offset: offsets[stage] };
        stage += 1;
    }
    tables
}
