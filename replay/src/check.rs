//! Comparing outputs with what a case expects, or with each other.

use std::fmt;

use heaviside::Encoding;
use heaviside_dumps::Case;
use heaviside_dumps::case::{Element, Output};

use crate::{Contents, Layout, Outputs};

/// How many differing elements a [`Mismatch`] lists.
const LISTED: usize = 8;

/// How the elements of an output are read, and how far they may stray.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tolerance {
    /// The type of an element.
    pub element: Element,
    /// The absolute tolerance.
    pub abs: f64,
    /// The tolerance relative to the wanted value.
    pub rel: f64,
    /// How many elements may miss.
    pub outliers: usize,
}

/// One element that differs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Difference {
    /// Its number.
    pub index: usize,
    /// Its value.
    pub got: f64,
    /// The value that it should have.
    pub want: f64,
}

/// An output that is not what it should be.
#[derive(Clone, Debug, PartialEq)]
pub enum Mismatch {
    /// It is missing, or has another size.
    Size {
        /// The output.
        what: Output,
        /// Its bytes, if it exists.
        got: Option<usize>,
        /// The bytes that it should have.
        want: usize,
    },
    /// Too many of its elements differ.
    Values {
        /// The output.
        what: Output,
        /// The type of its elements.
        element: Element,
        /// Its texels, if it has any.
        layout: Option<Layout>,
        /// How many elements differ.
        wrong: usize,
        /// How many there are.
        total: usize,
        /// The first few that differ.
        first: Vec<Difference>,
    },
}

/// Every way in which the outputs miss the case's expectations.
pub fn check(case: &Case, outputs: &Outputs) -> Vec<Mismatch> {
    let expectations = case.description().expect.iter();
    let compare = expectations.filter_map(|expectation| {
        let (what, want) = (expectation.what, case.blob(expectation.data));
        match outputs.get(&what) {
            Some(got) => Tolerance::from(expectation).compare(what, got, want),
            None => Some(Mismatch::Size { what, got: None, want: want.len() }),
        }
    });
    compare.collect()
}

impl From<&heaviside_dumps::case::Expectation> for Tolerance {
    fn from(expectation: &heaviside_dumps::case::Expectation) -> Self {
        let &heaviside_dumps::case::Expectation { element, abs, rel, outliers, .. } = expectation;
        Self { element, abs, rel, outliers: outliers as usize }
    }
}

impl Tolerance {
    /// No tolerance, with the type of element that suits the output.
    pub fn exact(contents: &Contents) -> Self {
        let format = contents.layout.map(|layout| layout.format);
        let element = match format.map(|format| (format.encoding(), format.bits()[0])) {
            Some((Encoding::Float, 16)) => Element::F16,
            Some((Encoding::Float, 32)) => Element::F32,
            Some((_, 8 | 16)) => Element::U8,
            _ if contents.bytes.len().is_multiple_of(4) => Element::U32,
            _ => Element::U8,
        };
        Self { element, abs: 0.0, rel: 0.0, outliers: 0 }
    }

    /// Every element that is out of tolerance.
    pub fn differences(self, got: &[u8], want: &[u8]) -> impl Iterator<Item = Difference> {
        let size = self.element.bytes();
        let pairs = got.chunks_exact(size).zip(want.chunks_exact(size)).enumerate();
        pairs.filter(|(_, (got, want))| got != want).filter_map(move |(index, (got, want))| {
            let (got, want) = (self.element.read(got), self.element.read(want));
            let matches = if want.is_finite() {
                (got - want).abs() <= self.abs + self.rel * want.abs()
            } else {
                got == want || (got.is_nan() && want.is_nan())
            };
            (!matches).then_some(Difference { index, got, want })
        })
    }

