//! The texels of a case's targets and textures, for the page to draw.

use std::collections::{BTreeSet, HashMap};

use heaviside::ComponentType;
use heaviside_dumps::case::Output;
use heaviside_replay::{Contents, Layout, Tolerance};
use serde::Serialize;

use super::comparison::{Comparison, EXPECTED};

/// One output on every profile. Its numbers are offsets into a blob, in which profiles with equal
/// results share their texels.
#[derive(Serialize)]
pub struct Picture {
    name: String,
    size: [u32; 3],
    /// Each texel is four words of this type.
    words: ComponentType,
    /// How many of the four the format has.
    channels: usize,
    /// The expectation or the profile that the others are held against, and its texels.
    against: String,
    want: usize,
    /// One for each profile, unless it has no such output.
    results: Vec<Option<Shown>>,
}

#[derive(Clone, Copy, Serialize)]
struct Shown {
    texels: usize,
    /// A [`Mark`] for each texel.
    marks: usize,
}

#[repr(u8)]
enum Mark {
    Equal,
    Tolerated,
    Wrong,
}

/// Every target, and the textures that are expected or disputed. Their bytes go into `blob`.
pub fn pictures(comparison: &Comparison, blob: &mut Vec<u8>) -> Vec<Picture> {
    let Some((reference, outputs)) = comparison.reference() else { return Vec::new() };
    let ran = comparison.attempts.iter().filter_map(|attempt| attempt.outputs.as_ref().ok());
    let disputed: BTreeSet<_> =
        ran.flat_map(|it| comparison.disagreements(it)).map(|it| it.what()).collect();
    let is_result = |what| {
        !matches!(what, Output::Texture(_))
            || comparison.expectation(what).is_some()
            || disputed.contains(&what)
    };
    (outputs.iter().filter(|(what, _)| is_result(**what)))
        .filter_map(|(&what, contents)| picture(comparison, what, reference, contents, blob))
        .collect()
}

fn picture(
    comparison: &Comparison,
    what: Output,
    reference: &str,
    contents: &Contents,
    blob: &mut Vec<u8>,
) -> Option<Picture> {
    let layout = contents.layout?;
    let expected = comparison
        .expectation(what)
        .map(|it| (EXPECTED, comparison.case.blob(it.data), Tolerance::from(it)));
    let (against, want, tolerance) =
        expected.filter(|(_, want, _)| want.len() == contents.bytes.len()).unwrap_or((
            reference,
            &contents.bytes,
            comparison.tolerance_between_profiles(what, contents),
        ));
    let mut added = HashMap::new();
    let mut add = |got| {
        *added.entry(got).or_insert_with(|| Shown {
            texels: append(blob, words(layout, got)),
            marks: append(blob, marks(layout, tolerance, got, want)),
        })
    };
    let wanted = add(want).texels;
    let results = comparison.attempts.iter().map(|attempt| {
        let got = attempt.outputs.as_ref().ok()?.get(&what)?;
        (got.bytes.len() == want.len()).then(|| add(&got.bytes))
    });
    Some(Picture {
        name: what.to_string(),
        size: layout.size,
        words: layout.format.component_type(),
        channels: layout.format.bits().iter().filter(|&&bits| bits != 0).count(),
        against: against.into(),
        want: wanted,
        results: results.collect(),
    })
}

/// Gives the offset, which is a multiple of a word's size.
fn append(blob: &mut Vec<u8>, bytes: impl Iterator<Item = u8>) -> usize {
    let offset = blob.len().next_multiple_of(size_of::<u32>());
    blob.resize(offset, 0);
    blob.extend(bytes);
    offset
}

fn words(layout: Layout, bytes: &[u8]) -> impl Iterator<Item = u8> {
    layout.texels(bytes).flatten().flat_map(move |value| match layout.format.component_type() {
        ComponentType::Float => (value as f32).to_le_bytes(),
        ComponentType::Uint => (value as u32).to_le_bytes(),
        ComponentType::Sint => (value as i32).to_le_bytes(),
    })
}

fn marks(
    layout: Layout,
    tolerance: Tolerance,
    got: &[u8],
    want: &[u8],
) -> impl Iterator<Item = u8> {
    // An element may span several texels, so they are not compared one at a time.
    let (texel, element) = (layout.format.bytes() as usize, tolerance.element.bytes());
    let mut marks = Vec::from_iter(
        got.chunks(texel)
            .zip(want.chunks(texel))
            .map(|(got, want)| if got == want { Mark::Equal } else { Mark::Tolerated }),
    );
    for difference in tolerance.differences(got, want) {
        let start = difference.index * element;
        for mark in &mut marks[start / texel..(start + element).div_ceil(texel)] {
            if matches!(mark, Mark::Tolerated) {
                *mark = Mark::Wrong;
            }
        }
    }
    marks.into_iter().map(|mark| mark as u8)
}
