//! The verdict of each case on each profile: as a table, as JSON and as JUnit XML.

use std::collections::BTreeSet;
use std::fmt::{Display, Write};

use heaviside_replay::Mismatch;
use maud::{PreEscaped, html};
use serde::Serialize;

use super::times::Timing;
use crate::terminal::printable;

#[derive(Serialize)]
pub struct Matrix {
    pub profiles: Vec<Column>,
    pub cases: Vec<Row>,
}

#[derive(Serialize)]
pub struct Column {
    pub name: String,
    /// The device and its driver, unless none could be opened.
    pub device: Option<String>,
    #[serde(skip)]
    pub is_opengl: bool,
}

#[derive(Serialize)]
pub struct Row {
    pub case: String,
    pub about: String,
    /// One for each profile.
    pub results: Vec<Cell>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source_times: Option<Timing>,
}

#[derive(Serialize)]
pub struct Cell {
    pub profile: String,
    pub verdict: Verdict,
    pub error: Option<String>,
    pub findings: Vec<Finding>,
    pub fallbacks: BTreeSet<String>,
    pub approximations: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub times: Option<Timing>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Right,
    Same,
    Differs,
    Wrong,
    Failed,
}

/// An output that differs from what is expected, or from another profile's.
#[derive(PartialEq, Eq, Serialize)]
pub struct Finding {
    pub against: String,
    pub output: String,
    pub message: String,
    pub first: Vec<Value>,
}

/// An element that differs. Values are text, since JSON has no NaN.
#[derive(PartialEq, Eq, Serialize)]
pub struct Value {
    pub index: usize,
    pub place: String,
    pub got: String,
    pub want: String,
}

impl Verdict {
    pub const ALL: [Self; 5] = [Self::Right, Self::Same, Self::Differs, Self::Wrong, Self::Failed];

    pub fn meaning(self) -> &'static str {
        match self {
            Self::Right => "It meets the case's expectations, and agrees with the reference.",
            Self::Same => "It agrees with the reference, and the case expects nothing.",
            Self::Differs => "It misses no expectation, but some output is not the reference's.",
            Self::Wrong => "It misses an expectation.",
            Self::Failed => {
                "It gave no result: the case could not be read or translated, or the driver \
                 refused it, crashed or hung."
            }
        }
    }

    pub fn name(self) -> &'static str {
        ["right", "same", "differs", "wrong", "failed"][self as usize]
    }

    pub fn passes(self) -> bool {
        matches!(self, Self::Right | Self::Same)
    }
}

impl Finding {
    pub fn new(against: &str, mismatch: &Mismatch) -> Self {
        let first = match mismatch {
            Mismatch::Size { .. } => Vec::new(),
            Mismatch::Values { element, layout, first, .. } => {
                Vec::from_iter(first.iter().map(|it| Value {
                    index: it.index,
                    place: it.place(*element, *layout),
                    got: element.spell(it.got),
                    want: element.spell(it.want),
                }))
            }
        };
        Self {
            against: against.into(),
            output: mismatch.what().to_string(),
            message: mismatch.to_string(),
            first,
        }
    }
}

impl Cell {
    pub fn new(column: &Column, verdict: Verdict) -> Self {
        let (error, findings, fallbacks, approximations, times) = Default::default();
        Self {
            profile: column.name.clone(),
            verdict,
            error,
            findings,
            fallbacks,
            approximations,
            times,
        }
    }

    pub fn failed(column: &Column, error: impl Display) -> Self {
        Self { error: Some(printable(error)), ..Self::new(column, Verdict::Failed) }
    }

    /// A line for each thing that is amiss.
    fn complaints(&self) -> impl Iterator<Item = String> {
        let findings =
            self.findings.iter().map(|it| format!("against {}: {}", it.against, it.message));
        self.error.clone().into_iter().chain(findings)
    }
}

impl Row {
    pub fn unreadable(case: String, error: &anyhow::Error, columns: &[Column]) -> Self {
        let results = columns.iter().map(|column| Cell::failed(column, error)).collect();
        Self { case, about: String::new(), results, source_times: None }
    }

    pub fn passes(&self) -> bool {
        self.results.iter().all(|cell| cell.verdict.passes())
    }

    /// Its line of the table. The name comes last, so that lines can be printed as they are known.
    pub fn line(&self, columns: &[Column]) -> String {
        aligned(columns, self.results.iter().map(|cell| cell.verdict.name())) + &self.case
    }
}

fn aligned<'a>(columns: &[Column], words: impl Iterator<Item = &'a str>) -> String {
    let width = |column: &Column| column.name.chars().count().max(Verdict::Differs.name().len());
    columns.iter().zip(words).map(|(column, word)| format!("{word:0$}  ", width(column))).collect()
}

impl Matrix {
    /// The first line of the table.
    pub fn heading(columns: &[Column]) -> String {
        aligned(columns, columns.iter().map(|column| column.name.as_str())) + "case"
    }

    /// The number of cases that do not pass on every profile.
    pub fn failures(&self) -> usize {
        self.cases.iter().filter(|row| !row.passes()).count()
    }

    pub fn tally(&self) -> String {
        let all = self.cases.len();
        format!("{} of {all} cases pass on every profile", all - self.failures())
    }

    /// What follows the table: the times, each complaint, and the tally.
    pub fn summary(&self) -> String {
        let mut text = self.times() + "\n";
        for row in &self.cases {
            for cell in &row.results {
                for complaint in cell.complaints() {
                    let _ = writeln!(text, "{} on {}: {complaint}", row.case, cell.profile);
                }
            }
        }
        text + &self.tally() + "\n"
    }

    /// A suite for each profile, with a test for each case.
    pub fn junit(&self) -> String {
        let cells = |column: usize| self.cases.iter().map(move |row| (row, &row.results[column]));
        let count = |column, verdicts: &[Verdict]| {
            cells(column).filter(|it| verdicts.contains(&it.1.verdict)).count()
        };
        let document = html! {
            (PreEscaped("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"))
            testsuites name="heaviside compare" {
                @for (column, profile) in self.profiles.iter().enumerate() {
                    testsuite name=(profile.name) tests=(self.cases.len())
                        failures=(count(column, &[Verdict::Wrong, Verdict::Differs]))
                        errors=(count(column, &[Verdict::Failed])) {
                        @for (row, cell) in cells(column) {
                            @let complaints = cell.complaints().collect::<Vec<_>>();
                            "\n" testcase name=(row.case) classname=(profile.name) {
                                @if let Some(message) = &cell.error {
                                    error message=(message) {}
                                } @else if let Some(message) = complaints.first() {
                                    failure type=(cell.verdict.name()) message=(message) { (complaints.join("\n")) }
                                }
                            }
                        }
                    }
                }
            }
            "\n"
        };
        document.into_string()
    }
}
