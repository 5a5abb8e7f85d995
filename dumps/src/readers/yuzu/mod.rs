//! The pipeline caches of yuzu, Eden, Citron and ruzu: `vulkan.bin` and `opengl.bin`.

mod key;
mod layout;
mod textures;

use std::io::{BufRead, Seek, SeekFrom};
use std::path::Path;

use heaviside::{Api, ConstantAddress, DrawParameters, ProgramKind};
use heaviside_isa::ProgramHeader;
use key::KEY_HEAD_BYTES;
use layout::Layout;

use crate::bytes::{Fields, Sequence, pick};
use crate::draft::{Draft, Program, Sink};
use crate::limits::{CODE_BYTES, TABLE_ENTRIES};
use crate::{Driver, Error, PipelineKey, Result};

pub(crate) const MAGIC: &[u8] = b"yuzucach";

const HEAD_BYTES: usize = 12;
const COMPUTE_KEY_BYTES: u64 = 24;

pub(crate) fn read(path: &Path, mut file: impl BufRead + Seek, sink: Sink) -> Result<()> {
    let head = file.next_array::<HEAD_BYTES>()?;
    if !head.starts_with(MAGIC) {
        return Err(Error::malformed("this is not a yuzu pipeline cache"));
    }
    let rewind = |file: &mut dyn Seek| {
        file.seek(SeekFrom::Start(HEAD_BYTES as u64)).map_err(Error::io(path))
    };
    let is_opengl = path.file_stem().is_some_and(|name| name.eq_ignore_ascii_case("opengl"));
    let layout = Layout::settle(
        head.u32(8)?,
        if is_opengl { Api::OpenGl } else { Api::Vulkan },
        |layout, most| rewind(&mut file).map(|_| count_sound(&mut file, layout, most)),
    )?;
    rewind(&mut file)?;
    for index in 0_u64.. {
        if file.fill_buf().map_err(Error::io(path))?.is_empty() {
            break;
        }
        let name = Some(format!("pipeline{index:05}"));
        match Record::read(&mut file, layout) {
            Ok(record) => sink(name, record.draft(layout)),
            // Nothing marks where the next record starts.
            Err(error) => {
                sink(name, Err(error));
                break;
            }
        }
    }
    Ok(())
}

/// How many records, up to `most`, are followed by another or by the end of the file. Only that shows
/// that a key has the length which the layout gives it.
fn count_sound(file: &mut impl BufRead, layout: Layout, most: u64) -> u64 {
    for count in 0..=most {
        if file.fill_buf().is_ok_and(<[u8]>::is_empty) {
            return count;
        }
        let programs = Record::read_programs(file, layout);
        let Ok(programs) = programs else { return count.saturating_sub(1) };
        if Record::read_key(file, layout, &programs).is_err() {
            return count;
        }
    }
    most
}

/// A pipeline, split into its parts but not yet understood.
struct Record {
    programs: Vec<StoredProgram>,
    key: Vec<u8>,
}

impl Record {
    fn read(file: &mut impl BufRead, layout: Layout) -> Result<Self> {
        let programs = Self::read_programs(file, layout)?;
        Ok(Self { key: Self::read_key(file, layout, &programs)?, programs })
    }

    fn read_programs(file: &mut impl BufRead, layout: Layout) -> Result<Vec<StoredProgram>> {
        let count = file.next_u32()?;
        if !(1..=6).contains(&count) {
            return Err(Error::malformed("a record has from 1 to 6 programs"));
        }
        (0..count).map(|_| StoredProgram::read(file, layout)).collect()
    }

    fn read_key(
        file: &mut impl BufRead,
        layout: Layout,
        programs: &[StoredProgram],
    ) -> Result<Vec<u8>> {
        if programs[0].kind == ProgramKind::Compute {
            return file.next_bytes(COMPUTE_KEY_BYTES);
        }
        let head = file.next_array::<KEY_HEAD_BYTES>()?;
        Ok([&head[..], &file.next_bytes(layout.key_bytes(&head)? - KEY_HEAD_BYTES as u64)?]
            .concat())
    }

    fn draft(&self, layout: Layout) -> Result<Draft<'_>> {
        let mut draft = Draft::default();
        self.programs.iter().try_for_each(|program| program.add_to(&mut draft))?;
        if self.programs[0].kind != ProgramKind::Compute {
            layout.read_graphics_key(&self.key, &mut draft)?;
        }
        draft.key = Some(PipelineKey { api: Some(layout.api), bytes: self.key.clone() });
        Ok(draft)
    }
}

