//! The numbers that a source gives its resources, from where the guest's driver keeps them.

use heaviside::{BuiltIn, ConstantAddress, PipelineState, Source, Stage};
use heaviside_dumps::{Driver, SymbolKind};

/// One stage under one driver.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Convention {
    driver: Driver,
    stage: Stage,
}

impl Convention {
    pub(crate) fn of(state: &PipelineState, stage: Stage) -> Self {
        Self { driver: Driver::of(state), stage }
    }

    /// Whether the source says what a shift or a conversion gives out of range, as PTX does.
    pub(crate) fn defines_overflow(self) -> bool {
        self.driver == Driver::Cuda
    }

    /// The `binding` for which the guest's compiler would look there, if there is one.
    pub(crate) fn binding(self, kind: SymbolKind, source: Source) -> Option<u32> {
        self.driver.source_binding(self.stage, kind, source)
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