    /// How an output differs from the wanted bytes, if it does by more than is allowed.
    pub fn compare(self, what: Output, got: &Contents, want: &[u8]) -> Option<Mismatch> {
        if got.bytes.len() != want.len() {
            return Some(Mismatch::Size { what, got: Some(got.bytes.len()), want: want.len() });
        }
        let mut differences = self.differences(&got.bytes, want);
        let first: Vec<_> = differences.by_ref().take(LISTED).collect();
        let (wrong, total) = (first.len() + differences.count(), want.len() / self.element.bytes());
        let (element, layout) = (self.element, got.layout);
        (wrong > self.outliers).then_some(Mismatch::Values {
            what,
            element,
            layout,
            wrong,
            total,
            first,
        })
    }
}

impl Difference {
    /// Where it lies: a pixel and a channel, or a byte offset.
    pub fn place(&self, element: Element, layout: Option<Layout>) -> String {
        let offset = self.index * element.bytes();
        let Some(layout) = layout else { return format!("byte {offset:#x}") };
        let [x, y, layer] = layout.position(offset);
        let layer = if layout.size[2] > 1 { format!(" of layer {layer}") } else { String::new() };
        let channel =
            offset % layout.format.bytes() as usize * 8 / layout.format.bits()[0] as usize;
        let channels = if layout.bgra { ["b", "g", "r", "a"] } else { ["r", "g", "b", "a"] };
        format!("({x}, {y}).{}{layer}", channels[channel])
    }
}

impl Mismatch {
    /// The output at fault.
    pub fn what(&self) -> Output {
        let (Self::Size { what, .. } | Self::Values { what, .. }) = self;
        *what
    }
}

impl fmt::Display for Mismatch {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Size { what, got: None, .. } => write!(formatter, "{what}: missing"),
            Self::Size { what, got: Some(got), want } => {
                write!(formatter, "{what}: {got} bytes, want {want}")
            }
            Self::Values { what, element, layout, wrong, total, first } => {
                write!(formatter, "{what}: {wrong} of {total} differ")?;
                first.iter().take(1).try_for_each(|difference| {
                    let Difference { index, got, want } = *difference;
                    let (got, want) = (element.spell(got), element.spell(want));
                    let place = difference.place(*element, *layout);
                    write!(formatter, "; [{index}] at {place} is {got}, want {want}")
                })
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use heaviside::Format;

    use super::*;

    fn compare(got: &[f32], want: &[f32], outliers: usize) -> Option<String> {
        let layout = Some(Layout { format: Format::Rg32Float, bgra: false, size: [1, 2, 1] });
        let got = Contents { bytes: bytemuck::cast_slice(got).to_vec(), layout };
        let tolerance = Tolerance { element: Element::F32, abs: 0.25, rel: 0.5, outliers };
        tolerance
            .compare(Output::Color(1), &got, bytemuck::cast_slice(want))
            .map(|it| it.to_string())
    }

    #[test]
    fn tolerances_add_up_and_outliers_are_counted() {
        assert_eq!(compare(&[3.25, -0.0], &[2.0, 0.0], 0), None);
        let (got, want) = ([0.0, 0.0, 0.0, 3.5], [0.0, 0.0, 0.0, 2.0]);
        assert_eq!(compare(&got, &want, 1), None);
        let message = "color1: 1 of 4 differ; [3] at (0, 1).g is 3.5, want 2.0";
        assert_eq!(compare(&got, &want, 0).unwrap(), message);
        assert_eq!(compare(&got[1..], &want, 9).unwrap(), "color1: 12 bytes, want 16");
    }

    #[test]
    fn special_values_match_only_themselves() {
        let specials = [f32::NAN, f32::INFINITY, f32::NEG_INFINITY, f32::MAX];
        for (index, got) in specials.into_iter().enumerate() {
            for (other, want) in specials.into_iter().enumerate() {
                assert_eq!(compare(&[got], &[want], 0).is_none(), index == other, "{got} {want}");
            }
        }
        assert_eq!(compare(&[-f32::NAN], &[f32::NAN], 0), None);
    }
}
