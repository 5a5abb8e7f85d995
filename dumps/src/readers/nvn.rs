//! NVN's code and control blobs, and the simple wrappers that hold both.

use heaviside::{ProgramKind, Tessellation};
use heaviside_registers::decode;

use super::dksh::{program_kind, read_compute_sizes};
use crate::bytes::Fields;
use crate::code::{closed_length, padded_length};
use crate::draft::{Draft, Home, Program, announced_kind};
use crate::{Driver, Error, Result};

pub(crate) const GRAPHICS_MAGIC: [u8; 4] = 0x1234_5678_u32.to_le_bytes();
pub(crate) const COMPUTE_MAGIC: [u8; 4] = 0x1234_5679_u32.to_le_bytes();
pub(crate) const CONTROL_MAGIC: [u8; 4] = 0x9876_1234_u32.to_le_bytes();

pub(crate) const HEADER_START: u32 = 0x30;
const GRAPHICS_CODE_START: u32 = 0x80;
const COMPUTE_CODE_START: u32 = 0x100;
/// Literals start at a multiple of this, and the blob is padded to one.
pub(crate) const ALIGNMENT: u32 = 0x100;

/// A code blob whose control blob is not known.
pub(crate) struct LoneCode<'a> {
    blob: &'a [u8],
    pub(crate) kind: ProgramKind,
    /// Where the program starts.
    pub(crate) start: u32,
    /// Where its closing branch ends.
    end: Option<u32>,
}

impl<'a> LoneCode<'a> {
    pub(crate) fn new(blob: &'a [u8]) -> Result<Self> {
        let (kind, start) = match announced_kind(blob.after(HEADER_START)?) {
            _ if blob.starts_with(&COMPUTE_MAGIC) => (ProgramKind::Compute, COMPUTE_CODE_START),
            Some(kind) => (kind, HEADER_START),
            None => (ProgramKind::Compute, GRAPHICS_CODE_START),
        };
        let code_start = start + kind.header_bytes();
        let end = closed_length(blob.after(code_start)?).and_then(|it| it.checked_add(code_start));
        Ok(Self { blob, kind, start, end })
    }

    /// The bytes of code, with their padding and without the header, if it has a closing branch.
    pub(crate) fn code_bytes(&self) -> Option<u32> {
        padded_length(self.blob.after(self.start + self.kind.header_bytes()).ok()?)
    }

    /// The bytes from the start of the program to the end of its closing branch.
    fn program_bytes(&self) -> Option<u32> {
        self.end.map(|end| end - self.start)
    }

    /// `is_whole_file` tells that what follows the code can only be its literals.
    pub(crate) fn draft(&self, is_whole_file: bool) -> Result<Draft<'a>> {
        let code = match self.program_bytes() {
            Some(length) => self.blob.range(self.start, length)?,
            None => self.blob.after(self.start)?,
        };
        let literals = self.end.filter(|_| is_whole_file).and_then(|end| {
            self.blob.after(u64::from(end).next_multiple_of(ALIGNMENT.into())).ok()
        });
        let program =
            Program::whole(self.kind, code)?.with_literals(literals.unwrap_or_default())?;
        let home = is_whole_file.then_some(Home::Nvn { code: self.blob, control: None });
        Ok(Draft {
            driver: Some(Driver::Nvn),
            ..Program { address: self.start, home, ..program }.into()
        })
    }
}

pub(crate) fn matches_code(bytes: &[u8]) -> bool {
    let has_magic = bytes.starts_with(&GRAPHICS_MAGIC) || bytes.starts_with(&COMPUTE_MAGIC);
    has_magic && bytes[4..].iter().take(12).all(|&byte| byte == 0)
}

/// The size of the program that a control blob describes, header and padding included.
pub(crate) fn program_size(control: &[u8]) -> Result<u32> {
    if !control.starts_with(&CONTROL_MAGIC) {
        return Err(Error::malformed("the control blob lacks NVN's magic number"));
    }
    match control.u32(4)? {
        1 => control.u32(0x6f8),
        0xc9 => Err(Error::Unsupported("NVN2, the shader format of the Switch 2,".into())),
        major => Err(Error::Unsupported(format!("an NVN control blob of version {major}"))),
    }
}

