//! BFSHA: shader models, each with its options, its names and a whole BNSH.

use std::collections::HashMap;

use heaviside::Stage;

use super::resource::{self, follow, key, keys, text};
use super::{bnsh, nvn};
use crate::bytes::Fields;
use crate::draft::{Draft, Sink};
use crate::limits::{NAMES, RESOURCES};
use crate::{Error, Member, Model, Result, Symbol, SymbolKind};

pub(crate) const MAGIC: &[u8] = b"FSHA    ";

const OPTION_BYTES: u64 = 0x28;
const BLOCK_BYTES: u64 = 0x20;
const MEMBER_BYTES: u64 = 0x10;

/// Where one version of the format keeps things.
struct Layout {
    model_bytes: u64,
    /// In a model: the pointer to the programs. Those to their keys and to the BNSH follow.
    programs: u64,
    /// In a model: the number of programs, and the lengths of the static and the dynamic key.
    program_count: u64,
    key_lengths: u64,
    program_bytes: u64,
    /// In a program: the pointer to its variation. Before it is one to the slots of each kind.
    variation: u64,
    /// Each kind, with the place in a model of the pointer to its array, which its dictionary follows.
    kinds: &'static [(SymbolKind, u64)],
    /// The stages that a resource has a slot for. Two of version 8 are not understood.
    stages: &'static [Option<Stage>],
    /// In an option: its first key, its key and its shift.
    option_fields: [u64; 3],
}

impl Layout {
    fn of(version: u16) -> Self {
        use Stage::*;
        use SymbolKind::*;
        let early = Self {
            model_bytes: 0xc0,
            programs: 0x60,
            program_count: 0xac,
            key_lengths: 0xb0,
            program_bytes: if version < 5 { 0x30 } else { 0x38 },
            variation: 0x10,
            kinds: &[(Sampler, 0x38), (UniformBlock, 0x48)],
            stages: &[Some(Vertex), Some(Geometry), Some(Fragment), Some(Compute)],
            option_fields: [0x1d, 0x1e, 0x1f],
        };
        match version {
            ..7 => early,
            7 => Self {
                model_bytes: 0xe8,
                programs: 0x78,
                program_count: 0xd8,
                key_lengths: 0xda,
                variation: 0x18,
                kinds: &[(Sampler, 0x38), (UniformBlock, 0x48), (StorageBlock, 0x60)],
                ..early
            },
            8 => Self {
                model_bytes: 0x100,
                programs: 0x88,
                program_count: 0xe8,
                key_lengths: 0xea,
                program_bytes: 0x40,
                variation: 0x20,
                kinds: &[
                    (Sampler, 0x38),
                    (Image, 0x48),
                    (UniformBlock, 0x58),
                    (StorageBlock, 0x70),
                ],
                stages: &[Some(Vertex), Some(Geometry), Some(Fragment), Some(Compute), None, None],
                ..early
            },
            9.. => Self {
                stages: &[Some(Vertex), Some(Fragment)],
                option_fields: [0x1f, 0x24, 0x25],
                ..Self::of(8)
            },
        }
    }
}

/// One model of a file.
struct ModelRecord<'a> {
    file: &'a [u8],
    layout: &'a Layout,
    record: &'a [u8],
    name: String,
    bnsh: &'a [u8],
}

/// Whether a whole archive starts here, whose first model leads to a BNSH.
pub(super) fn has_known_layout(file: &[u8]) -> bool {
    let bnsh = || {
        let file = file.range(0_u32, resource::size(file)?)?;
        follow(file, file.after(file.u64(0x48)?)?, Layout::of(file.u16(0x0a)?).programs + 0x20)
    };
    resource::has_byte_order_mark(file)
        && bnsh().is_ok_and(|it| it.is_some_and(|it| it.starts_with(bnsh::MAGIC)))
}

pub(crate) fn read(file: &[u8], sink: Sink) -> Result<()> {
    let layout = Layout::of(file.u16(0x0a)?);
    for model in models(file, &layout)? {
        model.read(sink).unwrap_or_else(|error| sink(Some(model.name), Err(error)));
    }
    Ok(())
}

fn models<'a>(file: &'a [u8], layout: &'a Layout) -> Result<Vec<ModelRecord<'a>>> {
    let mut bytes_left = file.len();
    let model = |(index, name)| {
        let record = file.after(file.u64(0x48)?)?.after(index * layout.model_bytes)?;
        let bnsh =
            follow(file, record, layout.programs + 0x20)?.filter(|it| it.starts_with(bnsh::MAGIC));
        let bnsh = bnsh.ok_or_else(|| Error::malformed("a shader model has no BNSH"))?;
        let bnsh = bnsh.range(0_u32, resource::size(bnsh)?)?;
        // Models that share their bytes could multiply the work.
        bytes_left = bytes_left
            .checked_sub(bnsh.len())
            .ok_or_else(|| Error::malformed("shader models overlap"))?;
        Ok(ModelRecord { file, layout, record, name, bnsh })
    };
    let models: Vec<_> =
        (0..).zip(keys(file, file, 0x50, NAMES)?).map(model).collect::<Result<_>>()?;
    if models.is_empty() { Err(Error::Unrecognized) } else { Ok(models) }
}

