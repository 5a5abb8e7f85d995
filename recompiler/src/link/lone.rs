//! The interface of a stage that is translated alone: built-ins, and whole vectors of floats at
//! locations that depend on nothing but the attribute.

use heaviside_ir::{BuiltIn, ComponentType, Direction, Feature, Stage};

use super::ports::Port;
use super::{Linked, Linker, require};
use crate::attribute::words::*;
use crate::attribute::{listed_distances, listed_interpolation};

/// The locations that every host has for a patch.
const PATCH_LOCATIONS: usize = 30;
/// Where the two vectors of distances pass to a fragment stage, if the host's built-in lacks them.
const DISTANCE_LOCATION: usize = 30;

/// The location of a word between stages that are translated apart, if it is no built-in.
fn fixed_location(word: Word) -> Option<usize> {
    match word {
        GENERICS..COLORS => Some((word - GENERICS) / 4),
        COLORS..CLIP_DISTANCES => Some(16 + (word - COLORS) / 4),
        FOG => Some(20),
        TEXTURE_COORDS..VIEWPORT_MASK => Some(21 + (word - TEXTURE_COORDS) / 4),
        // It counts down, away from the generic attributes. The last vector takes the place of the
        // two words after the levels, which a program that needs all thirty starts behind.
        PATCH_STORAGE.. => Some(PATCH_LOCATIONS - 1 - (word - INNER_LEVELS) / 4 % PATCH_LOCATIONS),
        _ => None,
    }
}

impl Linker<'_> {
    /// The whole vector that holds a word, at a fixed location.
    fn fixed_port(&mut self, direction: Direction, location: usize, word: Word) -> Linked<Port> {
        self.varying_port(
            direction,
            Some(location),
            vector_of(word).collect(),
            ComponentType::Float,
        )
    }

    fn distance_port(&mut self, direction: Direction, word: Word) -> Linked<Port> {
        self.fixed_port(direction, DISTANCE_LOCATION + (word - CLIP_DISTANCES) / 4, word)
    }

    /// A bit for each distance that reaches a fragment stage in the host's built-in: those that clip.
    fn clipping_distances(&mut self) -> u8 {
        match self.profile.features.clip_distances {
            true => {
                self.guest.clip_distances().unwrap_or(u8::MAX) & !self.guest.cull_distances(u8::MAX)
            }
            false => 0,
        }
    }

    /// The port of a word whose writer is not known.
    pub(super) fn lone_input_port(&mut self, word: Word) -> Linked<Option<Port>> {
        let (header, is_fragment) = (&self.neighbours.header, self.stage == Stage::Fragment);
        let location = fixed_location(word);
        let is_varying =
            location.is_some() || matches!(word, POINT_SIZE | CLIP_DISTANCES..POINT_COORD);
        if is_varying && !self.guest.is_provided(self.stage, word as u16) {
            return Ok(None);
        }
        if let Some(location) = location {
            let port = self.fixed_port(Direction::Input, location, word)?;
            let listed = listed_interpolation(header, word);
            self.program[port.variable].interpolation = listed.unwrap_or_default();
            let mut modes = vector_of(word).filter_map(|other| listed_interpolation(header, other));
            if modes.any(|other| Some(other) != listed) {
                self.approximate("the components of an attribute are all interpolated alike, as the stage is not linked");
            }
            return Ok(Some(port));
        }
        let built_in = match word {
            LAYER if is_fragment => BuiltIn::Layer,
            VIEWPORT_INDEX if is_fragment => BuiltIn::ViewportIndex,
            POINT_SIZE if !is_fragment => BuiltIn::PointSize,
            CLIP_DISTANCES..POINT_COORD if let Some(port) = self.lone_distance(word)? => {
                return Ok(Some(port));
            }
            _ => {
                self.approximate("an attribute that only linking can pass on reads as its default");
                return Ok(None);
            }
        };
        Ok(Some(self.built_in_port(Direction::Input, built_in, word)))
    }

    /// The port of a distance, if the stage says that it reads it.
    fn lone_distance(&mut self, word: Word) -> Linked<Option<Port>> {
        let bit = 1 << (word - CLIP_DISTANCES);
        let mut declared =
            listed_distances(&self.neighbours.header) | self.scratch.inputs.listed.clip_distances();
        if declared & bit == 0 {
            return Ok(None);
        }
        if self.stage == Stage::Fragment {
            declared &= self.clipping_distances();
            if declared & bit == 0 {
                return self.distance_port(Direction::Input, word).map(Some);
            }
        }
        require(self.profile.features.clip_distances, Feature::ClipDistances)?;
        Ok(Some(self.clip_port(Direction::Input, declared, word)))
    }

    /// Declares what any next stage may read.
    pub(super) fn declare_lone_outputs(&mut self) -> Linked {
        let mut listed = self.scratch.outputs.listed;
        let after_levels = PATCH_STORAGE..vector_of(PATCH_STORAGE).end;
        if listed.contains(INNER_LEVELS + 4 * PATCH_LOCATIONS)
            && !self.scratch.survey.stored.contains_any(after_levels.clone())
        {
            listed = listed - WordSet::range(after_levels);
        }
        let passed_distances = self.distances_to_pass(listed.clip_distances());
        for word in listed.iter() {
            let port = match (word, fixed_location(word)) {
                _ if self.scratch.outputs.carried.contains(word) => continue,
                (_, Some(location)) => self.fixed_port(Direction::Output, location, word)?,
                (PRIMITIVE_ID, _) if self.stage == Stage::Geometry => {
                    self.built_in_port(Direction::Output, BuiltIn::PrimitiveId, word)
                }
                (CLIP_DISTANCES..POINT_COORD, _)
                    if passed_distances >> (word - CLIP_DISTANCES) & 1 == 1 =>
                {
                    self.distance_port(Direction::Output, word)?
                }
                // The other stages have these among the rasteriser's outputs.
                _ if self.stage != Stage::TessControl => continue,
                (POSITION..GENERICS, _) => {
                    self.built_in_port(Direction::Output, BuiltIn::Position, POSITION)
                }
                (POINT_SIZE, _) => self.built_in_port(Direction::Output, BuiltIn::PointSize, word),
                (CLIP_DISTANCES..POINT_COORD, _) => {
                    require(self.profile.features.clip_distances, Feature::ClipDistances)?;
                    self.clip_port(Direction::Output, listed.clip_distances(), word)
                }
                _ => continue,
            };
            self.program[port.variable].required = true;
            self.scratch.outputs.add(port);
        }
        Ok(())
    }

    /// Of the distances written, those that a lone fragment stage looks for in a varying.
    fn distances_to_pass(&mut self, written: u8) -> u8 {
        if written == 0 || !self.neighbours.feeds_rasterizer(&mut self.guest) {
            return 0;
        }
        match written & !self.clipping_distances() {
            0 => 0,
            others => others & self.guest.distances_read(),
        }
    }
}
