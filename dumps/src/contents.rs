//! From the bytes of a file to its records, through any archives and compression.

use std::borrow::Cow;
use std::cell::Cell;
use std::collections::HashMap;
use std::path::Path;

use crate::companion::{Neighbors, read_file};
use crate::draft::Sink;
use crate::limits::{FILE_BYTES, Limit, NESTING, TEXT_BYTES, UNPACKED_BYTES};
use crate::readers::nvn::LoneCode;
use crate::readers::{
    assembly, bfsha, bnsh, cubin, dksh, glslc, nso, nvn, packed, raw, sarc, scan,
};
use crate::{Error, FileFormat, Result};

/// How much of a file decides its format. Most shader files are shorter.
pub(crate) const HEAD_BYTES: u64 = 1 << 18;

pub(crate) fn size_limit(format: FileFormat) -> Limit {
    if format == FileFormat::Assembly { TEXT_BYTES } else { FILE_BYTES }
}

/// One file on the disk, with what lies around it.
pub(crate) struct Contents<'a> {
    path: &'a Path,
    neighbors: Neighbors,
    dictionaries: packed::Dictionaries<'a>,
    /// The bytes that have come out of archives and compression so far.
    unpacked: Cell<u64>,
}

/// How deep in a file some bytes lie.
#[derive(Clone, Copy)]
struct Layer<'a> {
    /// The name of the file, or of the member of an archive.
    name: &'a Path,
    is_in_archive: bool,
    depth: u64,
}

impl<'a> Contents<'a> {
    pub(crate) fn new(
        path: &'a Path,
        neighbors: Neighbors,
        dictionaries: packed::Dictionaries<'a>,
    ) -> Self {
        Self { path, neighbors, dictionaries, unpacked: Cell::new(0) }
    }

    /// Hands over each record, under a name that no other has.
    pub(crate) fn read(&self, format: FileFormat, bytes: &[u8], sink: Sink) -> Result<()> {
        let mut uses = HashMap::<String, u64>::new();
        // Names become folders, and some file systems ignore case.
        let mut distinct = |name: String| {
            let Some(count) = uses.get_mut(&name.to_lowercase()) else {
                uses.insert(name.to_lowercase(), 1);
                return name;
            };
            *count += 1;
            format!("{name}~{count}")
        };
        let layer = Layer { name: self.path, is_in_archive: false, depth: 0 };
        self.read_as(format, bytes, layer, &mut |name, draft| {
            sink(name.map(|name| distinct(name.replace('~', "-"))), draft);
        })
    }

    fn read_as(&self, format: FileFormat, bytes: &[u8], layer: Layer, sink: Sink) -> Result<()> {
        let control = || {
            let path =
                (!layer.is_in_archive).then(|| self.neighbors.control_of(self.path)).flatten();
            path.map(|it| read_file(&it, FILE_BYTES)).transpose()
        };
        let draft = match format {
            _ if scan::is_needed(format, bytes) => return scan::read(bytes, sink),
            FileFormat::Dksh => return dksh::read(bytes, sink),
            FileFormat::Cubin => return cubin::read(bytes, sink),
            FileFormat::Bnsh => return bnsh::read(bytes, sink),
            FileFormat::Bfsha => return bfsha::read(bytes, sink),
            FileFormat::Scan => return scan::read(bytes, sink),
            FileFormat::Packed => {
                return self.read_inner(&packed::unpack(bytes, self.dictionaries)?, layer, sink);
            }
            FileFormat::Sarc => {
                let members =
                    sarc::members(bytes)?.map(|(name, bytes)| (name, bytes.map(Cow::from)));
                return self.read_members(members, layer, sink);
            }
            FileFormat::Nso => return self.read_members(nso::segments(bytes), layer, sink),
            FileFormat::Case | FileFormat::Yuzu | FileFormat::Ryujinx => {
                return Err(Error::Unrecognized);
            }
            FileFormat::Assembly => {
                assembly::read(layer.name, bytes, sink);
                return Ok(());
            }
            FileFormat::Program => raw::read_program(bytes),
            FileFormat::Glslc => glslc::read(bytes),
            FileFormat::NvnPair => nvn::read_pair(bytes),
            FileFormat::NvnSized => nvn::draft([nvn::sized_blobs(bytes)?]),
            // NVN's compute code may have nothing before it.
            FileFormat::Nvn | FileFormat::Code => match control()? {
                Some(control) => {
                    sink(None, nvn::draft([(bytes, &control[..])]));
                    return Ok(());
                }
                None if format == FileFormat::Code && layer.is_in_archive => {
                    raw::read_code(Path::new(""), bytes)
                }
                None if format == FileFormat::Code => raw::read_code(self.path, bytes),
                None if scan::holds_several(bytes) => return scan::read(bytes, sink),
                None => LoneCode::new(bytes)?.draft(true),
            },
        };
        sink(None, draft);
        Ok(())
    }

    /// Reads what has come out of an archive or of compression.
    fn read_inner(&self, bytes: &[u8], outer: Layer, sink: Sink) -> Result<()> {
        self.unpacked.update(|before| before + bytes.len() as u64);
        UNPACKED_BYTES.check(self.unpacked.get())?;
        let layer = Layer { depth: NESTING.check(outer.depth + 1)?, ..outer };
        let format =
            FileFormat::detect(Path::new(""), bytes.get(..HEAD_BYTES as usize).unwrap_or(bytes));
        size_limit(format).check(bytes.len() as u64)?;
        self.read_as(format, bytes, layer, sink)
    }

    /// Passes over the members that hold no shader. A fault in one costs only that one.
    fn read_members<'m>(
        &self,
        members: impl Iterator<Item = (String, Result<Cow<'m, [u8]>>)>,
        outer: Layer,
        sink: Sink,
    ) -> Result<()> {
        let mut has_found = false;
        for (name, bytes) in members {
            let sink: Sink = &mut |inner, draft| {
                has_found = true;
                sink(Some(inner.map_or(name.clone(), |inner| format!("{name}/{inner}"))), draft);
            };
            let layer = Layer { name: name.as_ref(), is_in_archive: true, ..outer };
            let outcome = bytes.and_then(|bytes| self.read_inner(&bytes, layer, sink));
            UNPACKED_BYTES.check(self.unpacked.get())?;
            match outcome {
                Ok(()) | Err(Error::Unrecognized) => {}
                Err(error) => sink(None, Err(error)),
            }
        }
        if has_found { Ok(()) } else { Err(Error::Unrecognized) }
    }
}
