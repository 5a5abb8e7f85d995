//! Finding shaders inside a file of any other kind.

use std::collections::{BTreeMap, VecDeque};
use std::io::{self, Read};

use memchr::memmem;

use super::nvn::{self, LoneCode};
use super::{bnsh, dksh, glslc};
use crate::bytes::Fields;
use crate::draft::{Draft, Sink};
use crate::{Error, FileFormat, Result};

/// The most padding that follows the closing branch within a program's recorded size.
const MOST_PADDING: u32 = 0x100;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Find {
    Bnsh,
    Glslc,
    Dksh,
    Control,
    Code,
}

const MAGICS: [(&[u8], Find); 6] = [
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
        Find::Bnsh => blob.u16(0x0c).is_ok_and(|order| order == 0xfeff),
        Find::Glslc => blob.triple(0x44).is_ok_and(|[size, data, sections]| {
            (1..=64).contains(&sections) && (0x90..size).contains(&data)
        }),
        Find::Dksh => blob.u32(0x10).is_ok_and(|table| table == 0x18),
        Find::Control => blob.u32(4).is_ok_and(|major| matches!(major, 1 | 0xc9)),
        Find::Code => blob.len() > 0x80 && nvn::matches_code(blob),
    };
    MAGICS.into_iter().flat_map(move |(magic, find)| {
        let offsets = memmem::find_iter(file, magic);
        offsets.filter(move |&at| is_real(&file[at..], find)).map(move |at| (at, find))
    })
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
            Find::Bnsh => container(bnsh::size(blob))
                .and_then(|whole| bnsh::read(whole, &mut |name, draft| emit(at, name, draft))),
            Find::Glslc => container(glslc::size(blob)).map(|it| emit(at, None, glslc::read(it))),
            Find::Dksh => dksh::read(up_to_next, &mut |name, draft| emit(at, name, draft)),
            Find::Control => nvn::program_size(blob).map(|size| controls.push((at, size))),
            Find::Code => {
                codes.add(at, up_to_next);
                Ok(())
            }
        };
        outcome.unwrap_or_else(|error| emit(at, None, Err(error)));
    }

    for (control, size) in controls {
        match codes.take(size) {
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

/// The code blobs that no control blob has claimed yet.
#[derive(Default)]
struct Codes<'a> {
    by_length: BTreeMap<u32, VecDeque<(usize, LoneCode<'a>)>>,
}

impl<'a> Codes<'a> {
    /// The magic number is a common one: a blob counts only if it holds a whole program.
    fn add(&mut self, at: usize, blob: &'a [u8]) {
        if let Ok(code) = LoneCode::new(blob)
            && let Some(length) = code.program_bytes()
        {
            self.by_length.entry(length).or_default().push_back((at, code));
        }
    }

    /// The first blob that ends where a program of this size would. Files keep both in one order.
    fn take(&mut self, size: u32) -> Option<usize> {
        let fitting = self.by_length.range_mut(size.saturating_sub(MOST_PADDING)..=size);
        let waiting = fitting.filter_map(|(_, blobs)| Some((blobs.front()?.0, blobs)));
        waiting.min_by_key(|&(at, _)| at)?.1.pop_front().map(|(at, _)| at)
    }
}

/// Whether anything follows the blob that a file starts with.
pub(crate) fn holds_several(file: &[u8]) -> bool {
    finds(file).any(|(at, _)| at != 0)
}

/// Whether more shaders follow the container that a file starts with.
pub(crate) fn is_first_of_several(format: FileFormat, file: &[u8]) -> bool {
    let size = match format {
        FileFormat::Dksh => dksh::size(file),
        FileFormat::Bnsh => bnsh::size(file),
        FileFormat::Glslc => glslc::size(file),
        _ => return false,
    };
    size.and_then(|size| file.after(size)).is_ok_and(|rest| finds(rest).next().is_some())
}
