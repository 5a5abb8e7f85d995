//! Assembly text.

use std::path::Path;

use heaviside::ProgramKind;
use heaviside_isa::assemble;

use crate::companion::has_extension;
use crate::draft::{Draft, Program, announced_kind};
use crate::infer::graphics_kind;
use crate::{Error, Result, decode_text};

/// Whether text is meant as assembly, even if some line of it is wrong.
pub(crate) fn matches(path: &Path, text: &str) -> bool {
    let has_content = |text| assemble(text).map(|it| it.header.is_some() || !it.code.is_empty());
    let first_statement = || text.lines().map(has_content).find(|it| !matches!(it, Ok(false)));
    ["asm", "sass"].iter().any(|extension| has_extension(path, extension))
        || matches!(first_statement(), Some(Ok(_)))
        || has_content(text).unwrap_or(false)
}

pub(crate) fn read(path: &Path, bytes: &[u8]) -> Result<Draft<'static>> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let assembly = assemble(&decode_text(bytes)).map_err(|error| Error::syntax(&name, error))?;
    if assembly.code.is_empty() {
        return Err(Error::malformed("there is no instruction in it"));
    }
    let kind = match assembly.header {
        Some(header) => announced_kind(&header.to_bytes()),
        None => graphics_kind(&assembly.code).is_none().then_some(ProgramKind::Compute),
    };
    let code = assembly.code.into();
    Ok(Program { kind, header: assembly.header, code, ..Program::default() }.into())
}
