//! Reading a path of any kind.

use std::fs::File;
use std::io::{BufReader, Read};
use std::path::Path;

use crate::companion::{self, LITERALS, SETTINGS, attachment, read_file};
use crate::draft::{Draft, Sink};
use crate::infer::{self, Given};
use crate::limits::{BANK_BYTES, FILE_BYTES, TEXT_BYTES};
use crate::readers::nvn::LoneCode;
use crate::readers::{assembly, bnsh, cubin, dksh, glslc, nvn, packed, raw, ryujinx, scan, yuzu};
use crate::{Case, Dump, Error, FileFormat, Overlay, Record, Result, decode_text, is_case};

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
    let metadata = path.metadata().map_err(Error::io(path))?;
    if metadata.is_dir() && is_case(path) {
        let dump = read_case(path, options);
        sink(Record { name: None, format: FileFormat::Case, dump });
        return Ok(());
    } else if metadata.is_dir() || companion::is_companion(path) {
        return Err(Error::Unrecognized);
    }

    let mut bytes = Vec::with_capacity(metadata.len().min(HEAD_BYTES) as usize + 1);
    let file = File::open(path).map_err(Error::io(path))?;
    let read_up_to =
        |most, bytes: &mut _| (&file).take(most).read_to_end(bytes).map_err(Error::io(path));
    read_up_to(HEAD_BYTES, &mut bytes)?;
    let format = options.format.unwrap_or_else(|| FileFormat::detect(path, &bytes));
    let reopen = || File::open(path).map(BufReader::new).map_err(Error::io(path));
    let is_streamed = matches!(format, FileFormat::Yuzu | FileFormat::Ryujinx);
    if bytes.len() as u64 == HEAD_BYTES && !is_streamed {
        if format == FileFormat::Scan && !scan::is_promising(reopen()?).map_err(Error::io(path))? {
            return Err(Error::Unrecognized);
        }
        let limit = if format == FileFormat::Assembly { TEXT_BYTES } else { FILE_BYTES };
        limit.check(metadata.len())?;
        read_up_to(limit.most, &mut bytes)?;
    }

    // Settings are read only for a file that turns out to hold something.
    let mut given = None;
    let mut complete = |draft: Draft| match &given {
        Some(given) => infer::complete(draft, given),
        None => infer::complete(draft, given.insert(read_given(path, options)?)),
    };
    let sink: Sink =
        &mut |name, draft| sink(Record { name, format, dump: draft.and_then(&mut complete) });
    match format {
        FileFormat::Yuzu => yuzu::read(path, reopen()?, sink),
        FileFormat::Ryujinx => ryujinx::read(path, sink),
        FileFormat::Packed => {
            let bytes = packed::unpack(&bytes)?;
            read_bytes(FileFormat::detect(Path::new(""), &bytes), path, &bytes, sink)
        }
        _ => read_bytes(format, path, &bytes, sink),
    }
}

fn read_bytes(format: FileFormat, path: &Path, bytes: &[u8], sink: Sink) -> Result<()> {
    let control = || companion::control_of(path).map(|it| read_file(&it, FILE_BYTES)).transpose();
    let draft = match format {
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
fn read_given(path: &Path, options: &Options) -> Result<Given> {
    let mut changes = match attachment(path, SETTINGS) {
        Some(file) => {
            let text = read_file(&file, TEXT_BYTES)?;
            Overlay::from_toml(&file.display().to_string(), &decode_text(&text))?
        }
        None => Overlay::default(),
    };
    changes.extend(&options.settings);
    let mut given = Given { changes, ..Given::default() };
    given.changes.apply(&mut given.settings)?;
    let folder = path.parent().unwrap_or(path);
    let files = given.settings.constants.iter().map(|name| Some(folder.join(name.as_ref()?)));
    for (bank, file) in (0..).zip(files) {
        if let Some(file) = file.or_else(|| (bank == 1).then(|| attachment(path, LITERALS))?) {
            given.banks.push((bank, read_file(&file, BANK_BYTES)?));
        }
    }
    Ok(given)
}
