//! Gets a stage's IR as its source would have it: with no host's fallbacks and no fixed-function state.

use heaviside::{
    Api, Compiler, Features, Guest, HandleLocation, Language, PipelineState, Profile, ProgramKind,
    Stage, TextureInfo, Workarounds,
};
use heaviside_ir::{Op, Program};
use heaviside_isa::ProgramHeader;

use crate::Error;

/// After this pass the IR has no operation that GLSL lacks, and the later ones serve only hosts.
const LAST_PASS: &str = "floats";

/// The shared memory that the recompiler is told of. It compares each index with the array's end, and
/// with so odd a size that guard cannot be taken for a bound that the source had.
const GUARDED_SHARED_BYTES: u32 = 96_368;

/// Whether a constant is the last index at which an access of up to four words fits that memory.
pub(crate) fn is_shared_guard(bound: u32) -> bool {
    (GUARDED_SHARED_BYTES / 4 - 4..=GUARDED_SHARED_BYTES / 4).contains(&bound)
}

/// A host that is the source language itself.
fn source_profile(stage: Stage) -> Profile {
    let mut profile = Profile::vulkan_full();

    (profile.api, profile.language, profile.spirv_minor_version) = (Api::OpenGl, Language::Glsl, 0);
    (profile.workarounds, profile.features) = (Workarounds::NONE, Features::ALL);
    profile.limits.shared_memory_bytes = 2 * GUARDED_SHARED_BYTES;
    let features = &mut profile.features;
    for lacking in [
        &mut features.descriptor_aliasing,
        &mut features.descriptor_indexing,
        &mut features.device_addresses,
        &mut features.push_constants,
        &mut features.subgroup_shuffle,
        &mut features.subgroup_quad,
        &mut features.geometry_passthrough,
        &mut features.int8,
        &mut features.int16,
        &mut features.float16,
        &mut features.int64_atomics,
        &mut features.float_atomics,
        &mut features.fused_multiply_add,
        &mut features.flush_float32_denormals,
        &mut features.preserve_float32_denormals,
        &mut features.preserve_float16_denormals,
        &mut features.preserve_float64_denormals,
        &mut features.preserve_float_specials,
        &mut features.round_to_nearest,
        &mut features.maximal_reconvergence,
        &mut features.typeless_image_loads,
    ] {
        *lacking = false;
    }
    // Compute programs keep denormals, and only Vulkan compares those without a fallback.
    if stage == Stage::Compute {
        (profile.api, profile.features.preserve_float32_denormals) = (Api::Vulkan, true);
    }
    profile
}

/// A guest without the state that acts outside of its programs.
struct Bare<'a> {
    guest: &'a dyn Guest,
    state: PipelineState,
}

impl<'a> Bare<'a> {
    fn new(guest: &'a dyn Guest) -> Self {
        let mut state = guest.state().clone();
        (state.draw_parameters, state.clip_distances, state.alpha_test) = (None, None, None);
        state.bgra_targets = 0;
        for flag in [
            &mut state.depth_from_minus_one,
            &mut state.viewport_transform_off,
            &mut state.fixed_point_size,
            &mut state.y_negate,
            &mut state.resolution_scaling,
            &mut state.alpha_to_coverage_dither,
            &mut state.two_sided_color,
            &mut state.flat_shading,
        ] {
            *flag = false;
        }
        if (1..GUARDED_SHARED_BYTES).contains(&state.shared_memory_size) {
            state.shared_memory_size = GUARDED_SHARED_BYTES;
        }
        Self { guest, state }
    }
}

impl Guest for Bare<'_> {
    fn program_address(&self, program: ProgramKind) -> Option<u32> {
        self.guest.program_address(program)
    }

    fn read_code(&self, program: ProgramKind, offset: u32, buffer: &mut [u8]) -> usize {
        self.guest.read_code(program, offset, buffer)
    }

    fn constant(&self, stage: Stage, bank: u8, offset: u32) -> Option<u32> {
        self.guest.constant(stage, bank, offset)
    }

    fn texture(&self, stage: Stage, handle: &HandleLocation) -> Option<TextureInfo> {
        self.guest.texture(stage, handle)
    }

    fn state(&self) -> &PipelineState {
        &self.state
    }
}

pub(crate) fn lift(
    compiler: &mut Compiler,
    guest: &dyn Guest,
    stage: Stage,
) -> Result<Program, Error> {
    let bare = Bare::new(guest);
    let mut profile = source_profile(stage);
    // An image whose format nobody knows is declared without one, and only SPIR-V lets a patch's
    // variables have the locations that its vertices have.
    let programs = compiler.stage_ir(&bare, stage, &profile, Some(LAST_PASS)).or_else(|_| {
        profile.features.typeless_image_loads = true;
        if matches!(stage, Stage::TessControl | Stage::TessEval) {
            profile.language = Language::Spirv;
        }
        compiler.stage_ir(&bare, stage, &profile, Some(LAST_PASS))
    })?;
    let program = programs.into_iter().find(|program| program.stage == stage);
    program.ok_or(Error::Inexpressible("a stage that only a host can run"))
}

/// The attribute words that a stage stores to, or `None` if it picks some at run time. Linking
/// adds stores of defaults, and the header does not list the words of a patch.
pub(crate) fn stored_words(
    compiler: &mut Compiler,
    guest: &dyn Guest,
    stage: Stage,
) -> Option<Vec<u16>> {
    let first_pass = Compiler::passes().next();
    let programs =
        compiler.stage_ir(&Bare::new(guest), stage, &source_profile(stage), first_pass).ok()?;
    let stores =
        programs.iter().flat_map(|it| &it.main.insts).filter(|it| it.op == Op::StoreAttribute);
    stores.map(|it| it.attribute_address().present().is_none().then(|| it.attribute())).collect()
}

/// The header of a graphics stage, if the guest has that stage.
pub(crate) fn header(guest: &dyn Guest, program: ProgramKind) -> Option<ProgramHeader> {
    let mut bytes = [0; ProgramHeader::SIZE];
    guest.program_address(program).filter(|_| program != ProgramKind::Compute)?;
    (guest.read_code(program, 0, &mut bytes) == bytes.len())
        .then(|| ProgramHeader::from_bytes(&bytes))
}
