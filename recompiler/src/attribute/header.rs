//! What program headers say of attributes.

use heaviside_ir::{Interpolation, Stage};
use heaviside_isa::{self as isa, ProgramHeader};

use super::words::{self, Word, WordSet};
use crate::{Guest, ProgramKind};

/// The words that a header says its stage writes.
pub(crate) fn listed_outputs(stage: Stage, header: &ProgramHeader) -> WordSet {
    let listed = WordSet::from_map(header.output_map()) & WordSet::OUTPUTS;
    if stage != Stage::TessControl {
        return listed;
    }
    let end = words::PATCH + header.patch_attributes() as usize;
    listed | WordSet::range(words::PATCH..end.clamp(words::PATCH_STORAGE, words::END))
}

/// How a fragment program's header says that a word varies over a primitive, if it says.
#[inline]
pub(crate) fn listed_interpolation(header: &ProgramHeader, word: Word) -> Option<Interpolation> {
    // A back colour takes the place of the front one.
    let word = match word {
        words::BACK_COLORS..words::CLIP_DISTANCES => word - (words::BACK_COLORS - words::COLORS),
        _ => word,
    };
    Some(match header.interpolation(4 * word as u32)? {
        isa::Interpolation::Flat => Interpolation::Flat,
        isa::Interpolation::Perspective => Interpolation::Perspective,
        isa::Interpolation::Linear => Interpolation::Linear,
    })
}

fn header_of<G: Guest + ?Sized>(guest: &G, program: ProgramKind) -> Option<ProgramHeader> {
    let mut bytes = [0; ProgramHeader::SIZE];
    guest.program_address(program)?;
    guest.read_code(program, 0, &mut bytes);
    Some(ProgramHeader::from_bytes(&bytes))
}

/// The words that reach `stage` from the program before it, or `None` if there is none to ask.
pub(crate) fn written_before<G: Guest + ?Sized>(guest: &G, stage: Stage) -> Option<WordSet> {
    let mut earlier = Stage::ALL[..stage as usize].iter().rev();
    let (previous, header) =
        earlier.find_map(|&stage| Some((stage, header_of(guest, stage.into())?)))?;
    let more = match previous {
        Stage::Vertex => header_of(guest, ProgramKind::VertexA)
            .map_or(WordSet::EMPTY, |first_half| listed_outputs(previous, &first_half)),
        Stage::Geometry if header.passthrough() => {
            let received = written_before(guest, previous)
                .unwrap_or_else(|| WordSet::from_map(header.input_map()));
            received - WordSet::from_mask(guest.state().passthrough_skip_mask)
        }
        _ => WordSet::EMPTY,
    };
    Some(listed_outputs(previous, &header) | more)
}

/// Whether the program before `stage` declares the vector that holds a word, or there is none to ask.
///
/// No host defines an input that nothing writes, and none has room for a stage to write them all. So
/// this much of a neighbour enters the key; in all but faulty pipelines the answer is yes.
pub(crate) fn is_provided<G: Guest + ?Sized>(guest: &G, stage: Stage, word: Word) -> bool {
    // Each distance is an element of its own in the host's array.
    let is_distance = WordSet::DISTANCES.contains(word);
    let declared_with = if is_distance { word..word + 1 } else { words::vector_of(word) };
    written_before(guest, stage).is_none_or(|written| written.contains_any(declared_with))
}

/// A bit for each clip distance that the fragment program reads.
pub(crate) fn distances_read<G: Guest + ?Sized>(guest: &G) -> u8 {
    header_of(guest, ProgramKind::Fragment).map_or(0, |header| listed_distances(&header))
}

/// A bit for each clip distance that a header lists as an input.
pub(crate) fn listed_distances(header: &ProgramHeader) -> u8 {
    let listed = WordSet::DISTANCES.iter().filter(|&word| header.reads_attribute(4 * word as u32));
    listed.collect::<WordSet>().clip_distances()
}
