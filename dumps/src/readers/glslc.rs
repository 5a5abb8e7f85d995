//! The output of GLSLC, NVN's compiler: a section for each stage.

use super::nvn;
use crate::Result;
use crate::bytes::Fields;
use crate::draft::Draft;

pub(crate) const MAGIC: [u8; 4] = 0x1986_6891_u32.to_le_bytes();

const SECTION_HEADER_BYTES: u32 = 0x90;
const GPU_CODE: u32 = 0;
/// More stages than this repeat one, which is an error in any case.
const MOST_STAGES: usize = 7;

/// The size of the output that starts here.
pub(crate) fn size(file: &[u8]) -> Result<u32> {
    file.u32(0x44)
}

pub(crate) fn read(file: &[u8]) -> Result<Draft<'_>> {
    let table_bytes = u64::from(file.u32(0x4c)?) * u64::from(SECTION_HEADER_BYTES);
    let headers = file.range(0x90_u32, table_bytes)?.chunks_exact(SECTION_HEADER_BYTES as usize);
    let mut draft = Draft::default();
    for header in headers.filter(|it| it.u32(8).is_ok_and(|it| it == GPU_CODE)).take(MOST_STAGES) {
        let data = file.after(header.u32(4)?)?;
        let code = data.range(header.u32(0x34)?, header.u32(0x38)?)?;
        nvn::add_stage(&mut draft, code, data.range(header.u32(0x30)?, header.u32(0x3c)?)?)?;
    }
    Ok(draft)
}
