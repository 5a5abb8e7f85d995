//! The numbers that a source gives its resources, from where the guest's driver keeps them.

use heaviside::{BuiltIn, ConstantAddress, PipelineState, Source, Stage};
use heaviside_dumps::{Driver, SymbolKind};

/// Where each stage's handles start in deko3d's constant buffer 0.
const DEKO3D_HANDLES: [u16; 6] = [0x10, 0x1b0, 0x350, 0x4f0, 0x690, 0xa0];
const SAMPLERS: u16 = 32;
const IMAGES: u16 = 8;
const STORAGE_BLOCKS: u16 = 16;

/// One stage under one driver.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Convention {
    driver: Driver,
    stage: Stage,
}

impl Convention {
    pub(crate) fn of(state: &PipelineState, stage: Stage) -> Self {
        let driver = match state.texture_handle_bank {
            _ if state.literal_bank == Some(Driver::Cuda.literal_bank()) => Driver::Cuda,
            bank if bank == Driver::Deko3d.texture_handle_bank() => Driver::Deko3d,
            _ => Driver::Nvn,
        };
        Self { driver, stage }
    }

    /// The `binding` for which the guest's compiler would look there, if there is one.
    pub(crate) fn binding(self, kind: SymbolKind, source: Source) -> Option<u32> {
        let among = |address: ConstantAddress, bank: u8, first: u16, stride: u16, count: u16| {
            let distance = address.offset.checked_sub(first).filter(|_| address.bank == bank)?;
            (distance % stride == 0 && distance / stride < count)
                .then(|| (distance / stride).into())
        };
        match (self.driver, source) {
            (Driver::Deko3d, Source::Bank(bank)) => bank.checked_sub(2).map(u32::from),
            (Driver::Nvn, Source::Bank(bank)) => bank.checked_sub(3).map(u32::from),
            (Driver::Cuda, _) => None,
            (_, Source::Descriptor(address)) => {
                let table = self.driver.state().storage_descriptors[self.stage as usize]?;
                among(address, table.first.bank, table.first.offset, 16, STORAGE_BLOCKS)
            }
            (_, Source::Handle { location, .. }) if location.first.as_constant().is_none() => {
                let (first, stride) = match self.driver {
                    Driver::Deko3d => (DEKO3D_HANDLES[self.stage as usize], 4),
                    _ => (0x20, 8),
                };
                let (first, count) = match kind {
                    SymbolKind::Image => (first + SAMPLERS * stride, IMAGES),
                    _ => (first, SAMPLERS),
                };
                let bank = self.driver.texture_handle_bank();
                among(location.first.address, bank, first, stride, count)
            }
            _ => None,
        }
    }

    /// The built-in, and its component, that the driver keeps at an address.
    pub(crate) fn built_in(self, address: ConstantAddress) -> Option<(BuiltIn, usize)> {
        const DRAW: [BuiltIn; 3] = [BuiltIn::BaseVertex, BuiltIn::BaseInstance, BuiltIn::DrawIndex];
        let word = usize::from(address.offset / 4);
        match (self.driver, self.stage, address.offset) {
            _ if address.bank != 0 => None,
            (Driver::Deko3d, Stage::Vertex, 0..0xc) => Some((DRAW[word], 0)),
            (Driver::Nvn, Stage::Vertex, 0x640..0x64c) => Some((DRAW[word % 4], 0)),
            (Driver::Deko3d, Stage::Compute, 0xc..0x18) => Some((BuiltIn::NumWorkgroups, word - 3)),
            (Driver::Cuda, _, 0x14..0x20) => Some((BuiltIn::NumWorkgroups, word - 5)),
            _ => None,
        }
    }

    /// The axis along which the word at an address is the size of a workgroup.
    pub(crate) fn workgroup_axis(self, address: ConstantAddress) -> Option<usize> {
        let word = usize::from(address.offset / 4);
        match (self.driver, self.stage, address.bank, word) {
            (Driver::Deko3d, Stage::Compute, 0, 0..3) => Some(word),
            (Driver::Cuda, _, 0, 2..5) => Some(word - 2),
            _ => None,
        }
    }
}
