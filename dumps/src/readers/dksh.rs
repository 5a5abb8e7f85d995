//! DKSH, the output of deko3d's compiler.

use heaviside::ProgramKind;

use crate::Result;
use crate::bytes::{Fields, pick};

pub(crate) const MAGIC: &[u8] = b"DKSH";

/// One entry of the program table.
pub(crate) struct Program<'a> {
    pub(crate) kind: ProgramKind,
    /// Where it starts in the code section.
    pub(crate) address: u32,
    /// The code section from there on.
    pub(crate) code: &'a [u8],
}

/// A stage's number, as DKSH and NVN give it.
pub(crate) fn program_kind(number: u32) -> Result<ProgramKind> {
    use ProgramKind::*;
    pick(&[Vertex, Fragment, Geometry, TessControl, TessEval, Compute], number, "stage")
}

pub(crate) fn programs(file: &[u8]) -> Result<impl Iterator<Item = Result<Program<'_>>>> {
    let section = file.range(file.u32(0x08)?, file.u32(0x0c)?)?;
    let table = file.range(file.u32(0x10)?, u64::from(file.u32(0x14)?) * 0x40)?;
    Ok(table.chunks_exact(0x40).map(move |entry| {
        let address = entry.u32(4)?;
        Ok(Program { kind: program_kind(entry.u32(0)?)?, address, code: section.after(address)? })
    }))
}