impl<'a> ModelRecord<'a> {
    fn read(&self, sink: Sink) -> Result<()> {
        let programs = self.programs_by_variation().unwrap_or_default();
        for (name, variation) in bnsh::variations(self.bnsh)? {
            let draft = bnsh::draft(self.bnsh, variation).map(|mut draft| {
                let program = programs.get(&self.file.offset_of(variation)).copied();
                // The code is whole without names.
                let options =
                    program.and_then(|index| self.options(index).ok()).unwrap_or_default();
                draft.model = Some(Model { name: self.name.clone(), options });
                let symbols = program.and_then(|index| self.symbols(index, &draft).ok());
                merge(&mut draft.symbols, symbols.unwrap_or_default());
                draft
            });
            sink(Some(format!("{}-{name}", self.name)), draft);
        }
        Ok(())
    }

    /// An element of the array that the pointer at `offset` in the model points to.
    fn element(&self, offset: u64, index: u64, bytes: u64) -> Result<&'a [u8]> {
        self.file.after(self.record.u64(offset)?)?.after(index * bytes)
    }

    fn program(&self, index: u64) -> Result<&'a [u8]> {
        self.element(self.layout.programs, index, self.layout.program_bytes)
    }

    /// The first program that uses each variation, by the variation's offset.
    fn programs_by_variation(&self) -> Result<HashMap<u64, u64>> {
        let indices = (0..u64::from(self.record.u16(self.layout.program_count)?)).rev();
        indices.map(|index| Ok((self.program(index)?.u64(self.layout.variation)?, index))).collect()
    }

    /// A program's key has a field of bits for each option, which numbers its choice.
    fn options(&self, program: u64) -> Result<Vec<(String, String)>> {
        let Self { file, layout, record, .. } = *self;
        let [static_words, dynamic_words] = record.array(layout.key_lengths)?.map(u64::from);
        let words =
            self.element(layout.programs + 8, program, 4 * (static_words + dynamic_words))?;
        let mut options = Vec::new();
        for (array, is_dynamic) in [(0x08, false), (0x18, true)] {
            for (index, name) in (0..).zip(keys(file, record, array + 8, NAMES)?) {
                let option = self.element(array, index, OPTION_BYTES)?;
                let [first, word, shift] = layout.option_fields.map(|at| option.u8(at));
                let word = match is_dynamic {
                    true => static_words + u64::from(word?.saturating_sub(first?)),
                    false => word?.into(),
                };
                let choice =
                    (words.u32(4 * word)? & option.u32(0x20)?).unbounded_shr(shift?.into());
                if choice < option.u16(0x18)?.into() {
                    options.push((name, key(file, file.after(option.u64(0x08)?)?, choice.into())?));
                }
            }
        }
        Ok(options)
    }

    fn symbols(&self, program: u64, draft: &Draft) -> Result<Vec<Symbol>> {
        let Self { file, layout, record, .. } = *self;
        let has = |stage: Stage| draft.programs.iter().any(|it| it.kind == Some(stage.into()));
        let (mut symbols, mut members) = (Vec::new(), 0);
        for (index, name) in
            (0..).zip(keys(file, record, 0x30, RESOURCES)?).filter(|_| has(Stage::Vertex))
        {
            let location = u32::try_from(self.element(0x28, index, 2)?.u8(1)?.cast_signed());
            symbols
                .extend(location.map(|it| Symbol::new(Stage::Vertex, SymbolKind::Input, it, name)));
        }
        for (number, &(kind, array)) in (0..).zip(layout.kinds) {
            let Some(slots) = follow(file, self.program(program)?, 8 * number)? else { continue };
            for (index, name) in (0..).zip(keys(file, record, array + 8, RESOURCES)?) {
                for (at, &stage) in (index * layout.stages.len() as u64..).zip(layout.stages) {
                    let slot = nvn::slot(slots.u32(4 * at)?);
                    let Some((stage, slot)) = stage.filter(|&it| has(it)).zip(slot) else {
                        continue;
                    };
                    let mut symbol = Symbol::new(stage, kind, slot, &name);
                    if kind == SymbolKind::UniformBlock {
                        symbol.members =
                            self.members(self.element(array, index, BLOCK_BYTES)?)?;
                        members = NAMES.check(members + symbol.members.len() as u64)?;
                    }
                    symbols.push(symbol);
                }
            }
        }
        Ok(symbols)
    }

    fn members(&self, block: &[u8]) -> Result<Vec<Member>> {
        let (mut members, array) = (Vec::new(), follow(self.file, block, 0)?.unwrap_or_default());
        for index in 0..NAMES.check(block.u16(0x1c)?)? {
            let member = array.after(index * MEMBER_BYTES)?;
            // Offsets count from 1, as 0 marks a member that the compiler dropped.
            if let Some(offset) = member.u16(0x0c)?.checked_sub(1) {
                members.push(Member::new(text(self.file, member, 0)?, offset.into()));
            }
        }
        members.sort_by_key(|member| member.offset);
        Ok(members)
    }
}

/// The BNSH has the names of the source, and the model those by which materials know them.
fn merge(symbols: &mut Vec<Symbol>, of_model: Vec<Symbol>) {
    let place = |symbol: &Symbol| (symbol.stage, symbol.kind, symbol.slot);
    let known: HashMap<_, usize> = symbols.iter().map(place).zip(0..).collect();
    for symbol in of_model {
        match known.get(&place(&symbol)) {
            Some(&index) => symbols[index].members = symbol.members,
            None => symbols.push(symbol),
        }
    }
}
