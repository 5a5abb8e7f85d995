//! Adding a dump's names, constants and assumptions to the results.

use std::collections::BTreeMap;

use anyhow::Result;
use heaviside::{ResourceTable, Source};
use heaviside_dumps::Dump;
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
    #[serde(skip_serializing_if = "Option::is_none")]
    literals: Option<Literals>,
    written: Option<Receipt>,
}

/// The contents of the literal bank, for a shader that reads it at run time.
#[derive(Serialize)]
struct Literals {
    bank: u8,
    /// From offset 0 on; null where the file does not have one.
    words: Vec<Option<u32>>,
    /// The same words as floats; null where one is not finite.
    floats: Vec<Option<f32>>,
}

impl Literals {
    fn new(table: &ResourceTable, dump: &Dump) -> Option<Self> {
        let is_bound = |&bank: &u8| table.bindings.iter().any(|it| it.source == Source::Bank(bank));
        let bank = dump.guest().state().literal_bank.filter(is_bound)?;
        let known = dump.literals(table.guest_stage());
        let offsets = (0..=*known.keys().next_back()?).step_by(4);
        let words: Vec<_> = offsets.map(|offset| known.get(&offset).copied()).collect();
        Some(Self { bank, floats: words.iter().map(|it| it.map(f32::from_bits)).collect(), words })
    }

    /// A line for each four words.
    fn lines(&self) -> impl Iterator<Item = String> {
        let spell = |word: &Option<u32>| match word.map(|bits| (bits, f32::from_bits(bits))) {
            Some((bits, float)) if float.is_normal() || bits == 0 => format!("{float:?}"),
            Some((bits, _)) => format!("{bits:#x}"),
            None => "unknown".into(),
        };
        self.words.chunks(4).zip((0..).step_by(16)).map(move |(row, offset)| {
            format!(
                "c[{}][{offset:#x}] holds {}",
                self.bank,
                Vec::from_iter(row.iter().map(spell)).join(", ")
            )
        })
    }
}

#[derive(Serialize)]
struct Assumed<'a> {
    setting: &'a str,
    description: &'a str,
}

impl<'a> AnnotatedTable<'a> {
    fn new(table: &'a ResourceTable, dump: &'a Dump) -> Self {
        let notes = &dump.notes;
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
            literals: Literals::new(table, dump),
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
pub fn annotated_table(table: &ResourceTable, dump: &Dump, written: Receipt) -> Result<String> {
    json(&AnnotatedTable { written: Some(written), ..AnnotatedTable::new(table, dump) })
}

/// GLSL with the notes as comments below its `#version` line.
pub fn annotated_glsl(text: &str, table: &ResourceTable, dump: &Dump) -> String {
    let AnnotatedTable { source_names, assumptions, literals, .. } =
        AnnotatedTable::new(table, dump);
    let names = source_names.iter().map(|(ours, name)| format!("{ours} is \"{name}\""));
    let assumptions = (assumptions.iter())
        .map(|Assumed { setting, description }| format!("Assumed ({setting}): {description}."));
    let (version, rest) = text.split_at(text.find('\n').map_or(0, |end| end + 1));
    [
        version,
        &assumptions
            .chain(names)
            .chain(literals.iter().flat_map(Literals::lines))
            .map(comment)
            .collect::<String>(),
        rest,
    ]
    .concat()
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
