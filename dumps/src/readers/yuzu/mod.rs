//! The pipeline caches of yuzu and Eden: `vulkan.bin` and `opengl.bin`.

mod key;
mod textures;

use std::io::BufRead;
use std::path::Path;

use heaviside::{ConstantAddress, DrawParameters, ProgramKind};
use heaviside_isa::ProgramHeader;
use key::Layout;

use crate::bytes::{Fields, Sequence, pick};
use crate::draft::{Draft, Program, Sink};
use crate::driver::NVN_DRAW_PARAMETERS;
use crate::limits::{CODE_BYTES, TABLE_ENTRIES};
use crate::{Driver, Error, PipelineKey, Result};

pub(crate) const MAGIC: &[u8] = b"yuzucach";

const COMPUTE_KEY_BYTES: u64 = 24;

pub(crate) fn read(path: &Path, mut file: impl BufRead, sink: Sink) -> Result<()> {
    let head = file.next_array::<12>()?;
    if !head.starts_with(MAGIC) {
        return Err(Error::malformed("this is not a yuzu pipeline cache"));
    }
    let layout = Layout::of(path, head.u32(8)?)?;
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

/// A pipeline, split into its parts but not yet understood.
struct Record {
    programs: Vec<StoredProgram>,
    key: Vec<u8>,
}

impl Record {
    fn read(file: &mut impl BufRead, layout: Layout) -> Result<Self> {
        let count = file.next_u32()?;
        if !(1..=6).contains(&count) {
            return Err(Error::malformed("a record has from 1 to 6 programs"));
        }
        let programs = (0..count).map(|_| StoredProgram::read(file)).collect::<Result<Vec<_>>>()?;
        let is_compute = programs[0].kind == ProgramKind::Compute;
        let key = file.next_bytes(if is_compute { COMPUTE_KEY_BYTES } else { layout.key_bytes })?;
        Ok(Self { programs, key })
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
    head: [u8; 68],
    code: Vec<u8>,
    texture_types: Vec<u8>,
    pixel_formats: Vec<u8>,
    constants: Vec<u8>,
    replacements: Vec<u8>,
    /// The sizes of a compute program, or the header again and a geometry program's mask.
    tail: Vec<u8>,
}

impl StoredProgram {
    fn read(file: &mut impl BufRead) -> Result<Self> {
        use ProgramKind::*;
        let head = file.next_array::<68>()?;
        let kinds = [Vertex, TessControl, TessEval, Geometry, Fragment, Compute, VertexA];
        let kind = pick(&kinds, head.u32(64)?, "stage")?;
        let code = file.next_bytes(CODE_BYTES.check(head.u64(0)?)?)?;
        let mut table =
            |at, entry_bytes| file.next_bytes(TABLE_ENTRIES.check(head.u64(at)?)? * entry_bytes);
        Ok(Self {
            kind,
            head,
            code,
            texture_types: table(8, 8)?,
            pixel_formats: table(16, 8)?,
            constants: table(24, 12)?,
            replacements: table(32, 12)?,
            tail: file.next_bytes(match kind {
                Compute => 16,
                Geometry => ProgramHeader::SIZE as u64 + 32,
                _ => ProgramHeader::SIZE as u64,
            })?,
        })
    }

    fn add_to<'a>(&'a self, draft: &mut Draft<'a>) -> Result<()> {
        let mut program = Program::whole(self.kind, &self.code)?;
        program.address = self.head.u32(48)?;
        program.constants = located_words(&self.constants).collect::<Result<_>>()?;
        program.textures.by_handle = textures::by_handle(&self.texture_types, &self.pixel_formats)?;
        draft.programs.push(program);

        let handle_bank = self.head.u8(44)?;
        draft.texture_handle_bank = Some(handle_bank);
        draft.driver = (handle_bank == Driver::Nvn.texture_handle_bank()).then_some(Driver::Nvn);
        for replacement in located_words(&self.replacements) {
            let (address, meaning) = replacement?;
            let DrawParameters { base_instance, base_vertex, draw_index } =
                draft.state.draw_parameters.get_or_insert(NVN_DRAW_PARAMETERS);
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
