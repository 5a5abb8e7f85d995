//! The program of one stage of a case.

use super::StageDescription;
use crate::readers::{cubin, dksh};
use crate::{Error, Result};

#[derive(Clone, Debug)]
pub(super) struct Program {
    pub(super) address: u32,
    pub(super) code: Vec<u8>,
    /// The size of the parameters, if it is a CUDA kernel.
    pub(super) parameter_bytes: Option<u16>,
}

impl Program {
    pub(super) fn read(stage: &StageDescription, file: &[u8]) -> Result<Self> {
        let lacks = |what: &str| Error::malformed(format!("{} has no {what}", stage.file));
        if file.starts_with(dksh::MAGIC) {
            let programs = dksh::programs(file)?.collect::<Result<Vec<_>>>()?;
            let wanted = stage.stage.stage();
            let program = programs.iter().find(|program| program.kind.stage() == wanted);
            let program = program.ok_or_else(|| lacks(&format!("{wanted} program")))?;
            Ok(Self { address: program.address, code: program.code.into(), parameter_bytes: None })
        } else if cubin::matches(file) {
            let kernels = cubin::kernels(file)?;
            let entry = stage.entry.as_deref();
            let kernel = kernels.iter().find(|kernel| entry.is_none_or(|name| name == kernel.name));
            let kernel = kernel.ok_or_else(|| lacks(&format!("kernel {}", entry.unwrap_or(""))))?;
            let parameter_bytes = Some(kernel.parameter_bytes);
            Ok(Self { address: 0, code: kernel.code.into(), parameter_bytes })
        } else {
            let assembly = heaviside_isa::assemble(&crate::decode_text(file));
            let code = assembly.map_err(|error| Error::syntax(&stage.file, error))?.to_bytes();
            Ok(Self { address: 0, code, parameter_bytes: None })
        }
    }
}
