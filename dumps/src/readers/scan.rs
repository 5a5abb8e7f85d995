//! Finding shaders inside a file of any other kind.

use std::collections::{BTreeMap, VecDeque};
use std::io::{self, Read};

use heaviside::ProgramKind;
use heaviside_isa::ProgramHeader;
use memchr::{memchr2_iter, memmem};

use super::nvn::{self, LoneCode};
use super::{bfsha, bnsh, dksh, glslc, raw, resource};
use crate::bytes::Fields;
use crate::code::padded_length;
use crate::draft::{Draft, Program, Sink, announced_kind};
use crate::{Error, FileFormat, Result};

/// Compilers pad code to a multiple of this.
const CODE_ALIGNMENT: u32 = 0x40;
/// The most by which a program's recorded size exceeds its padded code.
const MOST_SLACK: u32 = 0x100;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Find {
    Bfsha,
    Bnsh,
    Glslc,
    Dksh,
    Control,
    Code,
    /// A program header with code after it, and no container.
    Program,
}

const MAGICS: [(&[u8], Find); 7] = [
    (bfsha::MAGIC, Find::Bfsha),
    (bnsh::MAGIC, Find::Bnsh),
    (&glslc::MAGIC, Find::Glslc),
    (dksh::MAGIC, Find::Dksh),
    (&nvn::CONTROL_MAGIC, Find::Control),
    (&nvn::GRAPHICS_MAGIC, Find::Code),
    (&nvn::COMPUTE_MAGIC, Find::Code),
];

/// Whether a scan could find anything. It holds little of the stream at a time, so that a large
/// unrelated file is never loaded.
pub(crate) fn is_promising(mut stream: impl Read) -> io::Result<bool> {
    const CHUNK: u64 = 1 << 20;
    const OVERLAP: usize = 0x1000;
    let mut window = Vec::new();
    while stream.by_ref().take(CHUNK).read_to_end(&mut window)? != 0 {
        if finds(&window).next().is_some() {
            return Ok(true);
        }
        window.drain(..window.len().saturating_sub(OVERLAP));
    }
    Ok(false)
}

/// Each magic number whose surroundings show that it is no accident.
fn finds(file: &[u8]) -> impl Iterator<Item = (usize, Find)> {
    let is_real = |blob: &[u8], find| match find {
        Find::Bfsha => bfsha::has_known_layout(blob),
        Find::Bnsh => resource::has_byte_order_mark(blob),
        Find::Glslc => blob.triple(0x44).is_ok_and(|[size, data, sections]| {
            (1..=64).contains(&sections) && (0x90..size).contains(&data)
        }),
        Find::Dksh => blob.u32(0x10).is_ok_and(|table| table == 0x18),
        Find::Control => blob.u32(4).is_ok_and(|major| matches!(major, 1 | 0xc9)),
        Find::Code => blob.len() > 0x80 && nvn::matches_code(blob),
        Find::Program => {
            announced_kind(blob).is_some() && raw::matches_code(&blob[ProgramHeader::SIZE..])
        }
    };
    let magics = MAGICS
        .into_iter()
        .flat_map(|(magic, find)| memmem::find_iter(file, magic).map(move |at| (at, find)));
    // A header starts with its type, 1 or 2, and version 3. The one in a code blob is no find of its own.
    let is_in_blob = |at: usize| {
        at.checked_sub(nvn::HEADER_START as usize).is_some_and(|it| nvn::matches_code(&file[it..]))
    };
    let headers = memchr2_iter(0x61, 0x62, file).filter(move |&at| !is_in_blob(at));
    magics
        .chain(headers.map(|at| (at, Find::Program)))
        .filter(move |&(at, find)| is_real(&file[at..], find))
}

