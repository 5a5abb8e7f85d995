//! The interface of a stage that is translated alone: built-ins, and whole vectors of floats at
//! locations that depend on nothing but the attribute.

use heaviside_ir::{BuiltIn, ComponentType, Direction, Feature, Stage};
use heaviside_isa::ProgramHeader;

use super::outputs::listed_outputs;
use super::ports::Port;
use super::words::*;
use crate::lift::{Lifted, Lifter};
use crate::{Guest, ProgramKind};

/// The location of a word between stages that are translated apart, if it is no built-in.
/// Patch storage counts down, away from the generic attributes.
fn fixed_location(word: Word) -> Option<usize> {
    match word {
        GENERICS..COLORS => Some((word - GENERICS) / 4),
        COLORS..CLIP_DISTANCES => Some(16 + (word - COLORS) / 4),
        FOG => Some(20),
        TEXTURE_COORDS..VIEWPORT_MASK => Some(21 + (word - TEXTURE_COORDS) / 4),
        PATCH_STORAGE.. => Some(29usize.wrapping_sub((word - INNER_LEVELS) / 4)),
        _ => None,
    }
}

/// Whether the program before `stage` declares the vector that holds a word, or there is none to ask.
///
/// No host defines an input that nothing writes, and none has room for a stage to write them all. So
/// this much of a neighbour enters the key; in all but faulty pipelines the answer is yes.
pub(crate) fn is_provided<G: Guest + ?Sized>(guest: &G, stage: Stage, word: u16) -> bool {
    let listed_by = |program: ProgramKind| {
        let mut bytes = [0; ProgramHeader::SIZE];
        guest.program_address(program)?;
        guest.read_code(program, 0, &mut bytes);
        let header = ProgramHeader::from_bytes(&bytes);
        let forwards = program == ProgramKind::Geometry && header.passthrough();
        let forwarded = if forwards { header.input_map() } else { &[] };
        Some(listed_outputs(program.stage(), &header) | WordSet::from_map(forwarded))
    };
    let mut earlier = Stage::ALL[..stage as usize].iter().rev();
    let Some((previous, mut listed)) =
        earlier.find_map(|&stage| Some((stage, listed_by(stage.into())?)))
    else {
        return true;
    };
    if previous == Stage::Vertex {
        listed |= listed_by(ProgramKind::VertexA).unwrap_or_default();
    }
    let word = Word::from(word);
    let declared_with =
        if fixed_location(word).is_some() { vector_of(word) } else { word..word + 1 };
    !(listed & WordSet::range(declared_with)).is_empty()
}

impl Lifter<'_> {
    /// The port of a word whose writer is not known: a built-in, or a whole vector at a fixed location.
    pub(super) fn lone_input_port(&mut self, word: Word) -> Lifted<Option<Port>> {
        let is_fragment = self.stage == Stage::Fragment;
        let location = fixed_location(word);
        let is_varying =
            location.is_some() || matches!(word, POINT_SIZE | CLIP_DISTANCES..POINT_COORD);
        if is_varying && !self.guest.is_provided(self.stage, word as u16) {
            return Ok(None);
        }
        if let Some(location) = location {
            let vector = vector_of(word);
            let port = self.varying_port(
                Direction::Input,
                Some(location),
                vector.clone().collect(),
                ComponentType::Float,
            )?;
            let listed = self.listed_interpolation(word);
            self.program[port.variable].interpolation = listed.unwrap_or_default();
            if vector
                .filter_map(|other| self.listed_interpolation(other))
                .any(|other| Some(other) != listed)
            {
                self.approximate("the components of an attribute are all interpolated alike, as the stage is not linked");
            }
            return Ok(Some(port));
        }
        Ok(match word {
            LAYER if is_fragment => {
                Some(self.built_in_port(Direction::Input, BuiltIn::Layer, word))
            }
            VIEWPORT_INDEX if is_fragment => {
                Some(self.built_in_port(Direction::Input, BuiltIn::ViewportIndex, word))
            }
            POINT_SIZE if !is_fragment => {
                Some(self.built_in_port(Direction::Input, BuiltIn::PointSize, word))
            }
            CLIP_DISTANCES..POINT_COORD if self.lists_input(word) => {
                self.require(self.profile.features.clip_distances, Feature::ClipDistances)?;
                let listed = (0..8).filter(|element| self.lists_input(CLIP_DISTANCES + element));
                let declared = listed.fold(0, |mask, element| mask | 1 << element);
                Some(self.clip_port(Direction::Input, declared, word - CLIP_DISTANCES, word))
            }
            _ => {
                self.approximate("an attribute that only linking can pass on reads as its default");
                None
            }
        })
    }

    /// Declares what any next stage may read: whole vectors at fixed locations, and built-ins.
    pub(super) fn declare_lone_outputs(&mut self) -> Lifted {
        let listed = self.scratch.stage.outputs.listed;
        for word in listed.iter() {
            let port = match (word, fixed_location(word)) {
                _ if self.scratch.stage.outputs.carried.contains(word) => continue,
                (_, Some(location)) => {
                    let components = vector_of(word).collect();
                    self.varying_port(
                        Direction::Output,
                        Some(location),
                        components,
                        ComponentType::Float,
                    )?
                }
                (PRIMITIVE_ID, _) if self.stage == Stage::Geometry => {
                    self.built_in_port(Direction::Output, BuiltIn::PrimitiveId, word)
                }
                // The other stages have these among the rasteriser's outputs.
                _ if self.stage != Stage::TessControl => continue,
                (POSITION..GENERICS, _) => {
                    self.built_in_port(Direction::Output, BuiltIn::Position, POSITION)
                }
                (POINT_SIZE, _) => self.built_in_port(Direction::Output, BuiltIn::PointSize, word),
                (CLIP_DISTANCES..POINT_COORD, _) => {
                    self.require(self.profile.features.clip_distances, Feature::ClipDistances)?;
                    self.clip_port(
                        Direction::Output,
                        listed.clip_distances(),
                        word - CLIP_DISTANCES,
                        word,
                    )
                }
                _ => continue,
            };
            self.program[port.variable].required = true;
            self.scratch.stage.outputs.add(port);
        }
        Ok(())
    }
}
