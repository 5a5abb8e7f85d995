//! Exchanging one program of a container for another.

mod bnsh;
mod dksh;
mod nvn;
mod replacement;

use std::path::{Path, PathBuf};

use heaviside::ProgramKind;
use replacement::Replacement;

use crate::bytes::Fields;
use crate::companion::{Neighbors, read_file};
use crate::contents::{Contents, HEAD_BYTES};
use crate::draft::{Draft, Home, Program};
use crate::limits::FILE_BYTES;
use crate::{Error, FileFormat, Options, Result, Symbol, readers};

/// A container in which one program has been exchanged.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Replaced {
    /// The new file.
    pub container: Vec<u8>,
    /// For an NVN code blob whose control blob is a file of its own: the path of the old one, and
    /// the bytes of the new one.
    pub control: Option<(PathBuf, Vec<u8>)>,
}

/// One program of a file, by the name of its record.
#[derive(Clone, Copy, Debug)]
pub struct Place<'a> {
    /// The file.
    pub path: &'a Path,
    /// The [`Record::name`](crate::Record::name). It may be left out where the stage tells enough.
    pub record: Option<&'a str>,
}

/// Gives the bytes of `container` with its program of the same stage exchanged for `program`, which
/// is assembly or compiled. It writes no file. `options` tell what `program` does not record.
///
/// A program that is replaced by itself gives the same bytes.
///
/// # Errors
/// If either cannot be read, if the two do not fit each other, or if the new program is larger than
/// the old and the container is of a kind that cannot grow.
pub fn replace(container: Place<'_>, program: Place<'_>, options: &Options) -> Result<Replaced> {
    let mut new = Replacement::read(program, options)?;
    let bytes = read_file(container.path, FILE_BYTES)?;
    let format =
        FileFormat::detect(container.path, bytes.get(..HEAD_BYTES as usize).unwrap_or(&bytes));
    let is_blob = matches!(format, FileFormat::Nvn | FileFormat::Code);
    let control_path = Neighbors::default().control_of(container.path).filter(|_| is_blob);
    let control = control_path.as_ref().map(|path| read_file(path, FILE_BYTES)).transpose()?;
    let old = Container { format, bytes, control };

    let (mut matches, mut outcome) = (Vec::new(), None);
    old.read(&mut |name, draft| {
        if container.record.is_none_or(|wanted| Some(wanted) == name.as_deref())
            && let Ok(draft) = draft.map_err(|error| outcome.get_or_insert(Err(error)))
            && let Some(program) = draft.programs.iter().find(|it| it.kind == Some(new.kind))
        {
            if matches.is_empty() {
                outcome = Some(old.with(&draft, program, &mut new));
            }
            matches.push(name);
        }
    })?;
    let stage = new.kind.stage();
    if let [first, _, ..] = &matches[..] {
        let (count, example) = (matches.len(), first.as_deref().unwrap_or_default());
        return Err(Error::malformed(format!(
            "it has {count} {stage} programs; name one, as in FILE:{example}"
        )));
    }
    let changed = outcome.ok_or_else(|| {
        Error::malformed(format!("there is no {stage} program to replace there"))
    })??;
    changed.check_against(&old, matches[0].as_deref(), &new)?;
    Ok(Replaced { container: changed.bytes, control: control_path.zip(changed.control) })
}

#[derive(Clone)]
struct Container {
    format: FileFormat,
    bytes: Vec<u8>,
    /// The control blob, where that is a file of its own.
    control: Option<Vec<u8>>,
}

/// What must be the same of a record before and after. A record that cannot be read has none.
type Outline = Option<(Vec<(Option<ProgramKind>, u64)>, Vec<Symbol>)>;

impl Container {
    fn read(&self, sink: crate::draft::Sink) -> Result<()> {
        if let Some(control) = &self.control {
            sink(None, readers::nvn::draft([(&self.bytes[..], &control[..])]));
            return Ok(());
        }
        Contents::new(Path::new(""), Neighbors::default(), &|_| Err(packed())).read(
            self.format,
            &self.bytes,
            sink,
        )
    }

