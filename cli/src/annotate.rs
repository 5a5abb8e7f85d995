//! Adding a dump's names and assumptions to the results.

use std::collections::BTreeMap;

use anyhow::Result;
use heaviside::{ResourceTable, Source};
use heaviside_dumps::Notes;
use serde::Serialize;

use crate::output::Receipt;
use crate::terminal::{json, printable};

#[derive(Serialize)]
struct AnnotatedTable<'a> {
    #[serde(flatten)]
    table: &'a ResourceTable,
    /// The source's name for each binding, by the binding's name.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    source_names: BTreeMap<&'a str, &'a str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    assumptions: Vec<Assumed<'a>>,
    written: Option<Receipt>,
}

#[derive(Serialize)]
struct Assumed<'a> {
    setting: &'a str,
    description: &'a str,
}

impl<'a> AnnotatedTable<'a> {
    fn new(table: &'a ResourceTable, notes: &'a Notes) -> Self {
        let names = notes.names.iter().filter(|name| name.stage == table.guest_stage());
        let source_names = table.bindings.iter().filter_map(|binding| {
            let named = names.clone().find(|name| is_same_place(name.source, binding.source))?;
            Some((binding.name.as_str(), named.name.as_str()))
        });
        let assumptions = (notes.assumptions.iter().filter(|it| it.stage == table.guest_stage()))
            .map(|it| Assumed { setting: &it.setting, description: &it.description });
        Self {
            table,
            source_names: source_names.collect(),
            assumptions: assumptions.collect(),
            written: None,
        }
    }
}

fn is_same_place(one: Source, other: Source) -> bool {
    match (one, other) {
        (Source::Handle { location: one, .. }, Source::Handle { location: other, .. }) => {
            one.first.address == other.first.address
        }
        _ => one == other,
    }
}

/// The contents of `<stage>.json`.
pub fn annotated_table(table: &ResourceTable, notes: &Notes, written: Receipt) -> Result<String> {
    json(&AnnotatedTable { written: Some(written), ..AnnotatedTable::new(table, notes) })
}

/// GLSL with the notes as comments below its `#version` line.
pub fn annotated_glsl(text: &str, table: &ResourceTable, notes: &Notes) -> String {
    let AnnotatedTable { source_names, assumptions, .. } = AnnotatedTable::new(table, notes);
    let names = source_names.iter().map(|(ours, name)| format!("{ours} is \"{name}\""));
    let assumptions = (assumptions.iter())
        .map(|Assumed { setting, description }| format!("Assumed ({setting}): {description}."));
    let (version, rest) = text.split_at(text.find('\n').map_or(0, |end| end + 1));
    [version, &assumptions.chain(names).map(comment).collect::<String>(), rest].concat()
}

/// A line of comment, in the ASCII that every driver takes. The text must not end with a
/// backslash, which would continue it.
fn comment(text: String) -> String {
    let mut line = String::from("// ");
    for letter in printable(text).chars() {
        if letter.is_ascii() { line.push(letter) } else { line.extend(letter.escape_unicode()) }
    }
    line + "\n"
}
