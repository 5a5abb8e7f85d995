//! BNSH, the shader archive of Nintendo's graphics library: variations of one pipeline.

use heaviside::{ConstantAddress, HandleLocation, Source, Stage};

use super::nvn;
use crate::bytes::Fields;
use crate::draft::{Draft, Sink};
use crate::{Driver, Error, ResourceName, Result};

pub(crate) const MAGIC: &[u8] = b"BNSH\0\0\0\0";
/// BFSHA holds a whole BNSH for each shader model, which a scan finds in any version of it.
pub(crate) const BFSHA_MAGIC: &[u8] = b"FSHA    ";

const VARIATION_BYTES: usize = 0x40;
/// No stage has more resources of one kind, and no name is longer.
const MOST_NAMES: u32 = 256;
const LONGEST_NAME: u16 = 1024;

/// The size of the archive that starts here.
pub(crate) fn size(file: &[u8]) -> Result<u32> {
    file.u32(0x1c)
}

pub(crate) fn read(file: &[u8], sink: Sink) -> Result<()> {
    let block = file.after(file.u16(0x16)?)?;
    if !block.starts_with(b"grsc") {
        return Err(Error::malformed("the BNSH has no shader container block"));
    }
    let table =
        file.range(block.u64(0x20)?, u64::from(block.u32(0x1c)?) * VARIATION_BYTES as u64)?;
    for (index, variation) in table.chunks_exact(VARIATION_BYTES).enumerate() {
        sink(Some(format!("variation{index:04}")), draft(file, variation));
    }
    Ok(())
}

/// What the pointer at `offset` in `record` points to, unless it is null.
fn follow<'a>(file: &'a [u8], record: &[u8], offset: u64) -> Result<Option<&'a [u8]>> {
    let pointer = record.u64(offset)?;
    (pointer != 0).then(|| file.after(pointer)).transpose()
}

fn draft<'a>(file: &'a [u8], variation: &[u8]) -> Result<Draft<'a>> {
    let program = follow(file, variation, 0x10)?
        .ok_or_else(|| Error::Unsupported("a variation with source but no machine code".into()))?;
    let mut draft = Draft::default();
    for stage in Stage::ALL {
        let Some(blobs) = follow(file, program, 8 + 8 * stage as u64)? else { continue };
        let code = file.range(blobs.u64(0x10)?, blobs.u32(0x18)?)?;
        nvn::add_stage(&mut draft, code, file.range(blobs.u64(0x08)?, blobs.u32(0x1c)?)?)?;
        // The layout of reflection varies between versions, and the code is whole without names.
        draft.names.extend(names(file, program, stage).unwrap_or_default());
    }
    Ok(draft)
}

fn names(file: &[u8], program: &[u8], stage: Stage) -> Result<Vec<ResourceName>> {
    let mut names = Vec::new();
    let Some(stages) = follow(file, program, 0x78)? else { return Ok(names) };
    let Some(reflection) = follow(file, stages, 8 * stage as u64)? else { return Ok(names) };
    let slots = file.after(reflection.u32(0x38)?)?;
    let kinds: [fn(Stage, u8) -> Option<Source>; 3] = [texture, uniform_buffer, storage_buffer];
    for (kind, source) in (0..).zip(kinds) {
        let Some(dictionary) = follow(file, reflection, 0x10 + 8 * kind)? else { continue };
        let first_slot = u64::from(reflection.u32(0x2c + 4 * kind)?);
        for index in 0..u64::from(dictionary.u32(4)?.min(MOST_NAMES)) {
            // The first node is the root of the search tree, and has no name.
            let text = file.after(dictionary.u64(8 + 16 * (index + 1) + 8)?)?;
            let name = String::from_utf8_lossy(text.range(2_u32, text.u16(0)?.min(LONGEST_NAME))?);
            let slot = u8::try_from(slots.u32(4 * (first_slot + index))?).ok();
            let source = slot.and_then(|slot| source(stage, slot));
            names.extend(source.map(|source| ResourceName { stage, source, name: name.into() }));
        }
    }
    Ok(names)
}

fn texture(_: Stage, slot: u8) -> Option<Source> {
    let bank = Driver::Nvn.texture_handle_bank();
    let location = HandleLocation::at(ConstantAddress { bank, offset: 0x20 + 8 * u16::from(slot) });
    Some(Source::Handle { location, stride: 0 })
}

fn uniform_buffer(_: Stage, slot: u8) -> Option<Source> {
    slot.checked_add(3).map(Source::Bank)
}

fn storage_buffer(stage: Stage, slot: u8) -> Option<Source> {
    let first = Driver::Nvn.storage_descriptors(stage).first;
    Some(Source::Descriptor(ConstantAddress {
        offset: first.offset + 16 * u16::from(slot),
        ..first
    }))
}