/// Records are named by their offsets.
pub(crate) fn read(file: &[u8], sink: Sink) -> Result<()> {
    let mut finds: Vec<_> = finds(file).collect();
    finds.sort_unstable();
    let mut has_found = false;
    let mut emit = |at: usize, inner: Option<String>, draft: Result<Draft>| {
        has_found = true;
        let inner = inner.map_or(String::new(), |name| format!("-{name}"));
        sink(Some(format!("{at:08x}{inner}")), draft);
    };

    let (mut controls, mut codes) = (Vec::new(), Codes::default());
    let mut resume = 0;
    for (index, &(at, find)) in finds.iter().enumerate() {
        if at < resume {
            continue;
        }
        let blob = &file[at..];
        let up_to_next = &file[at..finds.get(index + 1).map_or(file.len(), |next| next.0)];
        let mut container = |size: Result<u32>| {
            let whole = blob.get(..size? as usize).unwrap_or(blob);
            resume = at + whole.len();
            Ok(whole)
        };
        let outcome = match find {
            Find::Bnsh => container(resource::size(blob))
                .and_then(|whole| bnsh::read(whole, &mut |name, draft| emit(at, name, draft))),
            Find::Bfsha => container(resource::size(blob))
                .and_then(|whole| bfsha::read(whole, &mut |name, draft| emit(at, name, draft))),
            Find::Glslc => container(glslc::size(blob)).map(|it| emit(at, None, glslc::read(it))),
            Find::Dksh => container(dksh::size(blob))
                .and_then(|whole| dksh::read(whole, &mut |name, draft| emit(at, name, draft))),
            Find::Program => bare_program(up_to_next, at).map(|draft| emit(at, None, Ok(draft))),
            Find::Control => nvn::program_size(blob).and_then(|size| {
                controls.push((at, nvn::control_kind(blob)?, size));
                Ok(())
            }),
            Find::Code => {
                codes.add(at, up_to_next);
                Ok(())
            }
        };
        outcome.unwrap_or_else(|error| emit(at, None, Err(error)));
    }

    for (control, kind, size) in controls {
        match codes.take(kind, size) {
            Some(at) => emit(at, None, nvn::draft([(&file[at..], &file[control..])])),
            None => {
                emit(control, None, Err(Error::malformed("no code fits this NVN control blob")))
            }
        }
    }
    for (at, code) in codes.by_length.into_values().flatten() {
        emit(at, None, code.draft(false));
    }
    if has_found { Ok(()) } else { Err(Error::Unrecognized) }
}

/// A program runs to its closing branch, or else to whatever is found next.
fn bare_program(bytes: &[u8], at: usize) -> Result<Draft<'_>> {
    let kind = announced_kind(bytes).ok_or(Error::Truncated)?;
    let code = &bytes[ProgramHeader::SIZE..];
    let length = padded_length(code).map_or(code.len(), |length| length as usize);
    let program = Program::whole(kind, &bytes[..ProgramHeader::SIZE + length])?;
    Ok(Program { address: at as u32, ..program }.into())
}

/// The code blobs that no control blob has claimed yet.
#[derive(Default)]
struct Codes<'a> {
    by_length: BTreeMap<(ProgramKind, u32), VecDeque<(usize, LoneCode<'a>)>>,
}

impl<'a> Codes<'a> {
    /// The magic number is a common one: a blob counts only if it holds a whole program.
    fn add(&mut self, at: usize, blob: &'a [u8]) {
        if let Ok(code) = LoneCode::new(blob)
            && let Some(length) = code.code_bytes()
        {
            self.by_length
                .entry((code.kind, length.next_multiple_of(CODE_ALIGNMENT)))
                .or_default()
                .push_back((at, code));
        }
    }

    /// The blob of this stage that comes nearest to the size. Of several, it is the first: nothing
    /// but their order tells them apart.
    fn take(&mut self, kind: ProgramKind, size: u32) -> Option<usize> {
        let most =
            size.saturating_sub(kind.header_bytes()).checked_next_multiple_of(CODE_ALIGNMENT)?;
        let fitting =
            self.by_length.range_mut((kind, most.saturating_sub(MOST_SLACK))..=(kind, most));
        fitting.rev().find_map(|(_, blobs)| blobs.pop_front()).map(|(at, _)| at)
    }
}

/// Whether anything follows the blob that a file starts with.
pub(crate) fn holds_several(file: &[u8]) -> bool {
    finds(file).any(|(at, _)| at != 0)
}

/// Whether the reader of a format would miss shaders that a scan finds, such as a second container.
pub(crate) fn is_needed(format: FileFormat, file: &[u8]) -> bool {
    let size = match format {
        // In a version with another layout, a scan still finds each BNSH.
        FileFormat::Bfsha if !bfsha::has_known_layout(file) => return true,
        FileFormat::Dksh => dksh::size(file),
        FileFormat::Bnsh | FileFormat::Bfsha => resource::size(file),
        FileFormat::Program => Ok(ProgramHeader::SIZE as u32),
        FileFormat::Glslc => glslc::size(file),
        _ => return false,
    };
    size.and_then(|size| file.after(size)).is_ok_and(|rest| finds(rest).next().is_some())
}
