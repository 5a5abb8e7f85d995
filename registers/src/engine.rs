//! One engine's state, decoded, and what has changed in it.

use heaviside::{Changes, DrawConstants, PipelineState, ProgramKind, Stage};

use crate::{Compute, Convention, Error, Graphics, Pools, Primitive, RasterValues, Span};

const BANKS: usize = 18;
/// No instruction reaches further into a constant buffer.
const BANK_BYTES: u64 = 1 << 16;

type Programs = [Option<u32>; ProgramKind::ALL.len()];

/// What the shaders of the 3D or the compute engine depend on, apart from memory. Keep one for each.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Engine {
    /// The guest's driver. With `None`, each load [tells it](Convention::of_handle_bank) from the
    /// registers, and assumes nothing of a driver that it does not know.
    pub convention: Option<Convention>,
    /// Whether targets and textures may be bound at another resolution. It counts from the next load.
    pub resolution_scaling: bool,
    /// The values that only the renderer knows, for a layout that has no place for them:
    /// `render_scale`, `texture_scale` and `base_instance`. They count from the next load.
    pub constants: DrawConstants,
    pub(crate) code_region: u64,
    pub(crate) programs: Programs,
    pub(crate) pools: Pools,
    pub(crate) raster: RasterValues,
    pub(crate) state: PipelineState,
    banks: [[Span; BANKS]; Stage::ALL.len()],
    changes: Changes,
}

impl Engine {
    /// Binds a constant buffer, as `BIND_GROUP_CONSTANT_BUFFER` does for the stage of that number.
    /// An empty span unbinds it. A slot past the 18 that shaders can read is ignored.
    pub fn bind_bank(&mut self, stage: Stage, bank: u8, span: Span) {
        let span = Span { bytes: span.bytes.min(BANK_BYTES), ..span };
        let Some(bound) = self.banks[stage as usize].get_mut(usize::from(bank)) else { return };
        let old = std::mem::replace(bound, span);
        if old == span {
            return;
        }
        // A handle may lie in any constant buffer.
        self.changes |= Changes::TEXTURES;
        if self.state.literal_bank == Some(bank) {
            self.changes |= Changes::LITERALS;
        }
        if old.bytes != span.bytes {
            let sizes = self.state.bank_sizes[stage as usize].get_or_insert_default();
            sizes[usize::from(bank)] = span.bytes as u32;
            self.changes |= Changes::STATE;
        }
    }

    /// Decodes the registers for a draw. It need not be called while the two arguments and
    /// [the registers that it reads](Graphics::is_loaded) stay the same. An error changes nothing.
    ///
    /// A draw is indirect if the host's GPU reads its counts, so that the guest's driver has not put
    /// the base vertex, the base instance and the draw's index in a constant buffer.
    pub fn load_graphics(
        &mut self,
        registers: Graphics<'_>,
        primitive: Primitive,
        is_indirect: bool,
    ) -> Result<(), Error> {
        self.set_state(registers.state(primitive)?, is_indirect);
        let programs = ProgramKind::ALL.map(|program| registers.program_address(program));
        self.set_places(registers.code_region(), programs, registers.pools());
        self.raster = registers.raster_values();
        Ok(())
    }

    /// Decodes a dispatch, and binds its constant buffers.
    pub fn load_compute(&mut self, dispatch: Compute<'_>) {
        self.set_state(dispatch.state(), false);
        let mut programs = Programs::default();
        programs[ProgramKind::Compute as usize] = Some(dispatch.program_address());
        self.set_places(dispatch.code_region(), programs, dispatch.pools());
        for (bank, span) in (0..).zip(dispatch.banks()) {
            self.bind_bank(Stage::Compute, bank, span);
        }
    }

    /// What loads and bindings have changed since the last call. It knows nothing of writes to
    /// memory, so add [`Changes::TEXTURES`] and [`Changes::LITERALS`] for those.
    #[inline]
    pub fn take_changes(&mut self) -> Changes {
        std::mem::take(&mut self.changes)
    }

    /// The memory of a constant buffer; empty if it is not bound.
    #[inline]
    pub fn bank(&self, stage: Stage, bank: u8) -> Span {
        self.banks[stage as usize].get(usize::from(bank)).copied().unwrap_or_default()
    }

    /// The address from which programs' addresses count.
    pub fn code_region(&self) -> u64 {
        self.code_region
    }

    /// The pools of textures and samplers.
    pub fn pools(&self) -> &Pools {
        &self.pools
    }

    /// The state that translations see.
    pub fn state(&self) -> &PipelineState {
        &self.state
    }

    fn set_state(&mut self, mut state: PipelineState, is_indirect: bool) {
        let detected = || Convention::of_handle_bank(state.texture_handle_bank);
        if let Some(convention) = self.convention.as_ref().or_else(detected) {
            convention.apply(is_indirect, &mut state);
        }
        state.resolution_scaling = self.resolution_scaling;
        state.draw_constants.render_scale = self.constants.render_scale;
        state.draw_constants.texture_scale = self.constants.texture_scale;
        state.draw_constants.base_instance = self.constants.base_instance;
        state.bank_sizes = self.state.bank_sizes.map(|sizes| Some(sizes.unwrap_or_default()));
        if state != self.state {
            self.state = state;
            self.changes |= Changes::STATE;
        }
    }

    fn set_places(&mut self, code_region: u64, programs: Programs, pools: Pools) {
        for (has_changed, change) in [
            (self.code_region != code_region, Changes::CODE_REGION),
            (self.programs != programs, Changes::PROGRAMS),
            (self.pools != pools, Changes::TEXTURES),
        ] {
            if has_changed {
                self.changes |= change;
            }
        }
        (self.code_region, self.programs, self.pools) = (code_region, programs, pools);
    }
}
