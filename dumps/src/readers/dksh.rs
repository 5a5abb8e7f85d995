//! DKSH, the output of deko3d's compiler.

use heaviside::{ProgramKind, Stage};
use heaviside_registers::decode;

use crate::bytes::{Fields, pick};
use crate::draft::{Draft, Home, Program, Sink};
use crate::{Driver, Result};

pub(crate) const ENTRY_BYTES: usize = 0x40;

/// The magic, and the size of the header.
pub(crate) const MAGIC: &[u8] = b"DKSH\x18\0\0\0";

/// One entry of the program table.
pub(crate) struct Entry<'a> {
    pub(crate) kind: ProgramKind,
    /// Where it starts in the code section.
    pub(crate) address: u32,
    /// Its header and code.
    pub(crate) code: &'a [u8],
    literals: &'a [u8],
    pub(crate) fields: &'a [u8],
}

/// The stages, as DKSH and NVN number them.
pub(crate) const STAGES: [Stage; 6] = {
    use Stage::*;
    [Vertex, Fragment, Geometry, TessControl, TessEval, Compute]
};

pub(crate) fn program_kind(number: u32) -> Result<ProgramKind> {
    pick(&STAGES, number, "stage").map(Into::into)
}

/// Reads the sizes of a compute program, which DKSH and NVN lay out alike.
pub(crate) fn read_compute_sizes(fields: &[u8], draft: &mut Draft) -> Result<()> {
    draft.workgroup_size = Some(fields.triple(0)?);
    draft.shared_memory_size = Some(fields.u32(0x0c)?);
    draft.local_memory_size = Some(fields.u32(0x10)?.saturating_add(fields.u32(0x14)?));
    Ok(())
}

/// The size of the module that starts here: its control section, then its code.
pub(crate) fn size(file: &[u8]) -> Result<u32> {
    Ok(file.u32(0x08)?.saturating_add(file.u32(0x0c)?))
}

pub(crate) fn programs(file: &[u8]) -> Result<impl ExactSizeIterator<Item = Result<Entry<'_>>>> {
    let section = file.range(file.u32(0x08)?, file.u32(0x0c)?)?;
    let table = file.range(file.u32(0x10)?, u64::from(file.u32(0x14)?) * ENTRY_BYTES as u64)?;
    let entries = table.chunks_exact(ENTRY_BYTES);
    // No length is recorded: a program runs up to whatever comes next in the section.
    let mut starts = Vec::new();
    for fields in entries.clone() {
        starts.push(fields.u32(0x04)?);
        starts.extend((fields.u32(0x10)? != 0).then_some(fields.u32(0x0c)?));
    }
    starts.sort_unstable();
    Ok(entries.map(move |fields| {
        let address = fields.u32(0x04)?;
        let code = match starts.get(starts.partition_point(|&start| start <= address)) {
            Some(next) => section.range(address, next - address)?,
            None => section.after(address)?,
        };
        let literals = match fields.u32(0x10)? {
            0 => &[],
            size => section.range(fields.u32(0x0c)?, size)?,
        };
        Ok(Entry { kind: program_kind(fields.u32(0)?)?, address, code, literals, fields })
    }))
}

pub(crate) fn read(file: &[u8], sink: Sink) -> Result<()> {
    let programs = programs(file)?;
    let has_several = programs.len() > 1;
    for (index, entry) in programs.enumerate() {
        sink(
            has_several.then(|| format!("program{index}")),
            entry.and_then(|entry| draft(file, entry)),
        );
    }
    Ok(())
}

fn draft<'a>(module: &'a [u8], entry: Entry<'a>) -> Result<Draft<'a>> {
    let Entry { kind, address, code, literals, fields } = entry;
    let home = Some(Home::Dksh { module, entry: fields });
    let program = Program { address, home, ..Program::whole(kind, code)?.with_literals(literals)? };
    let mut draft = Draft { driver: Some(Driver::Deko3d), ..program.into() };
    match kind {
        ProgramKind::Compute => read_compute_sizes(fields.after(0x18_u32)?, &mut draft)?,
        ProgramKind::TessEval => {
            draft.tessellation = Some(decode::tessellation(fields.u32(0x18)?)?)
        }
        ProgramKind::Fragment => draft.state.early_fragment_tests = fields.u8(0x19)? != 0,
        _ => {}
    }
    Ok(draft)
}
