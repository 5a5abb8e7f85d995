//! Assembly text.

use std::path::Path;

use heaviside::ProgramKind;
use heaviside_isa::{ListedKernel, Listing, assemble};

use crate::companion::has_extension;
use crate::draft::{Draft, Program, Sink, announced_kind};
use crate::driver::KERNEL_PARAMETERS;
use crate::infer::graphics_kind;
use crate::limits::BANK_BYTES;
use crate::{Driver, Error, Result, decode_text};

/// Whether text is meant as assembly, even if some line of it is wrong.
pub(crate) fn matches(path: &Path, text: &str) -> bool {
    let has_content = |text| assemble(text).map(|it| it.header.is_some() || !it.code.is_empty());
    let first_statement = || text.lines().map(has_content).find(|it| !matches!(it, Ok(false)));
    ["asm", "sass"].iter().any(|extension| has_extension(path, extension))
        || Listing::parse(text).is_some() && text.contains("EF_CUDA_SM")
        || matches!(first_statement(), Some(Ok(_)))
        || has_content(text).unwrap_or(false)
}

pub(crate) fn read(path: &Path, bytes: &[u8], sink: Sink) {
    let (name, text) = (path.file_name().unwrap_or_default().to_string_lossy(), decode_text(bytes));
    let Some(listing) = Listing::parse(&text) else { return sink(None, program(&name, &text)) };
    for listed in listing.kernels() {
        sink(Some(listed.name.into()), kernel(&name, &listing, listed));
    }
}

/// nvdisasm lists a kernel's constants and sizes with it, and cuobjdump does not.
fn kernel(file: &str, listing: &Listing, kernel: &ListedKernel) -> Result<Draft<'static>> {
    let code = kernel.assemble().map_err(|error| Error::syntax(file, error))?.code.into();
    let section =
        |prefix| listing.data(&format!("{prefix}.{}", kernel.name), BANK_BYTES.most as usize);
    let program = Program { kind: Some(ProgramKind::Compute), code, ..Program::default() };
    let parameters = section(".nv.constant0")
        .and_then(|bank| u16::try_from(bank.len()).ok()?.checked_sub(KERNEL_PARAMETERS));
    Ok(Draft {
        driver: Some(Driver::Cuda),
        parameter_bytes: parameters,
        shared_memory_size: section(".nv.shared")
            .map(|it| it.len() as u32)
            .filter(|&bytes| bytes != 0),
        shared_memory_may_grow: true,
        ..program.with_literals(section(".nv.constant2").unwrap_or_default())?.into()
    })
}

fn program(file: &str, text: &str) -> Result<Draft<'static>> {
    let assembly = assemble(text).map_err(|error| Error::syntax(file, error))?;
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
