//! The guest's assembly and each profile's output, as text.

use heaviside::{Code, ProgramKind};
use heaviside_isa::{DisassemblyOptions, ProgramHeader, disassemble};
use rspirv::binary::Disassemble;
use serde::Serialize;

use super::Comparison;

#[derive(Serialize)]
pub struct Listing {
    /// The guest's stage that it belongs to.
    stage: &'static str,
    /// What tells it from the other shaders of its translation.
    name: &'static str,
    /// The profile's column, or none for the guest's own program.
    column: Option<usize>,
    language: &'static str,
    text: String,
}

/// In the order of the guest's stages.
pub fn listings(comparison: &Comparison) -> Vec<Listing> {
    let guest = ProgramKind::ALL.into_iter().filter_map(|program| {
        let text = assembly(program, comparison.case.code(program)?);
        let name =
            if program == ProgramKind::VertexA { "vertex_a" } else { program.stage().name() };
        Some((program.stage(), name, None, "Maxwell", text))
    });
    let hosts = comparison.attempts.iter().enumerate().flat_map(|(column, attempt)| {
        attempt.shaders.iter().map(move |shader| {
            let (table, (language, text)) = (&shader.resources, text(&shader.code));
            (table.guest_stage(), table.name(), Some(column), language, text)
        })
    });
    let mut all = Vec::from_iter(guest.chain(hosts));
    all.sort_by_key(|(stage, ..)| *stage);
    Vec::from_iter(all.into_iter().map(|(stage, name, column, language, text)| Listing {
        stage: stage.name(),
        name,
        column,
        language,
        text,
    }))
}

fn assembly(program: ProgramKind, bytes: &[u8]) -> String {
    let (header, code) =
        bytes.split_at_checked(program.header_bytes() as usize).unwrap_or_default();
    let header = header.try_into().ok().map(ProgramHeader::from_bytes);
    disassemble(code, DisassemblyOptions { header, labels: true, ..Default::default() })
}

/// The language and the text.
fn text(code: &Code) -> (&'static str, String) {
    match code {
        Code::Glsl(text) => ("GLSL", text.clone()),
        Code::Spirv(words) => match rspirv::dr::load_words(words) {
            Ok(module) => ("SPIR-V", module.disassemble()),
            Err(error) => ("SPIR-V", format!("; it cannot be listed: {error}")),
        },
    }
}