    fn with(&self, draft: &Draft, old: &Program, new: &mut Replacement) -> Result<Self> {
        let mut changed = self.clone();
        if !new.adapt_to(draft, old)? {
            return Ok(changed);
        }
        // What has come out of compression is no part of the file's own bytes.
        let offset = |part: &[u8]| {
            Some(self.bytes.offset_of(part) as usize)
                .filter(|&it| it < self.bytes.len())
                .ok_or_else(packed)
        };
        match old
            .home
            .ok_or_else(|| Error::Unsupported("replacing a program in this kind of file".into()))?
        {
            Home::Dksh { module, entry } => {
                let (start, end) = (offset(module)?, readers::dksh::size(module)? as usize);
                let mut rebuilt = dksh::replace(module, entry, new)?;
                if self.format != FileFormat::Dksh {
                    fit(&mut rebuilt, end)?;
                }
                changed.bytes.splice(start..start + end, rebuilt);
            }
            Home::Nvn { code, control } => {
                let (start, blobs) = (offset(code)?, nvn::Blobs::new(code, control, old, new)?);
                match (&mut changed.control, control) {
                    (Some(own), _) => own.clone_from(&blobs.control),
                    (None, Some(control)) => {
                        put(&mut changed.bytes, offset(control)?, &blobs.control)?
                    }
                    (None, None) => {}
                }
                nvn::place_code(self.format, &mut changed.bytes, start, blobs)?;
            }
            Home::Bnsh { archive, record, code, control } => {
                let (start, blobs) =
                    (offset(archive)?, nvn::Blobs::new(code, Some(control), old, new)?);
                let rebuilt = bnsh::replace(archive, record, blobs)?;
                bnsh::place_archive(
                    self.format,
                    &mut changed.bytes,
                    start..start + archive.len(),
                    rebuilt,
                )?;
            }
        }
        Ok(changed)
    }

    /// Reads the result back. A container may share or point to its parts in ways that are not known here.
    fn check_against(&self, old: &Self, record: Option<&str>, new: &Replacement) -> Result<()> {
        let (mut wanted, mut found) = (Vec::new(), Vec::new());
        old.read(&mut |name, draft| {
            wanted.push(outline(draft, (name.as_deref() == record).then_some(new)))
        })?;
        if self.read(&mut |_, draft| found.push(outline(draft, None))).is_ok() && found == wanted {
            return Ok(());
        }
        Err(Error::malformed(
            "the program cannot be replaced without changing other parts of the container",
        ))
    }
}

fn outline(draft: Result<Draft>, new: Option<&Replacement>) -> Outline {
    let draft = draft.ok()?;
    let hash = |program: &Program| match new.filter(|new| Some(new.kind) == program.kind) {
        Some(new) => replacement::hash(new.header, &new.code, &new.literals),
        None => replacement::hash(program.header, &program.code, &program.literals),
    };
    Some((
        draft.programs.iter().map(|program| (program.kind, hash(program))).collect(),
        draft.symbols,
    ))
}

fn packed() -> Error {
    Error::malformed("the container is compressed; unpack it first")
}

/// Pads new contents to the room that the old ones leave, in a file whose other parts cannot move.
fn fit(bytes: &mut Vec<u8>, room: usize) -> Result<()> {
    if bytes.len() > room {
        let needed = bytes.len();
        return Err(Error::malformed(format!(
            "the new program needs {needed} bytes where there are {room}, and this kind of file cannot grow"
        )));
    }
    bytes.resize(room, 0);
    Ok(())
}

fn put(file: &mut [u8], at: usize, bytes: &[u8]) -> Result<()> {
    let place = file.get_mut(at..).and_then(|rest| rest.get_mut(..bytes.len()));
    place.map(|place| place.copy_from_slice(bytes)).ok_or(Error::Truncated)
}

fn put_u32(file: &mut [u8], at: usize, value: impl TryInto<u32>) -> Result<()> {
    let value = value.try_into().map_err(|_| Error::malformed("a size does not fit its field"))?;
    put(file, at, &value.to_le_bytes())
}

/// Raises a field to at least `value`.
fn raise_u32(file: &mut [u8], at: usize, value: u32) -> Result<()> {
    put_u32(file, at, file.u32(at as u64)?.max(value))
}

/// Pads to a multiple of `alignment`, and gives the new length.
fn align(bytes: &mut Vec<u8>, alignment: usize) -> usize {
    bytes.resize(bytes.len().next_multiple_of(alignment), 0);
    bytes.len()
}
