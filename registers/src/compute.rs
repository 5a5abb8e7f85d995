//! The registers of the compute engine, and the descriptor of a launch.

use heaviside::PipelineState;

use crate::method::*;
use crate::words::{Registers, address, bits};
use crate::{Error, Pools, Span};

/// One dispatch: the registers of the compute engine, `MAXWELL_COMPUTE_B`, and its launch descriptor.
#[derive(Clone, Copy, Debug)]
pub struct Compute<'a> {
    registers: Registers<'a, { Compute::WORDS }>,
    launch: &'a [u32; Compute::LAUNCH_WORDS],
}

impl<'a> Compute<'a> {
    /// How far the array of registers must reach.
    pub const WORDS: usize = BINDLESS_TEXTURE / 4 + 1;
    /// The size of a launch descriptor, which NVIDIA calls a QMD.
    pub const LAUNCH_WORDS: usize = 64;

    /// Takes an array of at least [`Compute::WORDS`], in which a method's number is the index.
    pub fn new(
        registers: &'a [u32],
        launch: &'a [u32; Compute::LAUNCH_WORDS],
    ) -> Result<Self, Error> {
        Ok(Self { registers: Registers::new(registers)?, launch })
    }

    /// The address from which the program's address counts.
    pub fn code_region(self) -> u64 {
        self.registers.address(PROGRAM_REGION)
    }

    /// Where the program starts in the code region.
    pub fn program_address(self) -> u32 {
        self.field(256, 32)
    }

    /// The number of workgroups.
    pub fn groups(self) -> [u32; 3] {
        [self.field(384, 32), self.field(416, 16), self.field(432, 16)]
    }

    /// The pools of textures and samplers.
    pub fn pools(self) -> Pools {
        self.registers.pools(self.field(382, 1) == 1)
    }

    /// The eight constant buffers of a launch.
    pub fn banks(self) -> [Span; 8] {
        std::array::from_fn(|bank| {
            let (is_valid, first) = (self.field(640 + bank as u32, 1) == 1, 928 + 64 * bank as u32);
            let address = address(self.field(first + 32, 8), self.field(first, 32));
            let bytes = self.field(first + 47, 17).into();
            if is_valid { Span { address, bytes } } else { Span::default() }
        })
    }

    /// All of a dispatch's state but the sizes of the constant buffers, resolution scaling and the
    /// driver's [`Convention`](crate::Convention).
    pub fn state(self) -> PipelineState {
        let (registers, pools, mut state) =
            (self.registers, self.pools(), PipelineState::default());
        state.texture_handle_bank = bits(registers.word(BINDLESS_TEXTURE), 0, 3) as u8;
        state.texture_pool_size = pools.textures.entries;
        state.sampler_pool_size = pools.samplers.entries;
        state.shared_window = registers.window(SHADER_SHARED_MEMORY_WINDOW);
        state.local_window = registers.window(SHADER_LOCAL_MEMORY_WINDOW);
        state.workgroup_size = [592, 608, 624].map(|first| self.field(first, 16));
        state.shared_memory_size = self.field(544, 18);
        // Local memory has a low and a high part.
        state.local_memory_size = self.field(1440, 24) + self.field(1472, 24);
        state
    }

    /// A field of the descriptor, whose bits count from its start, as in NVIDIA's version 1.7.
    fn field(self, first: u32, count: u32) -> u32 {
        bits(self.launch[first as usize / 32], first % 32, count)
    }
}
