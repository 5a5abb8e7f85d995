//! Replacing the program of an NVN code blob, and keeping its control blob in step.

use std::ops::Range;

use heaviside::ProgramKind;

use super::{Replacement, align, fit, put, put_u32, raise_u32};
use crate::bytes::Fields;
use crate::draft::Program;
use crate::readers::nvn::ALIGNMENT;
use crate::{FileFormat, Result};

/// The parts of a control blob that describe the program's stage, and are the same in all versions.
pub(super) const STAGE_FIELDS: [Range<usize>; 2] = [0x70c..0x768, 0x798..CONTROL_FIELDS_END];
pub(super) const CONTROL_FIELDS_END: usize = 0x7c0;
const COMPUTE_FIELDS: Range<usize> = 0x748..0x768;

pub(super) struct Blobs {
    pub(super) code: Vec<u8>,
    /// The start of the control blob, which keeps its version and its length. Empty if there is none.
    pub(super) control: Vec<u8>,
    /// The size of the old code blob.
    pub(super) room: usize,
}

impl Blobs {
    pub(super) fn new(
        old_code: &[u8],
        old_control: Option<&[u8]>,
        old: &Program,
        new: &Replacement,
    ) -> Result<Self> {
        let mut code = old_code.range(0_u32, old.address)?.to_vec();
        code.extend(new.bytes());
        let program_bytes = code.len() - old.address as usize;
        let literals = align(&mut code, ALIGNMENT as usize);
        code.extend(&new.literals);
        align(&mut code, ALIGNMENT as usize);
        let Some(old_control) = old_control else {
            return Ok(Self { code, control: Vec::new(), room: old_code.len() });
        };

        let mut control = old_control.range(0_u32, CONTROL_FIELDS_END as u64)?.to_vec();
        let room = old_code.len().min(control.u32(0x704)? as usize);
        // The size counts from the recorded entry, and some compilers put a blank header there.
        let counted = match new.kind {
            ProgramKind::Compute => old.address.saturating_sub(control.u32(0x708)?) as usize,
            _ => 0,
        };
        for (at, value) in (0x6f8..).step_by(4).zip([
            program_bytes + counted,
            new.literals.len(),
            literals,
            code.len(),
        ]) {
            put_u32(&mut control, at, value)?;
        }
        if let Some(own) = &new.nvn_control {
            STAGE_FIELDS
                .into_iter()
                .for_each(|range| control[range.clone()].copy_from_slice(&own[range]));
        } else {
            raise_u32(&mut control, 0x70c, new.registers())?;
        }
        if new.kind == ProgramKind::Compute {
            new.put_compute_fields(&mut control[COMPUTE_FIELDS])?;
        } else if let (ProgramKind::Fragment, Some(header)) = (new.kind, new.header) {
            control[0x718] = new.early_fragment_tests.map_or(control[0x718], u8::from);
            control[0x71c] = header.writes_depth().into();
            put_u32(&mut control, 0x734, new.color_targets())?;
        }
        let scratch = new.scratch_bytes(&control[COMPUTE_FIELDS])?;
        raise_u32(&mut control, 0x710, scratch)?;
        Ok(Self { code, control, room })
    }
}

/// Puts a new code blob in the place of the one at `start`.
pub(super) fn place_code(
    format: FileFormat,
    file: &mut Vec<u8>,
    start: usize,
    blobs: Blobs,
) -> Result<()> {
    let Blobs { mut code, room, .. } = blobs;
    let growth = code.len().saturating_sub(room);
    match format {
        FileFormat::Nvn | FileFormat::Code if start == 0 && room == file.len() => {}
        FileFormat::NvnSized => {
            let size = (file.u32(0)? as usize + code.len()).saturating_sub(room);
            put_u32(file, 0, size)?;
        }
        FileFormat::NvnPair if growth > 0 => {
            for at in (0..16).step_by(4) {
                let offset = file.u32(at as u64)? as usize;
                put_u32(file, at, if offset > start { offset + growth } else { offset })?;
            }
        }
        _ => return fit(&mut code, room).and_then(|()| put(file, start, &code)),
    }
    file.splice(start..start + room, code);
    Ok(())
}
