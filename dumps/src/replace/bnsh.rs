//! Replacing a program of a BNSH, which may lie in a BFSHA.

use std::ops::Range;

use super::nvn::Blobs;
use super::{align, fit, put, put_u32};
use crate::bytes::Fields;
use crate::readers::bnsh::{container_block, stage_records};
use crate::{Error, FileFormat, Result};

/// The GPU's memory pool comes in pages, and whatever follows it must keep its alignment.
const PAGE: usize = 0x1000;

const SECTION_BYTES: u64 = 0x18;
const ENTRY_BYTES: u64 = 8;

/// The new archive. `record` points to the code and the control blob of the old program.
pub(super) fn replace(archive: &[u8], record: &[u8], blobs: Blobs) -> Result<Vec<u8>> {
    let Blobs { mut code, control: fields, .. } = blobs;
    let (mut file, at) = (archive.to_vec(), archive.offset_of(record) as usize);
    let (control_at, code_at, room) =
        (record.u64(0x08)?, record.u64(0x10)?, record.u32(0x18)? as usize);
    let mut control = archive.range(control_at, record.u32(0x1c)?)?.to_vec();
    put(&mut control, 0, &fields)?;
    put_u32(&mut file, at + 0x18, code.len())?;

    // Variations with an equal stage share its blobs.
    let uses = |other: &&[u8]| {
        other.u64(0x08).ok() == Some(control_at) || other.u64(0x10).ok() == Some(code_at)
    };
    if code.len() <= room && stage_records(archive)?.filter(uses).count() == 1 {
        fit(&mut code, room)?;
        put(&mut file, code_at as usize, &code)?;
        put(&mut file, control_at as usize, &control)?;
        return Ok(file);
    }

    // The code goes at the end of the pool, and the control blob after it, where the CPU may read.
    let pool = archive.after(container_block(archive)?.u64(0x28)?)?;
    let (pool_bytes, pool_start) = (pool.u32(0x04)? as usize, pool.u64(0x08)?);
    let end =
        archive.offset_of(archive.range(pool_start, pool_bytes as u64)?) as usize + pool_bytes;
    if !(pool_start..end as u64).contains(&code_at) {
        return Err(Error::malformed("the BNSH's code is not in its memory pool"));
    }
    let mut added = vec![0; end.next_multiple_of(0x100) - end];
    let new_code_at = end + added.len();
    added.extend(code);
    let added_to_pool = align(&mut added, PAGE);
    added.extend(control);
    align(&mut added, PAGE);
    put_u32(&mut file, archive.offset_of(pool) as usize + 0x04, pool_bytes + added_to_pool)?;
    insert(&mut file, end, &added)?;
    let at = if at >= end { at + added.len() } else { at };
    put_u32(&mut file, at + 0x08, end + added_to_pool)?;
    put_u32(&mut file, at + 0x10, new_code_at)?;
    Ok(file)
}

/// Puts a new archive in the place of an old one.
pub(super) fn place_archive(
    format: FileFormat,
    file: &mut Vec<u8>,
    old: Range<usize>,
    mut archive: Vec<u8>,
) -> Result<()> {
    match format {
        FileFormat::Bnsh => drop(file.splice(old.clone(), archive.iter().copied())),
        FileFormat::Bfsha if archive.len() > old.len() => {
            insert(file, old.end, &archive[old.len()..])?
        }
        _ => fit(&mut archive, old.len())?,
    }
    put(file, old.start, &archive)
}

/// Inserts bytes into a resource file, and moves every offset past them. The relocation table, by
/// which the game turns offsets into addresses, tells where the pointers are.
fn insert(file: &mut Vec<u8>, at: usize, bytes: &[u8]) -> Result<()> {
    let old = file.clone();
    let (at, growth) = (at as u64, bytes.len() as u64);
    let mut grow = |field: u64, is_affected: bool| match is_affected {
        true => put_u32(file, field as usize, u64::from(old.u32(field)?) + growth),
        false => Ok(()),
    };
    let word = |field: u64| old.u32(field).map(u64::from);
    let spans = |start: u64, size: u64| start < at && at <= start + size;

    let table = word(0x18)?;
    if !old.after(table)?.starts_with(b"_RLT") {
        return Err(Error::malformed("the archive has no relocation table, so it cannot grow"));
    }
    // The file's name, the table, the file's size, and the table's own position.
    for field in [0x10, 0x18, 0x1c, table + 4] {
        grow(field, word(field)? >= at)?;
    }
    // Each block gives the distance to the next, and its own size.
    let mut block = u64::from(old.u16(0x16)?);
    while old.array(block).is_ok_and(|magic| [*b"grsc", *b"_STR"].contains(&magic)) {
        let next = word(block + 4)?;
        grow(block + 4, spans(block, next))?;
        grow(block + 8, spans(block, word(block + 8)?))?;
        block = if next == 0 { 0 } else { block + next };
    }

    let sections = table + 0x10..table + 0x10 + word(table + 8)? * SECTION_BYTES;
    // No sound table names more pointers than the file has room for.
    let mut steps_left = old.len();
    let mut step = || {
        steps_left
            .checked_sub(1)
            .map(|it| steps_left = it)
            .ok_or_else(|| Error::malformed("the relocation table is damaged"))
    };
    for section in sections.clone().step_by(SECTION_BYTES as usize) {
        grow(section + 0x08, word(section + 0x08)? >= at)?;
        grow(section + 0x0c, spans(word(section + 0x08)?, word(section + 0x0c)?))?;
        let first = word(section + 0x10)?;
        for entry in
            (first..first + word(section + 0x14)?).map(|it| sections.end + it * ENTRY_BYTES)
        {
            // An entry stands for an array of structs, each some pointers and then other words.
            let (start, structs) = (word(entry)?, old.u16(entry + 4)?);
            let [pointers, others] = old.array(entry + 6)?.map(u64::from);
            step().and_then(|()| grow(entry, start >= at))?;
            for index in 0..u64::from(structs) * pointers {
                let field = start + 8 * (index / pointers * (pointers + others) + index % pointers);
                step().and_then(|()| grow(field, word(field)? >= at))?;
            }
        }
    }
    file.splice(at as usize..at as usize, bytes.iter().copied());
    Ok(())
}
