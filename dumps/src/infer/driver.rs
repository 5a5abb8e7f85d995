//! Which driver a program was compiled for.

use heaviside::Stage;
use heaviside_isa::{Operation, Register, Source};

use super::Subject;
use crate::Driver;
use crate::code::instructions;

/// The word of constant buffer 0 at which each stage's 32 textures and 8 images start, with deko3d.
const DEKO3D_HANDLES: [u16; 6] = [0x04, 0x6c, 0xd4, 0x13c, 0x1a4, 0x28];
/// Where CUDA kernels read the top of their stack, and deko3d programs their first uniform block.
const STACK_TOP: Source = Source::Constant { bank: 0, offset: 0x20 };
const FIRST_UNIFORM_BANK: u8 = 2;

/// The driver, with the reason for taking it, if the code shows one.
pub(super) fn infer(subjects: &[Subject]) -> Option<(Driver, &'static str)> {
    let by = |test: fn(&Subject) -> Option<Driver>, reason| {
        Some((subjects.iter().find_map(test)?, reason))
    };
    by(by_stack, "the way that it sets up its stack")
        .or_else(|| by(by_handles, "where it finds its textures"))
        .or_else(|| by(by_constants, "the constant buffers that it reads"))
}

fn by_stack(subject: &Subject) -> Option<Driver> {
    let sets_stack = |operation| matches!(operation, Operation::Mov(it) if it.dest == Register(1) && it.a == STACK_TOP);
    let (_, first) = instructions(&subject.program.code).next()?;
    (subject.stage() == Stage::Compute && sets_stack(first.operation()?)).then_some(Driver::Cuda)
}

fn by_handles(subject: &Subject) -> Option<Driver> {
    let first = DEKO3D_HANDLES[subject.stage() as usize];
    let words = || subject.evidence.textures.keys();
    let fits_deko3d = words().all(|word| (first..first + 40).contains(word));
    // NVN's handles are eight bytes apart, from 0x20 up to the separate samplers.
    let fits_nvn = words().all(|word| word % 2 == 0 && (8..0x15a).contains(word));
    match (fits_deko3d, fits_nvn) {
        (false, _) => Some(Driver::Nvn),
        (true, false) => Some(Driver::Deko3d),
        (true, true) => None,
    }
}

fn by_constants(subject: &Subject) -> Option<Driver> {
    let evidence = &subject.evidence;
    if !subject.depends_on_driver() {
        return None;
    }
    let has_descriptor_at = |driver: Driver, offset: u16| {
        let table = driver.storage_descriptors(subject.stage());
        (table.first.offset..table.first.offset + 16 * table.count).contains(&offset)
    };
    let mut sources = instructions(&subject.program.code).flat_map(|(_, it)| it.sources());
    sources.find_map(|source| match source {
        // NVN keeps nothing but handles there.
        Source::Constant { bank: FIRST_UNIFORM_BANK, .. } => {
            (!evidence.has_bindless_textures).then_some(Driver::Deko3d)
        }
        Source::Constant { bank: 0, offset } if evidence.has_global_accesses => {
            match [Driver::Nvn, Driver::Deko3d].map(|it| has_descriptor_at(it, offset)) {
                [true, false] => Some(Driver::Nvn),
                [false, true] => Some(Driver::Deko3d),
                _ => None,
            }
        }
        _ => None,
    })
}
