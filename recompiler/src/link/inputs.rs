//! Declares what a stage reads: vertex attributes, varyings and the host's built-ins.
//!
//! A linked stage declares a varying when it first reads it, with only the words that it reads and
//! the stage before writes. Whatever passes between linked stages, but for the position, is a
//! varying, even if the host has a built-in for it.

use heaviside_ir::{BuiltIn, ComponentType, Direction, Interpolation, Stage};

use super::ports::{Components, Port};
use super::{Linked, Linker, Neighbours};
use crate::attribute::{Word, WordSet, listed_interpolation, words};

#[derive(Debug)]
pub(super) struct Inputs {
    ports: Vec<Port>,
    /// For each word, one more than the position of its port, or 0 before it has one.
    port_of: [u8; words::END],
    /// The words that the stage says it reads. A fragment stage's header is asked word by word.
    pub(super) listed: WordSet,
    /// The words that the stage before may have written.
    pub(super) provided: WordSet,
}

impl Default for Inputs {
    fn default() -> Self {
        Self {
            ports: Vec::new(),
            port_of: [0; _],
            listed: WordSet::EMPTY,
            provided: WordSet::EMPTY,
        }
    }
}

impl Inputs {
    pub(super) fn start(&mut self, neighbours: &Neighbours<'_>) {
        self.ports.clear();
        self.port_of.fill(0);
        self.provided = neighbours.provided();
        self.listed = match neighbours.stage {
            Stage::Fragment => WordSet::EMPTY,
            _ => WordSet::from_map(neighbours.header.input_map()),
        };
        // No header lists what is read of the patch.
        if neighbours.stage == Stage::TessEval {
            self.provided |= WordSet::LEVELS;
            self.listed |= WordSet::range(words::PATCH..words::END) & self.provided;
        }
    }
}

impl Linker<'_> {
    /// The port that carries a word, and the word's component there.
    #[inline]
    pub(super) fn input_port(&mut self, word: Word) -> Linked<Option<(Port, usize)>> {
        let inputs = &self.scratch.inputs;
        let port = match inputs.port_of[word] {
            0 => self.add_input_port(word)?,
            known => Some(inputs.ports[usize::from(known) - 1]),
        };
        Ok(port.and_then(|port| Some((port, port.components.position(word)?))))
    }

    fn add_input_port(&mut self, word: Word) -> Linked<Option<Port>> {
        let port = match word {
            _ if let Some(built_in) = self.supplied_as(word) => {
                Some(self.system_port(built_in, words::vector_of(word).start))
            }
            _ if self.stage == Stage::Vertex => self.vertex_attribute_port(word)?,
            _ if !self.scratch.inputs.provided.contains(word) => None,
            words::POSITION..words::GENERICS => {
                Some(self.built_in_port(Direction::Input, BuiltIn::Position, words::POSITION))
            }
            words::PATCH..words::PATCH_STORAGE => Some(self.level_port(Direction::Input, word)),
            _ if self.neighbours.previous.is_some() => Some(self.linked_input_port(word)?),
            _ => self.lone_input_port(word)?,
        };
        if let Some(port) = port {
            let inputs = &mut self.scratch.inputs;
            inputs.ports.push(port);
            for word in port.components.iter() {
                inputs.port_of[word] = inputs.ports.len() as u8;
            }
        }
        Ok(port)
    }

    /// The built-in for a word that comes from the hardware, not from the stage before.
    fn supplied_as(&self, word: Word) -> Option<BuiltIn> {
        use words::*;
        Some(match (word, self.stage) {
            (VERTEX_ID, Stage::Vertex) => BuiltIn::VertexIndex,
            (INSTANCE_ID, Stage::Vertex) => BuiltIn::InstanceId,
            (TESS_COORD..INSTANCE_ID, Stage::TessEval) => BuiltIn::TessCoord,
            (PRIMITIVE_ID, Stage::Vertex) => return None,
            (PRIMITIVE_ID, _) if !self.neighbours.follows(Stage::Geometry) => BuiltIn::PrimitiveId,
            (POSITION..GENERICS, Stage::Fragment) => BuiltIn::FragCoord,
            (POINT_COORD..FOG, Stage::Fragment) => BuiltIn::PointCoord,
            _ => return None,
        })
    }

    fn vertex_attribute_port(&mut self, word: Word) -> Linked<Option<Port>> {
        let listed = &self.scratch.inputs.listed;
        if !(words::GENERICS..words::COLORS).contains(&word) || !listed.contains(word) {
            return Ok(None);
        }
        let vector = words::vector_of(word);
        let last = vector.clone().rfind(|&word| listed.contains(word)).unwrap_or(word);
        let location = (word - words::GENERICS) / 4;
        let Some(component_type) = self.guest.attribute_components(location as u8) else {
            return Ok(None);
        };
        let components = (vector.start..=last).collect();
        self.varying_port(Direction::Input, Some(location), components, component_type).map(Some)
    }

    fn linked_input_port(&mut self, word: Word) -> Linked<Port> {
        let (header, inputs) = (&self.neighbours.header, &self.scratch.inputs);
        let listed = listed_interpolation(header, word);
        // Hosts interpolate all of a location alike, so words that differ take one each.
        let is_companion = |other: Word| {
            let is_alike = || match listed {
                Some(_) => listed_interpolation(header, other) == listed,
                None => inputs.listed.contains(other),
            };
            inputs.provided.contains(other) && inputs.port_of[other] == 0 && is_alike()
        };
        let components: Components =
            words::vector_of(word).filter(|&other| other == word || is_companion(other)).collect();
        let is_identifier = self.stage == Stage::Fragment && word < words::POINT_SIZE;
        let interpolation =
            if is_identifier { Interpolation::Flat } else { listed.unwrap_or_default() };
        // Flat words are often integers, whose bits a float varying need not keep.
        let is_flat = interpolation == Interpolation::Flat;
        let component_type = if is_flat { ComponentType::Uint } else { ComponentType::Float };
        let port = self.varying_port(Direction::Input, None, components, component_type)?;
        self.program[port.variable].interpolation = interpolation;
        Ok(port)
    }
}
