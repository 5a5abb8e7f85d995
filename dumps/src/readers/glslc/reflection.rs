//! The section of GLSLC's output that describes the source's declarations.

use heaviside::Stage;

use crate::bytes::Fields;
use crate::limits::{LONGEST_NAME, NAMES};
use crate::readers::dksh::STAGES;
use crate::readers::nvn;
use crate::{Member, Result, Symbol, SymbolKind, ValueType};

/// A table of records: where the section's header has its length and offset, and a record's size.
#[derive(Clone, Copy)]
struct Table(u64, u64);

const UNIFORM_BLOCKS: Table = Table(0x2c, 108);
const UNIFORMS: Table = Table(0x34, 164);
const INPUTS: Table = Table(0x3c, 92);
const OUTPUTS: Table = Table(0x44, 92);
const STORAGE_BLOCKS: Table = Table(0x4c, 108);
const BUFFER_VARIABLES: Table = Table(0x54, 112);

/// The types from number 0 on: each is followed by its vectors of two, three and four.
const SCALARS: [(&str, &str); 12] = [
    ("bool", "b"),
    ("int", "i"),
    ("int8_t", "i8"),
    ("int16_t", "i16"),
    ("int64_t", "i64"),
    ("uint", "u"),
    ("uint8_t", "u8"),
    ("uint16_t", "u16"),
    ("uint64_t", "u64"),
    ("float", ""),
    ("float16_t", "f16"),
    ("double", "d"),
];
/// The types that follow those: of floats, and then of doubles.
const MATRICES: [&str; 9] = ["2", "3", "4", "2x3", "2x4", "3x2", "3x4", "4x2", "4x3"];

struct Section<'a> {
    header: &'a [u8],
    data: &'a [u8],
    strings: &'a [u8],
}

pub(super) fn symbols(header: &[u8], data: &[u8]) -> Result<Vec<Symbol>> {
    let section =
        Section { header, data, strings: data.range(header.u32(0x68)?, header.u32(0x64)?)? };
    let mut symbols = Vec::new();
    section.variables(SymbolKind::Input, INPUTS, 52, &mut symbols)?;
    section.variables(SymbolKind::Output, OUTPUTS, 56, &mut symbols)?;
    let members = section.members(UNIFORMS, 101)?;
    section.blocks(SymbolKind::UniformBlock, UNIFORM_BLOCKS, 52, &members, &mut symbols)?;
    let members = section.members(BUFFER_VARIABLES, 80)?;
    section.blocks(SymbolKind::StorageBlock, STORAGE_BLOCKS, 48, &members, &mut symbols)?;
    for record in section.records(UNIFORMS)? {
        let kind = match record.u32(96)? {
            1 => SymbolKind::Sampler,
            2 => SymbolKind::Image,
            _ => continue,
        };
        for (stage, slot) in bindings(record, 72)? {
            symbols.push(Symbol::new(stage, kind, slot, section.name(record)?));
        }
    }
    Ok(symbols)
}

impl<'a> Section<'a> {
    fn records(&self, Table(at, bytes): Table) -> Result<impl Iterator<Item = &'a [u8]> + use<'a>> {
        let length = NAMES.check(self.header.u32(at)?)? * bytes;
        Ok(self.data.range(self.header.u32(at + 4)?, length)?.chunks_exact(bytes as usize))
    }

    fn name(&self, record: &[u8]) -> Result<String> {
        // The length counts a closing zero.
        let length = record.u32(4)?.saturating_sub(1).min(LONGEST_NAME.into());
        Ok(String::from_utf8_lossy(self.strings.range(record.u32(0)?, length)?).into())
    }

    /// `stages` is the place of a bit for each stage, which a flag for arrays follows.
    fn variables(
        &self,
        kind: SymbolKind,
        table: Table,
        stages: u64,
        symbols: &mut Vec<Symbol>,
    ) -> Result<()> {
        for record in self.records(table)? {
            // A built-in has no location.
            let Some(location) = nvn::slot(record.u32(48)?) else { continue };
            let length = (record.u8(stages + 4)? != 0).then_some(record.u32(44)?);
            let value_type = type_name(record.u32(40)?).map(|name| ValueType {
                name,
                length,
                ..ValueType::default()
            });
            let (name, mask) = (self.name(record)?, record.u32(stages)?);
            for (_, stage) in (0..).zip(STAGES).filter(|(bit, _)| mask >> bit & 1 == 1) {
                symbols.push(Symbol {
                    value_type: value_type.clone(),
                    ..Symbol::new(stage, kind, location, &name)
                });
            }
        }
        Ok(())
    }

    /// The members of all blocks, in order, each after the number of its block.
    fn members(&self, table: Table, array_flag: u64) -> Result<Vec<(u32, Member)>> {
        let member = |record: &[u8]| {
            let [length, array_stride, matrix_stride] = record.triple(52)?;
            let (is_array, is_row_major) = (record.u8(array_flag)? != 0, record.u32(64)? != 0);
            let value_type = type_name(record.u32(40)?).map(|name| ValueType {
                length: is_array.then_some(length),
                array_stride: is_array.then_some(array_stride),
                matrix_stride: name.contains("mat").then_some(matrix_stride),
                is_row_major,
                name,
            });
            Ok((
                record.u32(44)?,
                Member { value_type, ..Member::new(self.name(record)?, record.u32(48)?) },
            ))
        };
        let mut members: Vec<_> = self.records(table)?.map(member).collect::<Result<_>>()?;
        members.sort_by_key(|(block, member)| (*block, member.offset));
        Ok(members)
    }

    fn blocks(
        &self,
        kind: SymbolKind,
        table: Table,
        bindings_at: u64,
        members: &[(u32, Member)],
        symbols: &mut Vec<Symbol>,
    ) -> Result<()> {
        for (number, record) in (0..).zip(self.records(table)?) {
            let from_here = &members[members.partition_point(|it| it.0 < number)..];
            let own = from_here.iter().take_while(|it| it.0 == number).map(|it| it.1.clone());
            for (stage, slot) in bindings(record, bindings_at)? {
                let symbol = Symbol::new(stage, kind, slot, self.name(record)?);
                symbols.push(Symbol { members: own.clone().collect(), ..symbol });
            }
        }
        Ok(())
    }
}

/// The stages that use a resource, each with its binding there.
fn bindings(record: &[u8], at: u64) -> Result<impl Iterator<Item = (Stage, u32)>> {
    let words = record.range(at, 4 * STAGES.len() as u64)?.as_chunks().0;
    let slots = words.iter().map(|&word| nvn::slot(u32::from_le_bytes(word)));
    Ok(STAGES.into_iter().zip(slots).filter_map(|(stage, slot)| Some((stage, slot?))))
}

fn type_name(number: u32) -> Option<String> {
    let number = number as usize;
    if let Some((scalar, prefix)) = SCALARS.get(number / 4) {
        let components = number % 4 + 1;
        return Some(if components == 1 {
            (*scalar).into()
        } else {
            format!("{prefix}vec{components}")
        });
    }
    let matrix = number - 4 * SCALARS.len();
    let prefix = ["", "d"].get(matrix / MATRICES.len())?;
    Some(format!("{prefix}mat{}", MATRICES[matrix % MATRICES.len()]))
}
