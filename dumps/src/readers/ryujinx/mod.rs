//! Ryujinx's guest cache: `shared.toc` and `shared.data` list pipelines, whose programs are in
//! `guest.toc` and `guest.data`.

mod pipeline;

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::Path;

use flate2::bufread::DeflateDecoder;
use heaviside::ProgramKind;

use crate::bytes::{Fields, Sequence};
use crate::companion::sibling;
use crate::draft::{Draft, Program, Sink, announced_kind};
use crate::limits::{BANK_BYTES, CODE_BYTES};
use crate::{Error, Result};

pub(crate) const PIPELINES_MAGIC: &[u8] = b"TOCS";
pub(crate) const PROGRAMS_MAGIC: &[u8] = b"TOCG";

const HEADER_BYTES: u64 = 32;
const PROGRAM_ENTRY_BYTES: u64 = 16;

/// Reads the cache that `path` belongs to. Without the list of pipelines, each program is a record.
pub(crate) fn read(path: &Path, sink: Sink) -> Result<()> {
    let mut programs = Programs(Table::open(path, "guest", PROGRAMS_MAGIC)?);
    if sibling(path, "shared.toc").is_none() {
        for index in 0..programs.0.entries(PROGRAM_ENTRY_BYTES) {
            sink(Some(format!("program{index:05}")), programs.read(index, None).map(Draft::from));
        }
        return Ok(());
    }
    let mut pipelines = Table::open(path, "shared", PIPELINES_MAGIC)?;
    for index in 0..pipelines.entries(8) {
        let mut read = || {
            let offset = u64::from_le_bytes(pipelines.entry(index)?);
            pipeline::read(&mut *unpack(pipelines.data_at(offset)?)?, &mut programs)
        };
        sink(Some(format!("pipeline{index:05}")), read());
    }
    Ok(())
}

/// A table of contents with its data.
struct Table {
    contents: BufReader<File>,
    contents_bytes: u64,
    data: BufReader<File>,
}

impl Table {
    fn open(beside: &Path, stem: &str, magic: &[u8]) -> Result<Self> {
        let open = |extension| {
            let name = format!("{stem}.{extension}");
            let path = sibling(beside, &name).unwrap_or_else(|| beside.with_file_name(name));
            File::open(&path).map(BufReader::new).map_err(Error::io(&path))
        };
        let (mut contents, data) = (open("toc")?, open("data")?);
        let header = contents.next_array::<{ HEADER_BYTES as usize }>()?;
        if !header.starts_with(magic) {
            return Err(Error::malformed(format!("{stem}.toc is not Ryujinx's")));
        }
        if let major @ (0 | 2..) = header.u16(6)? {
            return Err(Error::Unsupported(format!("version {major} of Ryujinx's cache")));
        }
        let contents_bytes = contents.seek(SeekFrom::End(0)).map_err(Error::stream)?;
        Ok(Self { contents, contents_bytes, data })
    }

    /// An entry that is cut off counts, so that it is reported.
    fn entries(&self, entry_bytes: u64) -> u64 {
        self.contents_bytes.saturating_sub(HEADER_BYTES).div_ceil(entry_bytes)
    }

    fn entry<const N: usize>(&mut self, index: u64) -> Result<[u8; N]> {
        let offset = HEADER_BYTES + index * N as u64;
        self.contents.seek(SeekFrom::Start(offset)).map_err(Error::stream)?;
        self.contents.next_array()
    }

    fn data_at(&mut self, offset: u64) -> Result<&mut impl BufRead> {
        self.data.seek(SeekFrom::Start(offset)).map_err(|_| Error::Truncated)?;
        Ok(&mut self.data)
    }
}

/// Opens a packed stream. It unpacks only as much as is read.
fn unpack<'a>(mut stream: impl BufRead + 'a) -> Result<Box<dyn Read + 'a>> {
    Ok(match stream.next_u8()? {
        0 => Box::new(stream),
        1 => Box::new(DeflateDecoder::new(stream)),
        2 => Box::new(brotli_decompressor::Decompressor::new(stream, 4096)),
        method => return Err(Error::malformed(format!("{method} is not a packing method"))),
    })
}

struct Programs(Table);

impl Programs {
    fn read(&mut self, index: u64, kind: Option<ProgramKind>) -> Result<Program<'static>> {
        let entry = self.0.entry::<{ PROGRAM_ENTRY_BYTES as usize }>(index)?;
        let [offset, code_bytes, literal_bytes] = entry.triple(0)?;
        let data = self.0.data_at(offset.into())?;
        let literals = data.next_bytes(BANK_BYTES.check(literal_bytes)?)?;
        let code = unpack(data)?.next_bytes(CODE_BYTES.check(code_bytes)?)?;
        let kind = kind.or_else(|| announced_kind(&code)).unwrap_or(ProgramKind::Compute);
        Ok(Program::whole(kind, &code)?.with_literals(literals)?.into_owned())
    }
}
