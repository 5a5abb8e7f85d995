//! The HTML report. Text from files reaches it only inside compressed data: as HTML that `maud` has
//! escaped, or as strings that the scripts make into text nodes.

use std::collections::BTreeSet;

use anyhow::Result;
use maud::{DOCTYPE, Markup, PreEscaped, html};
use serde::Serialize;

use super::findings::badge;
use super::matrix::{Column, Matrix, Row, Verdict};
use super::section::{Section, pack};

/// The page may load nothing from anywhere.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'";

const SCRIPTS: [&str; 6] = [
    include_str!("common.js"),
    include_str!("diff.js"),
    include_str!("code.js"),
    include_str!("pictures.js"),
    include_str!("list.js"),
    include_str!("main.js"),
];

/// All that the list needs.
#[derive(Serialize)]
struct Index<'a> {
    profiles: &'a [Column],
    cases: Vec<Entry<'a>>,
}

#[derive(Serialize)]
struct Entry<'a> {
    name: &'a str,
    about: &'a str,
    verdicts: Vec<Verdict>,
    /// The columns that do not pass.
    failing: Vec<usize>,
    fallbacks: BTreeSet<&'a String>,
}

impl<'a> Entry<'a> {
    fn new(row: &'a Row) -> Self {
        let verdicts = Vec::from_iter(row.results.iter().map(|cell| cell.verdict));
        let failing = (0..verdicts.len()).filter(|&column| !verdicts[column].passes()).collect();
        let fallbacks = row.results.iter().flat_map(|cell| &cell.fallbacks).collect();
        Self { name: &row.case, about: &row.about, verdicts, failing, fallbacks }
    }
}

/// There is a section for each case. They follow the scripts, failures first, so that the page works
/// while the browser still reads the rest.
pub fn page(matrix: &Matrix, sections: &[Section]) -> Result<String> {
    let mut cases = Vec::from_iter(matrix.cases.iter().zip(sections));
    cases.sort_by_key(|(row, _)| row.passes());
    let entries = cases.iter().map(|(row, _)| Entry::new(row)).collect();
    let index = pack(&Index { profiles: &matrix.profiles, cases: entries }, &[])?;
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                title { "Heaviside: " (matrix.tally()) }
                style { (PreEscaped(include_str!("style.css"))) }
            }
            body {
                nav { (overview(matrix)) }
                main { (chosen_case()) }
                (help(matrix))
                script #index type="application/gzip" { (index) }
                script { @for script in SCRIPTS { (PreEscaped(script)) } }
                @for (number, (_, section)) in cases.iter().enumerate() {
                    script #{ "case-" (number) } type="application/gzip" { (section.0) }
                }
            }
        }
    };
    Ok(page.into_string())
}

fn overview(matrix: &Matrix) -> Markup {
    html! {
        h1 { (matrix.tally()) }
        noscript { "The rest of this page needs JavaScript." }
        .controls {
            input #filter type="search" placeholder="Filter by name, subject, verdict or fallback" aria-label="Filter";
            select #failing aria-label="Failures" {}
            output #count {}
            button popovertarget="help" { "Verdicts and keys" }
        }
        #list { #columns .row {} #rows {} }
    }
}

fn chosen_case() -> Markup {
    html! {
        header {
            h2 #name {}
            p #about .quiet {}
            .controls {
                button #show-results { "Results" }
                button #show-code { "Code" }
                label { input #wide type="checkbox"; " Hide the list" }
            }
        }
        #content {}
    }
}

fn help(matrix: &Matrix) -> Markup {
    html! {
        #help popover {
            h3 { "Verdicts" }
            p { "The reference is the first profile that is right, or else the first that ran." }
            dl { @for verdict in Verdict::ALL { dt { (badge(verdict)) } dd { (verdict.meaning()) } } }
            h3 { "Keys" }
            dl {
                dt { "j, k" } dd { "The next case, and the one before. In the list, the arrow keys do the same." }
                dt { "n, p" } dd { "The next difference in the code, and the one before" }
                dt { "/" } dd { "The filter" }
            }
            h3 { "Devices" }
            dl {
                @for column in &matrix.profiles {
                    dt { (column.name) } dd { (column.device.as_deref().unwrap_or("no device")) }
                }
            }
        }
    }
}