struct StoredProgram {
    kind: ProgramKind,
    /// As yuzu has it, without the number of component types.
    head: Vec<u8>,
    code: Vec<u8>,
    texture_types: Vec<u8>,
    component_types: Vec<u8>,
    pixel_formats: Vec<u8>,
    constants: Vec<u8>,
    replacements: Vec<u8>,
    /// The sizes of a compute program, or the header again and a geometry program's mask.
    tail: Vec<u8>,
}

impl StoredProgram {
    fn read(file: &mut impl BufRead, layout: Layout) -> Result<Self> {
        use ProgramKind::*;
        let mut head = file.next_bytes(24)?;
        let components =
            if layout.has_component_types { u64::from_le_bytes(file.next_array()?) } else { 0 };
        head.extend(file.next_array::<44>()?);
        let kinds = [Vertex, TessControl, TessEval, Geometry, Fragment, Compute, VertexA];
        let kind = pick(&kinds, head.u32(64)?, "stage")?;
        let code = file.next_bytes(CODE_BYTES.check(head.u64(0)?)?)?;
        let mut table = |entries: u64, entry_bytes| {
            file.next_bytes(TABLE_ENTRIES.check(entries)? * entry_bytes)
        };
        Ok(Self {
            kind,
            code,
            texture_types: table(head.u64(8)?, 8)?,
            component_types: table(components, 5)?,
            pixel_formats: table(head.u64(16)?, 8)?,
            constants: table(head.u64(24)?, 12)?,
            replacements: table(head.u64(32)?, 12)?,
            tail: file.next_bytes(match kind {
                Compute => 16,
                Geometry => ProgramHeader::SIZE as u64 + 32,
                _ => ProgramHeader::SIZE as u64,
            })?,
            head,
        })
    }

    fn add_to<'a>(&'a self, draft: &mut Draft<'a>) -> Result<()> {
        let mut program = Program::whole(self.kind, &self.code)?;
        program.address = self.head.u32(48)?;
        program.constants = located_words(&self.constants).collect::<Result<_>>()?;
        program.textures.by_handle =
            textures::by_handle(&self.texture_types, &self.component_types, &self.pixel_formats)?;
        draft.programs.push(program);

        let handle_bank = self.head.u8(44)?;
        draft.texture_handle_bank = Some(handle_bank);
        draft.driver = (handle_bank == Driver::Nvn.texture_handle_bank()).then_some(Driver::Nvn);
        for replacement in located_words(&self.replacements) {
            let (address, meaning) = replacement?;
            let usual = Driver::Nvn.convention().draw_parameters.expect("NVN has them");
            let DrawParameters { base_instance, base_vertex, draw_index } =
                draft.state.draw_parameters.get_or_insert(usual);
            let places = [base_instance, base_vertex, draw_index];
            *places[pick(&[0, 1, 2], meaning, "draw parameter")?] = address;
        }
        match self.kind {
            ProgramKind::Compute => {
                draft.workgroup_size = Some(self.tail.triple(0)?);
                draft.shared_memory_size = Some(self.tail.u32(12)?);
                draft.local_memory_size = Some(self.head.u32(40)?);
            }
            ProgramKind::Vertex => draft.state.viewport_transform_off = self.head.u32(60)? == 0,
            ProgramKind::Geometry => {
                for (index, word) in (0..).zip(&mut draft.state.passthrough_skip_mask) {
                    *word = self.tail.u32(ProgramHeader::SIZE as u64 + 4 * index)?;
                }
            }
            _ => {}
        }
        Ok(())
    }
}

/// The entries of a table that gives a word for each of some places in the constant buffers.
fn located_words(table: &[u8]) -> impl Iterator<Item = Result<(ConstantAddress, u32)>> {
    table.chunks_exact(12).map(|entry| {
        let [offset, bank, word] = entry.triple(0)?;
        match (bank.try_into(), offset.try_into()) {
            (Ok(bank), Ok(offset)) => Ok((ConstantAddress { bank, offset }, word)),
            _ => Err(Error::malformed("a constant lies outside every constant buffer")),
        }
    })
}
