//! The output of GLSLC, NVN's compiler: a section for each stage.

mod reflection;

use super::nvn;
use crate::Result;
use crate::bytes::Fields;
use crate::draft::Draft;

pub(crate) const MAGIC: [u8; 4] = 0x1986_6891_u32.to_le_bytes();

const SECTION_HEADER_BYTES: u32 = 0x90;
const GPU_CODE: u32 = 0;
const REFLECTION: u32 = 3;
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
    let of_type = |wanted| headers.clone().filter(move |it| it.u32(8).is_ok_and(|it| it == wanted));
    for header in of_type(GPU_CODE).take(MOST_STAGES) {
        let data = file.after(header.u32(4)?)?;
        let code = data.range(header.u32(0x34)?, header.u32(0x38)?)?;
        nvn::add_stage(&mut draft, code, data.range(header.u32(0x30)?, header.u32(0x3c)?)?)?;
    }
    if let Some(header) = of_type(REFLECTION).next() {
        // The code is whole without names.
        let symbols = file.after(header.u32(4)?).and_then(|data| reflection::symbols(header, data));
        draft.symbols = symbols.unwrap_or_default();
    }
    Ok(draft)
}
