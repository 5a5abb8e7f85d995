//! Replacing a program of a DKSH module.

use std::ops::Range;

use heaviside::ProgramKind;

use super::{Replacement, align, put, put_u32, raise_u32};
use crate::bytes::Fields;
use crate::readers::dksh::{self, ENTRY_BYTES};
use crate::{Error, Result};

/// The part of an entry whose meaning depends on the stage.
pub(super) const STAGE_FIELDS: Range<usize> = 0x18..ENTRY_BYTES;

/// Programs and constants start at a multiple of this, or the same distance after one as before.
const ALIGNMENT: usize = 0x100;

/// The new module. The program goes at the end of the code section, and takes the place of the old
/// one if that was last, so no other program moves.
pub(super) fn replace(module: &[u8], entry: &[u8], new: &Replacement) -> Result<Vec<u8>> {
    let has_second_entry = |entry: &[u8]| entry.u32(0x18).is_ok_and(|it| it != 0);
    if new.kind == ProgramKind::Vertex
        && [Some(entry), new.dksh_entry.as_deref()].into_iter().flatten().any(has_second_entry)
    {
        return Err(Error::Unsupported(
            "replacing a vertex program that has two entry points".into(),
        ));
    }
    let (mut file, address) =
        (module.range(0_u32, module.u32(0x08)?)?.to_vec(), entry.u32(0x04)? as usize);
    let mut section = module.range(module.u32(0x08)?, module.u32(0x0c)?)?.to_vec();
    let mut others = dksh::programs(module)?.flatten().filter(|it| !std::ptr::eq(it.fields, entry));
    let precedes = |other: dksh::Entry| {
        (other.address as usize) < address
            && other.fields.u32(0x0c).is_ok_and(|it| (it as usize) < address)
    };
    let address = if others.all(precedes) {
        address
    } else {
        align(&mut section, ALIGNMENT) + address % ALIGNMENT
    };
    section.resize(address, 0);
    section.extend(new.bytes());
    let literals = align(&mut section, ALIGNMENT);
    section.extend(&new.literals);
    put_u32(&mut file, 0x0c, align(&mut section, ALIGNMENT))?;

    let mut fields = new.dksh_entry.as_deref().unwrap_or(entry).to_vec();
    put_u32(&mut fields, 0x04, address)?;
    put_u32(&mut fields, 0x0c, if new.literals.is_empty() { 0 } else { literals })?;
    put_u32(&mut fields, 0x10, new.literals.len())?;
    if new.kind == ProgramKind::Compute {
        new.put_compute_fields(&mut fields[STAGE_FIELDS])?;
    } else if let (ProgramKind::Fragment, Some(is_early)) = (new.kind, new.early_fragment_tests) {
        fields[0x19] = is_early.into();
    }
    if new.dksh_entry.is_none() {
        raise_u32(&mut fields, 0x08, new.registers())?;
    }
    let scratch = new.scratch_bytes(&fields[STAGE_FIELDS])?;
    raise_u32(&mut fields, 0x14, scratch)?;
    put(&mut file, module.offset_of(entry) as usize, &fields)?;
    Ok([file, section].concat())
}
