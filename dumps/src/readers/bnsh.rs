//! BNSH, the shader archive of Nintendo's graphics library: variations of one pipeline.

use heaviside::Stage;

use super::nvn;
use super::resource::{follow, keys};
use crate::bytes::Fields;
use crate::draft::{Draft, Home, Sink};
use crate::limits::RESOURCES;
use crate::{Error, Result, Symbol, SymbolKind};

pub(crate) const MAGIC: &[u8] = b"BNSH\0\0\0\0";

const VARIATION_BYTES: usize = 0x40;

/// The block that holds the variations and their code.
pub(crate) fn container_block(file: &[u8]) -> Result<&[u8]> {
    let block = file.after(file.u16(0x16)?)?;
    let is_container = block.starts_with(b"grsc");
    is_container
        .then_some(block)
        .ok_or_else(|| Error::malformed("the BNSH has no shader container block"))
}

/// The record of each variation, with its name.
pub(super) fn variations(file: &[u8]) -> Result<impl Iterator<Item = (String, &[u8])>> {
    let block = container_block(file)?;
    let table =
        file.range(block.u64(0x20)?, u64::from(block.u32(0x1c)?) * VARIATION_BYTES as u64)?;
    let records = table.chunks_exact(VARIATION_BYTES).enumerate();
    Ok(records.map(|(index, record)| (format!("variation{index:04}"), record)))
}

/// The record of each stage of each variation that can be reached.
pub(crate) fn stage_records(file: &[u8]) -> Result<impl Iterator<Item = &[u8]>> {
    let programs =
        variations(file)?.filter_map(|(_, variation)| follow(file, variation, 0x10).ok()?);
    Ok(programs.flat_map(move |program| {
        Stage::ALL.into_iter().filter_map(move |it| stage_record(file, program, it).ok()?)
    }))
}

fn stage_record<'a>(file: &'a [u8], program: &[u8], stage: Stage) -> Result<Option<&'a [u8]>> {
    follow(file, program, 8 + 8 * stage as u64)
}

pub(crate) fn read(file: &[u8], sink: Sink) -> Result<()> {
    variations(file)?.for_each(|(name, variation)| sink(Some(name), draft(file, variation)));
    Ok(())
}

pub(super) fn draft<'a>(file: &'a [u8], variation: &[u8]) -> Result<Draft<'a>> {
    let program = follow(file, variation, 0x10)?
        .ok_or_else(|| Error::Unsupported("a variation with source but no machine code".into()))?;
    let mut draft = Draft::default();
    for stage in Stage::ALL {
        let Some(record) = stage_record(file, program, stage)? else { continue };
        let code = file.range(record.u64(0x10)?, record.u32(0x18)?)?;
        let control = file.range(record.u64(0x08)?, record.u32(0x1c)?)?;
        let added = nvn::add_stage(&mut draft, code, control)?;
        added.home = Some(Home::Bnsh { archive: file, record, code, control });
        // The layout of reflection varies between versions, and the code is whole without names.
        draft.symbols.extend(symbols(file, program, stage).unwrap_or_default());
    }
    Ok(draft)
}

fn symbols(file: &[u8], program: &[u8], stage: Stage) -> Result<Vec<Symbol>> {
    use SymbolKind::*;
    let mut symbols = Vec::new();
    let Some(stages) = follow(file, program, 0x78)? else { return Ok(symbols) };
    let Some(reflection) = follow(file, stages, 8 * stage as u64)? else { return Ok(symbols) };
    let slots = file.after(reflection.u32(0x38)?)?;
    for (number, kind) in (0..).zip([Input, Output, Sampler, UniformBlock, StorageBlock]) {
        let first = if kind == Input { 0 } else { reflection.u32(0x24 + 4 * number)? };
        for (index, name) in
            (u64::from(first)..).zip(keys(file, reflection, 8 * number, RESOURCES)?)
        {
            symbols.extend(
                nvn::slot(slots.u32(4 * index)?).map(|slot| Symbol::new(stage, kind, slot, name)),
            );
        }
    }
    Ok(symbols)
}
