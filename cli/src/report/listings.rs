//! The guest's assembly beside each profile's output.

use heaviside::{Code, ProgramKind, Stage};
use heaviside_isa::{DisassemblyOptions, ProgramHeader, disassemble};
use maud::{Markup, html};
use rspirv::binary::Disassemble;

use super::Comparison;

pub fn listings(comparison: &Comparison) -> Markup {
    let stages = Stage::ALL.into_iter().filter_map(|stage| {
        let programs = ProgramKind::ALL.into_iter().filter(|program| program.stage() == stage);
        let guest = programs.filter_map(|program| {
            Some(("Maxwell", assembly(program, comparison.case.code(program)?)))
        });
        let hosts =
            comparison.columns.iter().zip(&comparison.attempts).filter_map(|(column, attempt)| {
                let shader =
                    attempt.shaders.iter().find(|shader| shader.resources.stage == stage)?;
                Some((column.name.as_str(), text(&shader.code)))
            });
        let listings: Vec<_> = guest.chain(hosts).collect();
        (!listings.is_empty()).then_some((stage, listings))
    });
    html! {
        h3 { "Code" }
        @for (stage, listings) in stages {
            details {
                summary { (stage) }
                .listings { @for (name, text) in listings { div { h4 { (name) } pre tabindex="0" { (text) } } } }
            }
        }
    }
}

fn assembly(program: ProgramKind, bytes: &[u8]) -> String {
    let (header, code) =
        bytes.split_at_checked(program.header_bytes() as usize).unwrap_or_default();
    let header = header.try_into().ok().map(ProgramHeader::from_bytes);
    disassemble(code, DisassemblyOptions { header, labels: true, ..Default::default() })
}

fn text(code: &Code) -> String {
    match code {
        Code::Glsl(text) => text.clone(),
        Code::Spirv(words) => rspirv::dr::load_words(words).map_or_else(
            |error| format!("; it cannot be listed: {error}"),
            |module| module.disassemble(),
        ),
    }
}
