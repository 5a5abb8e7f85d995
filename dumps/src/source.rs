//! Reading a path of any kind.

use std::fs::File;
use std::io::{BufReader, Read};
use std::path::{Path, PathBuf};

use crate::companion::{self, LITERALS, Neighbors, SETTINGS, named_by, read_file, read_rest};
use crate::contents::{Contents, HEAD_BYTES, size_limit};
use crate::draft::{Draft, Sink};
use crate::infer::{self, Given};
use crate::limits::BANK_BYTES;
use crate::readers::{ryujinx, scan, yuzu};
use crate::{
    Case, Dump, Error, FileFormat, Overlay, Record, Result, Settings, dictionary, is_case,
    read_text,
};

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
        let Self { path, neighbors, .. } = self;
        if self.file.is_none() {
            sink(Record { name: None, format: FileFormat::Case, dump: read_case(path, options) });
            return Ok(());
        }
        // Settings are read only for a file that turns out to hold something.
        let mut given = None;
        let mut complete = |draft: Draft| match &given {
            Some(given) => infer::complete(draft, given),
            None => infer::complete(draft, given.insert(read_given(path, neighbors, options)?)),
        };
        let format = self.format(options);
        self.read_drafts(format, options, &mut |name, draft| {
            sink(Record { name, format, dump: draft.and_then(&mut complete) });
        })
    }

    pub(crate) fn format(&self, options: &Options) -> FileFormat {
        options.format.unwrap_or_else(|| FileFormat::detect(self.path, &self.head))
    }

    /// Hands over what the file itself records.
    pub(crate) fn read_drafts(
        self,
        format: FileFormat,
        options: &Options,
        sink: Sink,
    ) -> Result<()> {
        let Self { path, neighbors, file, head: mut bytes } = self;
        let file = file.ok_or(Error::Unrecognized)?;
        let reopen = || File::open(path).map(BufReader::new).map_err(Error::io(path));
        match format {
            FileFormat::Yuzu => return yuzu::read(path, reopen()?, sink),
            FileFormat::Ryujinx => return ryujinx::read(path, sink),
            _ if (bytes.len() as u64) < HEAD_BYTES => {}
            FileFormat::Scan if !scan::is_promising(reopen()?).map_err(Error::io(path))? => {
                return Err(Error::Unrecognized);
            }
            _ => read_rest(path, file, size_limit(format), &mut bytes)?,
        }
        let dictionaries = |id| {
            let named = read_given(path, neighbors, options)?.settings.dictionary;
            dictionary::find(id, path, named.as_deref())
        };
        Contents::new(path, neighbors, &dictionaries).read(format, &bytes, sink)
    }
}

fn read_case(folder: &Path, options: &Options) -> Result<Dump> {
    let mut case = Case::load(folder)?;
    *case.state_mut() = infer::changed_state(case.state_mut().clone(), &options.settings)?;
    Ok(case.into())
}

/// The options, over the files that lie beside a dump.
pub(crate) fn read_given(path: &Path, neighbors: Neighbors, options: &Options) -> Result<Given> {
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
    // The caller may name any file, and the dump's own settings only those beside it.
    let locate = |own: Option<PathBuf>, name: Option<PathBuf>| match (own, name) {
        (Some(any), _) => Ok(Some(path.with_file_name(".").join(any))),
        (None, name) => name.map(|name| named_by(path, &name)).transpose(),
    };
    given.settings.dictionary = locate(own.dictionary, given.settings.dictionary)?;
    for (bank, (name, own)) in (0..).zip(given.settings.constants.iter().zip(own.constants)) {
        let beside = || Some(neighbors.companion(path, LITERALS)?.file_name()?.into());
        if let Some(file) = locate(own, name.clone().or_else(|| (bank == 1).then(beside)?))? {
            given.banks.push((bank, read_file(&file, BANK_BYTES)?));
        }
    }
    Ok(given)
}
