//! The parts of a case's section that need its outputs and its shaders.

use std::collections::BTreeSet;

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use heaviside::{Binding, ConstantAddress, Source, Stage};
use heaviside_dumps::case::Output;
use heaviside_replay::{Contents, Tolerance};
use maud::{Markup, html};

use super::comparison::{Comparison, EXPECTED};
use super::listings::listings;
use crate::picture::{difference, picture};

pub fn details(comparison: &Comparison) -> Result<Markup> {
    let ran = || comparison.attempts.iter().filter_map(|attempt| attempt.outputs.as_ref().ok());
    let disputed: BTreeSet<_> =
        ran().flat_map(|it| comparison.disagreements(it)).map(|it| it.what()).collect();
    let mut shown = Vec::new();
    if let Some((reference, outputs)) = comparison.reference() {
        for (&what, contents) in outputs {
            let is_result = comparison.expectation(what).is_some() || disputed.contains(&what);
            if is_result || !matches!(what, Output::Texture(_)) {
                shown.extend(pictures(comparison, what, reference, contents)?);
            }
        }
    }
    Ok(html! {
        @for table in shown { (table) }
        (bindings(comparison))
        (listings(comparison))
    })
}

fn image(png: &[u8], description: &str) -> Markup {
    html! { img src={ "data:image/png;base64," (BASE64_STANDARD.encode(png)) } alt=(description); }
}

/// Each profile's picture of one output, over its difference from the expected one or the reference's.
fn pictures(
    comparison: &Comparison,
    what: Output,
    reference: &str,
    contents: &Contents,
) -> Result<Option<Markup>> {
    let Some(layout) = contents.layout else { return Ok(None) };
    let expected = comparison
        .expectation(what)
        .map(|it| (EXPECTED, comparison.case.blob(it.data), Tolerance::from(it)));
    let (against, want, tolerance) =
        expected.filter(|(_, want, _)| want.len() == contents.bytes.len()).unwrap_or((
            reference,
            &contents.bytes,
            comparison.tolerance_between_profiles(what, contents),
        ));
    let mut cells = Vec::new();
    for (column, attempt) in comparison.columns.iter().zip(&comparison.attempts) {
        let got = attempt.outputs.as_ref().ok().and_then(|outputs| outputs.get(&what));
        cells.push(html! {
            @if let Some(Contents { bytes, .. }) = got {
                (image(&picture(layout, bytes)?, &format!("{what} on {}", column.name)))
                (image(&difference(layout, tolerance, bytes, want)?, &format!("its difference from {against}")))
            }
        });
    }
    let [width, height, layers] = layout.size;
    Ok(Some(html! {
        h3 { (what) span .quiet { " " (width) " × " (height) @if layers > 1 { " × " (layers) } } }
        table .columns.pictures {
            tr { th { (against) } @for column in comparison.columns { th { (column.name) } } }
            tr {
                td {
                    (image(&picture(layout, want)?, &format!("{what}, {against}")))
                    p .quiet { "Below each picture is its difference from this one: black is equal, blue is within tolerance, red is not." }
                }
                @for cell in cells { td { (cell) } }
            }
        }
    }))
}

/// A row for each guest resource, with what each profile binds for it.
fn bindings(comparison: &Comparison) -> Markup {
    let of = |column: usize| {
        let tables = comparison.attempts[column].shaders.iter().map(|shader| &shader.resources);
        tables.flat_map(|table| table.bindings.iter().map(|binding| (table.stage, binding)))
    };
    let columns = 0..comparison.columns.len();
    let mut rows: Vec<(Stage, Source)> = Vec::new();
    for (stage, binding) in columns.clone().flat_map(of) {
        if !rows.contains(&(stage, binding.source)) {
            rows.push((stage, binding.source));
        }
    }
    rows.sort_by_key(|(stage, _)| *stage);
    html! {
        @if !rows.is_empty() {
            h3 { "Bindings" span .quiet { " as set.binding" } }
            table .columns {
                tr { td {} @for column in comparison.columns { th { (column.name) } } }
                @for row in rows {
                    tr {
                        th { (row.0) " " span .quiet { (source(row.1)) } }
                        @for column in columns.clone() {
                            td { @for (_, it) in of(column).filter(|(stage, it)| (*stage, it.source) == row) { (binding(it)) } }
                        }
                    }
                }
            }
        }
    }
}

fn source(source: Source) -> String {
    let word = |ConstantAddress { bank, offset }| format!("c[{bank}][{offset:#x}]");
    match source {
        Source::Bank(bank) => format!("c[{bank}]"),
        Source::Descriptor(place) | Source::Pointer(place) => format!("memory at {}", word(place)),
        Source::Handle { location, .. } => format!("handle {}", word(location.first.address)),
        other => serde_name(&other),
    }
}

/// A value as the resource table's JSON spells it.
fn serde_name(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).unwrap_or_default().replace(['"', '{', '}'], "")
}

fn binding(binding: &Binding) -> Markup {
    html! {
        div {
            code { (binding.set) "." (binding.binding) } " " (serde_name(&binding.kind))
            @if binding.count > 1 { "[" (binding.count) "]" }
            span .quiet {
                @if let Some(dimension) = &binding.dimension { " " (serde_name(dimension)) }
                @if let Some(format) = &binding.format { " " (serde_name(format)) }
                @if let Some(bytes) = binding.bytes_used { " " (bytes) "\u{a0}B" }
                @if binding.flags.written { " written" }
            }
        }
    }
}