pub(crate) fn control_kind(control: &[u8]) -> Result<ProgramKind> {
    program_kind(control.u32(0x714)?)
}

/// A location or a binding, which reflection gives as -1 where there is none.
pub(super) fn slot(number: u32) -> Option<u32> {
    (number.cast_signed() >= 0).then_some(number)
}

/// Adds one stage to a draft.
pub(crate) fn add_stage<'a, 'd>(
    draft: &'d mut Draft<'a>,
    code: &'a [u8],
    control: &'a [u8],
) -> Result<&'d mut Program<'a>> {
    let size = program_size(control)?;
    let kind = control_kind(control)?;
    let (address, bytes) = match kind {
        // The compilers disagree on what comes before compute code, and on whether the size counts it.
        ProgramKind::Compute => {
            let start = if matches_code(code) { LoneCode::new(code)?.start } else { 0 };
            let rest = code.after(start)?;
            (start, rest.get(..size as usize).unwrap_or(rest))
        }
        _ => (control.u32(0x708)?, code.range(control.u32(0x708)?, size)?),
    };
    let literals = match control.u32(0x6fc)? {
        0 => &[],
        length => code.range(control.u32(0x700)?, length)?,
    };
    match kind {
        ProgramKind::Compute => read_compute_sizes(control.after(0x748_u32)?, draft)?,
        ProgramKind::Fragment => draft.state.early_fragment_tests = control.u8(0x718)? != 0,
        ProgramKind::TessEval => draft.tessellation = tessellation(control),
        _ => {}
    }
    draft.driver = Some(Driver::Nvn);
    let home = Some(Home::Nvn { code, control: Some(control) });
    let program = Program::whole(kind, bytes)?.with_literals(literals)?;
    Ok(draft.programs.push_mut(Program { address, home, ..program }))
}

/// NVIDIA's compiler records the mode in OpenGL's numbers. Others leave it blank.
fn tessellation(control: &[u8]) -> Option<Tessellation> {
    let position = |at, names: [u32; 3]| {
        Some(names.iter().position(|&it| Some(it) == control.u32(at).ok())? as u32)
    };
    let primitive = position(0x738, [0x8e7a, 0x4, 0x7])?;
    let spacing = position(0x73c, [0x202, 0x8e7b, 0x8e7c])?;
    let is_clockwise = control.u32(0x744).ok()? == 0x900;
    let mode = decode::tessellation_of_fields(primitive, spacing, is_clockwise).ok()?;
    Some(Tessellation { point_mode: control.u32(0x740).ok()? != 0, ..mode })
}

/// A pipeline from the code and the control blob of each stage.
pub(crate) fn draft<'a>(
    stages: impl IntoIterator<Item = (&'a [u8], &'a [u8])>,
) -> Result<Draft<'a>> {
    let mut draft = Draft::default();
    stages
        .into_iter()
        .try_for_each(|(code, control)| add_stage(&mut draft, code, control).map(drop))?;
    Ok(draft)
}

/// A pair file starts with four offsets: of two control blobs, and then of their code.
pub(crate) fn matches_pair(file: &[u8]) -> bool {
    let is_control = |at| pair_blob(file, at).is_ok_and(|blob| blob.starts_with(&CONTROL_MAGIC));
    is_control(0) && is_control(4)
}

pub(crate) fn read_pair(file: &[u8]) -> Result<Draft<'_>> {
    let blob = |at| pair_blob(file, at);
    draft([(blob(12)?, blob(4)?), (blob(8)?, blob(0)?)])
}

fn pair_blob(file: &[u8], at: u64) -> Result<&[u8]> {
    file.after(file.u32(at)?)
}

/// The code and the control blob of a file in which each follows its size.
pub(crate) fn sized_blobs(file: &[u8]) -> Result<(&[u8], &[u8])> {
    let (size, rest) = (file.u64(0)?, file.after(8_u32)?);
    Ok((rest.range(0_u32, size)?, rest.after(size)?.after(8_u32)?))
}
