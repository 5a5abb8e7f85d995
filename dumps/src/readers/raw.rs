//! Code with or without a program header: Ryujinx's dumps, and yuzu's `.ash`.

use std::path::Path;

use heaviside::ProgramKind;
use heaviside_isa::{Opcode, ProgramHeader};

use crate::code::instructions;
use crate::companion::{has_extension, read_file};
use crate::draft::{Draft, Program, announced_kind};
use crate::limits::CODE_BYTES;
use crate::{Error, Result};

/// So many valid instructions in a row are no accident, in data that is not text.
const CONVINCING_RUN: usize = 24;

/// Whether the bytes start with a header, and then with an instruction unless they are cut off.
pub(crate) fn matches_program(bytes: &[u8]) -> bool {
    let code = bytes.get(ProgramHeader::SIZE..).unwrap_or_default();
    announced_kind(bytes).is_some() && (code.len() < 16 || instructions(code).next().is_some())
}

/// Whether the bytes start with code. Many words decode by chance, but not `EXIT`, nor a long run
/// of different instructions under plausible scheduling words.
pub(crate) fn matches_code(bytes: &[u8]) -> bool {
    let run: Vec<_> = instructions(bytes).take(CONVINCING_RUN).map(|(_, it)| it).collect();
    let is_scheduled = bytes.chunks_exact(32).take(run.len() / 3).all(|group| group[7] < 0x80);
    let unguarded = run.iter().filter(|it| it.is_unguarded()).count();
    let ends = run.iter().any(|it| it.opcode() == Opcode::Exit && it.is_unguarded());
    is_scheduled && (ends || run.len() == CONVINCING_RUN && unguarded >= CONVINCING_RUN / 4)
}

pub(crate) fn read_program(bytes: &[u8]) -> Result<Draft<'_>> {
    let kind =
        announced_kind(bytes).ok_or_else(|| Error::malformed("there is no program header"))?;
    Ok(Program::whole(kind, bytes)?.into())
}

pub(crate) fn read_code<'a>(path: &Path, bytes: &'a [u8]) -> Result<Draft<'a>> {
    CODE_BYTES.check(bytes.len() as u64)?;
    let bare = || Program { kind: kind_from_name(path), code: bytes.into(), ..Program::default() };
    Ok(full_twin(path, bytes).unwrap_or_else(bare).into())
}

/// yuzu and Eden put the stage in the name, and Ryujinx's `Full` folder has headers on all but compute.
fn kind_from_name(path: &Path) -> Option<ProgramKind> {
    if is_in_folder(path, "Full") {
        return Some(ProgramKind::Compute);
    }
    let stem = path.file_stem().filter(|_| has_extension(path, "ash"))?.to_string_lossy();
    stem.to_lowercase().split(['_', ' ']).find_map(|part| match part {
        "va" => Some(ProgramKind::VertexA),
        "vb" | "vs" => Some(ProgramKind::Vertex),
        "tc" => Some(ProgramKind::TessControl),
        "te" => Some(ProgramKind::TessEval),
        "gs" => Some(ProgramKind::Geometry),
        "fs" => Some(ProgramKind::Fragment),
        "cs" => Some(ProgramKind::Compute),
        _ => None,
    })
}

/// The same program in the `Full` folder beside Ryujinx's `Code`, where it has its header.
fn full_twin(path: &Path, code: &[u8]) -> Option<Program<'static>> {
    let folder = path.parent().filter(|_| is_in_folder(path, "Code"))?;
    let full =
        read_file(&folder.with_file_name("Full").join(path.file_name()?), CODE_BYTES).ok()?;
    let twin = Program::whole(announced_kind(&full).unwrap_or(ProgramKind::Compute), &full).ok()?;
    let padding = code.strip_prefix(&*twin.code)?;
    padding.iter().all(|&byte| byte == 0).then(|| twin.into_owned())
}

fn is_in_folder(path: &Path, name: &str) -> bool {
    path.parent().and_then(Path::file_name).is_some_and(|it| it.eq_ignore_ascii_case(name))
}
