//! One case's results on several profiles, held against its expectations and against each other.

use heaviside::Encoding;
use heaviside_dumps::Case;
use heaviside_dumps::case::{Element, Expectation, Output};
use heaviside_replay::{Contents, Mismatch, Outputs, Tolerance, check};

use super::matrix::{Cell, Column, Finding, Row, Verdict};
use crate::device::Attempt;
use crate::terminal::printable;

/// What findings call the case's own expectations.
pub const EXPECTED: &str = "expected";

pub struct Comparison<'a> {
    pub case: &'a Case,
    pub columns: &'a [Column],
    /// One for each column.
    pub attempts: Vec<Attempt>,
    /// The column that the others are held against: the first that is right, or else that ran.
    pub reference: Option<usize>,
    float_tolerance: f64,
}

impl<'a> Comparison<'a> {
    pub fn new(
        case: &'a Case,
        columns: &'a [Column],
        attempts: Vec<Attempt>,
        float_tolerance: f64,
    ) -> Self {
        let ran = attempts
            .iter()
            .enumerate()
            .filter_map(|(column, it)| Some((column, it.outputs.as_ref().ok()?)));
        let reference =
            ran.min_by_key(|(_, outputs)| !check(case, outputs).is_empty()).map(|it| it.0);
        Self { case, columns, attempts, reference, float_tolerance }
    }

    /// The name and the outputs of the column that the others are held against.
    pub fn reference(&self) -> Option<(&str, &Outputs)> {
        let column = self.reference?;
        Some((&self.columns[column].name, self.attempts[column].outputs.as_ref().ok()?))
    }

    pub fn expectation(&self, what: Output) -> Option<&Expectation> {
        self.case.description().expect.iter().find(|expectation| expectation.what == what)
    }

    /// How far two profiles may differ in an output.
    pub fn tolerance_between_profiles(&self, what: Output, contents: &Contents) -> Tolerance {
        if let Some(Tolerance { element, abs, rel, outliers }) =
            self.expectation(what).map(Tolerance::from)
        {
            // Two right results may err on opposite sides.
            return Tolerance { element, abs: 2.0 * abs, rel: 2.0 * rel, outliers: 2 * outliers };
        }
        let (exact, tolerance) = (Tolerance::exact(contents), self.float_tolerance);
        match (exact.element, contents.layout.map(|layout| layout.format.encoding())) {
            (Element::F16 | Element::F32, _) => {
                Tolerance { abs: tolerance, rel: tolerance, ..exact }
            }
            (Element::U8, Some(Encoding::Unorm)) => Tolerance { abs: 255.0 * tolerance, ..exact },
            _ => exact,
        }
    }

    /// How these outputs differ from the reference's.
    pub fn disagreements(&self, outputs: &Outputs) -> Vec<Mismatch> {
        let wanted = self.reference().into_iter().flat_map(|(_, wanted)| wanted);
        let compare = |(&what, want): (&Output, &Contents)| {
            self.tolerance_between_profiles(what, want).compare(
                what,
                outputs.get(&what)?,
                &want.bytes,
            )
        };
        wanted.filter_map(compare).collect()
    }

    pub fn row(&self, case: String) -> Row {
        let cells = self
            .columns
            .iter()
            .zip(&self.attempts)
            .map(|(column, attempt)| self.cell(column, attempt));
        Row {
            case,
            about: printable(&self.case.description().about),
            results: cells.collect(),
            source_times: None,
        }
    }

    fn cell(&self, column: &Column, attempt: &Attempt) -> Cell {
        let mut cell = match &attempt.outputs {
            Err(error) => Cell::failed(column, error),
            Ok(outputs) => {
                let (wrong, different) = (check(self.case, outputs), self.disagreements(outputs));
                let verdict = match (wrong.is_empty(), different.is_empty()) {
                    (false, _) => Verdict::Wrong,
                    (true, false) => Verdict::Differs,
                    _ if self.case.description().expect.is_empty() => Verdict::Same,
                    _ => Verdict::Right,
                };
                let reference = self.reference().map_or("", |(name, _)| name);
                let findings = (wrong.iter().map(|mismatch| Finding::new(EXPECTED, mismatch)))
                    .chain(different.iter().map(|mismatch| Finding::new(reference, mismatch)));
                Cell { findings: findings.collect(), ..Cell::new(column, verdict) }
            }
        };
        for table in attempt.shaders.iter().map(|shader| &shader.resources) {
            cell.fallbacks.extend(table.fallbacks.iter().map(ToString::to_string));
            cell.approximations.extend(table.approximations.iter().map(|approximation| {
                format!(
                    "{} at {:#06x}: {}",
                    table.name(),
                    approximation.address,
                    approximation.description
                )
            }));
        }
        cell
    }
}
