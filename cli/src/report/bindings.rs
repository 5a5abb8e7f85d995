//! What each profile binds for each of the guest's resources.

use heaviside::{Binding, ConstantAddress, ResourceTable, Source, Stage};
use maud::{Markup, html};

use super::Comparison;

/// A row for each guest resource, with what each profile binds for it.
pub fn bindings(comparison: &Comparison) -> Markup {
    let of = |column: usize| {
        let tables = comparison.attempts[column].shaders.iter().map(|shader| &shader.resources);
        tables.flat_map(|table| table.bindings.iter().map(move |binding| (table, binding)))
    };
    let columns = 0..comparison.columns.len();
    let mut rows: Vec<(Stage, Source)> = Vec::new();
    for (table, binding) in columns.clone().flat_map(of) {
        let row = (table.guest_stage(), binding.source);
        if !rows.contains(&row) {
            rows.push(row);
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
                            td {
                                @for (table, it) in of(column) {
                                    @if (table.guest_stage(), it.source) == row { (binding(table, it)) }
                                }
                            }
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

fn binding(table: &ResourceTable, binding: &Binding) -> Markup {
    html! {
        div {
            code { (binding.set) "." (binding.binding) } " " (serde_name(&binding.kind))
            @if binding.count > 1 { "[" (binding.count) "]" }
            span .quiet {
                @if let Some(dimension) = &binding.dimension { " " (serde_name(dimension)) }
                @if let Some(format) = &binding.format { " " (serde_name(format)) }
                @if let Some(bytes) = binding.bytes_used { " " (bytes) "\u{a0}B" }
                @if binding.flags.written { " written" }
                @if table.name() != table.guest_stage().name() { " in " (table.name()) }
            }
        }
    }
}
