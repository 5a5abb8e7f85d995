//! Reading a path of any kind.

use std::fs::File;
use std::io::{BufReader, Read};
use std::path::Path;

use crate::companion::{self, LITERALS, Neighbors, SETTINGS, named_by, read_file, read_rest};
use crate::draft::{Draft, Sink};
use crate::infer::{self, Given};
use crate::limits::{BANK_BYTES, FILE_BYTES, Limit, TEXT_BYTES};
use crate::readers::nvn::LoneCode;
use crate::readers::{assembly, bnsh, cubin, dksh, glslc, nvn, packed, raw, ryujinx, scan, yuzu};
use crate::{Case, Dump, Error, FileFormat, Overlay, Record, Result, Settings, is_case, read_text};

/// How much of a file decides its format. Most shader files are shorter.
const HEAD_BYTES: u64 = 1 << 18;

/// What the caller knows about the files.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The format of every file, in place of what their contents suggest.
    pub format: Option<FileFormat>,
    /// Changes to the [`Settings`](crate::Settings), which win over a TOML file beside the dump.
    pub settings: Overlay,
}

/// Hands each record of a file or a case to `sink`, holding one at a time.
///
/// # Errors
/// A fault of the whole file. [`Error::Unrecognized`] means that it holds no shader, or that it is
/// read through its [`leader`](crate::leader).
pub fn read(path: &Path, options: &Options, sink: &mut dyn FnMut(Record)) -> Result<()> {
    Input::open(path, Neighbors::default())?.read(options, sink)
}

/// A file or a case on its way to being read: [`read`] in two steps, for those who read many files,
/// or know further formats.
#[derive(Debug)]
pub struct Input<'a> {
    path: &'a Path,
    neighbors: Neighbors,
    /// A case has none.
    file: Option<File>,
    head: Vec<u8>,
}

impl<'a> Input<'a> {
    /// Reads the start of a file.
    ///
    /// # Errors
    /// As for [`read`].
    pub fn open(path: &'a Path, neighbors: Neighbors) -> Result<Self> {
        let metadata = path.metadata().map_err(Error::io(path))?;
        if metadata.is_dir() && is_case(path) {
            return Ok(Self { path, neighbors, file: None, head: Vec::new() });
        } else if metadata.is_dir() || companion::is_companion(path) {
            return Err(Error::Unrecognized);
        }
        let file = File::open(path).map_err(Error::io(path))?;
        let mut head = Vec::with_capacity(metadata.len().min(HEAD_BYTES) as usize + 1);
        (&file).take(HEAD_BYTES).read_to_end(&mut head).map_err(Error::io(path))?;
        Ok(Self { path, neighbors, file: Some(file), head })
    }

    /// The first bytes of the file, by which its format is told. A case has none.
    pub fn head(&self) -> &[u8] {
        &self.head
    }

    /// Hands each record to `sink`.
    ///
    /// # Errors
    /// As for [`read`].
    pub fn read(self, options: &Options, sink: &mut dyn FnMut(Record)) -> Result<()> {
        let Self { path, neighbors, file, head: mut bytes } = self;
        let Some(file) = file else {
            sink(Record { name: None, format: FileFormat::Case, dump: read_case(path, options) });
            return Ok(());
        };
        let format = options.format.unwrap_or_else(|| FileFormat::detect(path, &bytes));
        let reopen = || File::open(path).map(BufReader::new).map_err(Error::io(path));
        let is_streamed = matches!(format, FileFormat::Yuzu | FileFormat::Ryujinx);
        if bytes.len() as u64 == HEAD_BYTES && !is_streamed {
            if format == FileFormat::Scan
                && !scan::is_promising(reopen()?).map_err(Error::io(path))?
            {
                return Err(Error::Unrecognized);
            }
            read_rest(path, file, size_limit(format), &mut bytes)?;
        }

        // Settings are read only for a file that turns out to hold something.
        let mut given = None;
        let mut complete = |draft: Draft| match &given {
            Some(given) => infer::complete(draft, given),
            None => infer::complete(draft, given.insert(read_given(path, neighbors, options)?)),
        };
        let sink: Sink =
            &mut |name, draft| sink(Record { name, format, dump: draft.and_then(&mut complete) });
        match format {
            FileFormat::Yuzu => yuzu::read(path, reopen()?, sink),
            FileFormat::Ryujinx => ryujinx::read(path, sink),
            FileFormat::Packed => {
                let bytes = packed::unpack(&bytes)?;
                let head = bytes.get(..HEAD_BYTES as usize).unwrap_or(&bytes);
                let format = FileFormat::detect(Path::new(""), head);
                size_limit(format).check(bytes.len() as u64)?;
                read_bytes(format, path, neighbors, &bytes, sink)
            }
            _ => read_bytes(format, path, neighbors, &bytes, sink),
        }
    }
}

