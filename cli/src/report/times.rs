//! What `compare --time` measured: as JSON, as a table and for the page.

use std::fmt::Write;
use std::time::Duration;

use heaviside_replay::Times;
use maud::{Markup, html};
use serde::Serialize;

use super::matrix::{Matrix, Row};
use crate::terminal::printable;
use crate::timing::Timed;

/// What the case's own GLSL is called beside the profiles.
const SOURCE: &str = "source";
const MEASURES: [&str; 2] = ["compile time", "GPU time"];

#[derive(Serialize)]
#[serde(untagged)]
pub enum Timing {
    Measured { compile_ms: f64, gpu_ms: f64 },
    Failed { error: String },
}

impl Timing {
    fn new(times: anyhow::Result<Times>) -> Self {
        let milliseconds = |time: Duration| time.as_nanos() as f64 / 1e6;
        match times {
            Ok(Times { compile, gpu }) => {
                Self::Measured { compile_ms: milliseconds(compile), gpu_ms: milliseconds(gpu) }
            }
            Err(error) => Self::Failed { error: printable(error) },
        }
    }

    /// One of the [`MEASURES`], in milliseconds.
    fn get(&self, measure: usize) -> Option<f64> {
        match *self {
            Self::Measured { compile_ms, gpu_ms } => Some([compile_ms, gpu_ms][measure]),
            Self::Failed { .. } => None,
        }
    }
}

impl Row {
    pub fn add_times(&mut self, timed: Timed) {
        for (cell, times) in self.results.iter_mut().zip(timed.profiles) {
            cell.times = times.map(Timing::new);
        }
        self.source_times = timed.source.map(Timing::new);
    }

    /// Each profile's, and then the source's.
    fn timings(&self) -> impl Iterator<Item = (&str, Option<&Timing>)> {
        let profiles = self.results.iter().map(|cell| (cell.profile.as_str(), cell.times.as_ref()));
        profiles.chain([(SOURCE, self.source_times.as_ref())])
    }

    fn is_timed(&self) -> bool {
        self.timings().any(|(_, timing)| timing.is_some())
    }

    fn spelt(&self, measure: usize) -> impl Iterator<Item = String> {
        self.timings().map(move |(_, timing)| spell(timing.and_then(|it| it.get(measure))))
    }

    fn timing_errors(&self) -> impl Iterator<Item = String> {
        self.timings().filter_map(|(name, timing)| match timing? {
            Timing::Failed { error } => Some(format!("{name} was not timed: {error}")),
            Timing::Measured { .. } => None,
        })
    }

    /// The table of times in the case's section.
    pub fn times_markup(&self) -> Markup {
        html! {
            @if self.is_timed() {
                h3 { "Times" span .quiet { " in milliseconds" } }
                table .columns.times {
                    tr { td {} @for (name, _) in self.timings() { th { (name) } } }
                    @for (measure, name) in MEASURES.iter().enumerate() {
                        tr { th { (name) } @for time in self.spelt(measure) { td { (time) } } }
                    }
                }
                @for error in self.timing_errors() { p .error { (error) } }
            }
        }
    }
}

fn spell(number: Option<f64>) -> String {
    number.map_or("-".into(), |number| format!("{number:.3}"))
}

impl Matrix {
    /// A table for each measure, and why a time is missing. It is empty if nothing was timed.
    pub fn times(&self) -> String {
        let mut text = String::new();
        if !self.cases.iter().any(Row::is_timed) {
            return text;
        }
        let names =
            Vec::from_iter(self.profiles.iter().map(|it| it.name.clone()).chain([SOURCE.into()]));
        let line = |words: Vec<String>, label: &str| {
            let cell = |(name, word): (&String, String)| {
                format!("{word:>0$}  ", name.chars().count().max(9))
            };
            names.iter().zip(words).map(cell).collect::<String>() + label + "\n"
        };
        for (measure, name) in MEASURES.iter().enumerate() {
            text += "\n";
            text += &line(names.clone(), &format!("{name} in ms"));
            text.extend(self.cases.iter().map(|row| line(row.spelt(measure).collect(), &row.case)));
            let ratios =
                Vec::from_iter((0..names.len()).map(|column| self.mean_ratio(column, measure)));
            if ratios.iter().any(Option::is_some) {
                text += &line(
                    ratios.into_iter().map(spell).collect(),
                    "divided by the source's, geometric mean",
                );
            }
        }
        for row in &self.cases {
            for error in row.timing_errors() {
                let _ = writeln!(text, "{}: {error}", row.case);
            }
        }
        text
    }

    /// Only a profile for OpenGL has one, since that is where the source runs.
    fn mean_ratio(&self, column: usize, measure: usize) -> Option<f64> {
        self.profiles.get(column).filter(|profile| profile.is_opengl)?;
        let logarithm = |row: &Row| {
            let ours = row.results[column].times.as_ref()?.get(measure)?;
            Some((ours / row.source_times.as_ref()?.get(measure)?).ln()).filter(|it| it.is_finite())
        };
        let all = Vec::from_iter(self.cases.iter().filter_map(logarithm));
        (!all.is_empty()).then(|| (all.iter().sum::<f64>() / all.len() as f64).exp())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::Column;

    #[test]
    fn the_mean_covers_the_cases_that_have_both_times() {
        let profiles = vec![Column { name: "opengl".into(), device: None, is_opengl: true }];
        let times = |ms| Ok(Times { compile: Duration::from_millis(ms), gpu: Duration::ZERO });
        let cases = [(2, Some(1)), (16, Some(2)), (99, None)].map(|(ours, source)| {
            let mut row = Row::unreadable("a".into(), &anyhow::anyhow!(""), &profiles);
            row.add_times(Timed { profiles: vec![Some(times(ours))], source: source.map(times) });
            row
        });
        let matrix = Matrix { profiles, cases: cases.into() };
        assert_eq!([0, 1].map(|measure| spell(matrix.mean_ratio(0, measure))), ["4.000", "-"]);
    }
}