fn size_limit(format: FileFormat) -> Limit {
    if format == FileFormat::Assembly { TEXT_BYTES } else { FILE_BYTES }
}

fn read_bytes(
    format: FileFormat,
    path: &Path,
    neighbors: Neighbors,
    bytes: &[u8],
    sink: Sink,
) -> Result<()> {
    let control = || neighbors.control_of(path).map(|it| read_file(&it, FILE_BYTES)).transpose();
    let draft = match format {
        _ if scan::is_first_of_several(format, bytes) => return scan::read(bytes, sink),
        FileFormat::Dksh => return dksh::read(bytes, sink),
        FileFormat::Cubin => return cubin::read(bytes, sink),
        FileFormat::Bnsh => return bnsh::read(bytes, sink),
        FileFormat::Bfsha | FileFormat::Scan => return scan::read(bytes, sink),
        FileFormat::Case | FileFormat::Yuzu | FileFormat::Ryujinx | FileFormat::Packed => {
            return Err(Error::Unrecognized);
        }
        FileFormat::Assembly => assembly::read(path, bytes),
        FileFormat::Program => raw::read_program(bytes),
        FileFormat::Glslc => glslc::read(bytes),
        FileFormat::NvnPair => nvn::read_pair(bytes),
        FileFormat::NvnSized => nvn::draft([nvn::sized_blobs(bytes)?]),
        // NVN's compute code may have nothing before it.
        FileFormat::Nvn | FileFormat::Code => match control()? {
            Some(control) => nvn::draft([(bytes, &control[..])]),
            None if format == FileFormat::Code => raw::read_code(path, bytes),
            None if scan::holds_several(bytes) => return scan::read(bytes, sink),
            None => LoneCode::new(bytes)?.draft(true),
        },
    };
    sink(None, draft);
    Ok(())
}

fn read_case(folder: &Path, options: &Options) -> Result<Dump> {
    let mut case = Case::load(folder)?;
    *case.state_mut() = infer::changed_state(case.state_mut().clone(), &options.settings)?;
    Ok(case.into())
}

/// The options, over the files that lie beside a dump.
fn read_given(path: &Path, neighbors: Neighbors, options: &Options) -> Result<Given> {
    let mut changes = match neighbors.companion(path, SETTINGS) {
        Some(file) => Overlay::from_toml(&file.display().to_string(), &read_text(&file)?)?,
        None => Overlay::default(),
    };
    changes.extend(&options.settings);
    let mut given = Given { changes, ..Given::default() };
    given.changes.apply(&mut given.settings)?;
    given.settings.check()?;
    let mut own = Settings::default();
    options.settings.apply(&mut own)?;
    for (bank, (name, own)) in (0..).zip(given.settings.constants.iter().zip(own.constants)) {
        let beside = || Some(neighbors.companion(path, LITERALS)?.file_name()?.into());
        let file = match (own, name.clone().or_else(|| (bank == 1).then(beside)?)) {
            (Some(any), _) => path.with_file_name(".").join(any),
            (None, Some(name)) => named_by(path, &name)?,
            (None, None) => continue,
        };
        given.banks.push((bank, read_file(&file, BANK_BYTES)?));
    }
    Ok(given)
}
