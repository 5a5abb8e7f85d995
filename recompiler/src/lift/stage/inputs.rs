//! What a stage reads: vertex attributes, varyings and the host's built-ins.
//!
//! A linked stage declares a varying when it first reads it, with only the words that it reads and
//! the stage before writes; that stage is lifted later and follows suit. Whatever passes between
//! linked stages, but for the position, is a varying, even if the host has a built-in for it.

use heaviside_ir::{
    Builder, BuiltIn, ComponentType, Direction, Feature, Inst, Interpolation, Op, Rate, Semantic,
    Stage, Type, Value,
};
use heaviside_isa as isa;

use super::ports::{Components, Port};
use super::words::{self, Word, WordSet};
use crate::AttributeType;
use crate::lift::{Lifted, Lifter};

#[derive(Debug)]
pub(super) struct Inputs {
    ports: Vec<Port>,
    /// For each word, one more than the position of its port, or 0 before it has one.
    port_of: [u8; words::END],
    /// The words loaded outside all control flow, whose values serve the rest of the program.
    loaded: [Value; words::END],
    /// The words that the stage says it reads. A fragment stage's header is asked word by word.
    pub(super) listed: WordSet,
    /// The words that the stage before may have written.
    pub(super) provided: WordSet,
    /// The vertex attributes that are fetched as integers but read as floats.
    scaled: u32,
}

impl Default for Inputs {
    fn default() -> Self {
        Self {
            ports: Vec::new(),
            port_of: [0; words::END],
            loaded: [Value::NONE; words::END],
            listed: WordSet::EMPTY,
            provided: WordSet::EMPTY,
            scaled: 0,
        }
    }
}

impl Lifter<'_> {
    pub(super) fn begin_inputs(&mut self) {
        let mut listed = WordSet::EMPTY;
        if self.stage != Stage::Fragment {
            for header in
                [Some(&self.header), self.neighbours.vertex_a.as_ref()].into_iter().flatten()
            {
                listed |= WordSet::from_map(header.input_map());
            }
        }
        let mut provided = match &self.neighbours.previous {
            // It writes more than its header lists, and gives the defaults itself.
            Some((Stage::Geometry, header)) if header.passthrough() => {
                WordSet::range(0..words::END)
            }
            Some((stage, header)) => super::outputs::listed_outputs(*stage, header),
            None => WordSet::range(0..words::END),
        };
        if self.stage == Stage::TessEval {
            provided |= WordSet::range(words::PATCH..words::PATCH_STORAGE);
            listed |= WordSet::range(words::PATCH..words::END) & provided;
        }
        let inputs = &mut self.scratch.stage.inputs;
        for port in inputs.ports.drain(..) {
            for word in port.components.iter() {
                (inputs.port_of[word], inputs.loaded[word]) = (0, Value::NONE);
            }
        }
        (inputs.listed, inputs.provided) = (listed, provided);
        inputs.scaled = 0;
    }

    /// The word that the stage before wrote for a vertex, or that the host supplies.
    #[inline]
    pub(super) fn input_word(&mut self, word: Word, vertex: Value) -> Lifted<Value> {
        if let Some(value) =
            self.system_value(word).or(self.scratch.stage.inputs.loaded[word].present())
        {
            return Ok(value);
        }
        Ok(match self.input_port(word)? {
            Some((port, component)) => self.load_input(port, component, vertex),
            None => self.missing_input(word),
        })
    }

    /// A varying that has been loaded for good, and how it is interpolated.
    #[inline]
    pub(super) fn loaded_input(&self, word: Word) -> Option<(Value, Interpolation)> {
        let inputs = &self.scratch.stage.inputs;
        let value = inputs.loaded[word].present()?;
        let port = &inputs.ports[usize::from(inputs.port_of[word]) - 1];
        Some((value, self.program[port.variable].interpolation))
    }

    /// Loads a port, and gives one of its components.
    pub(super) fn load_input(&mut self, port: Port, component: usize, vertex: Value) -> Value {
        let variable = &self.program[port.variable];
        let whole = port.load(self.b, Op::LoadInput, variable, vertex);
        let inputs = &mut self.scratch.stage.inputs;
        if matches!(variable.semantic, Semantic::Location { location, .. } if inputs.scaled >> location & 1 == 1)
        {
            let is_signed = variable.component_type == ComponentType::Sint;
            let value = self.b.extract(whole, component);
            return self.b.convert(
                if is_signed { Op::SignedToFloat } else { Op::UnsignedToFloat },
                Type::F32,
                value,
            );
        }
        if self.b.depth() != 0 || variable.rate == Rate::Vertex || variable.components == 1 {
            return self.b.extract(whole, component);
        }
        let (first, ty) = (self.b.next_value(), variable.ty().component());
        for (position, word) in (0..).zip(port.components.iter()) {
            inputs.loaded[word] =
                self.b.push(Inst::new(Op::Extract, ty, [whole]).with_aux(position));
        }
        Value(first.0 + component as u32)
    }

    /// What a word without a port reads as.
    pub(super) fn missing_input(&mut self, word: Word) -> Value {
        if self.stage == Stage::Vertex {
            Builder::ZERO
        } else {
            self.b.constant(words::default_bits(word))
        }
    }

    /// The value of a word that comes from the hardware or from vertex A, not from the stage before.
    #[inline]
    fn system_value(&mut self, word: Word) -> Option<Value> {
        match word {
            words::GENERICS..words::COLORS => self.handed_over(word),
            _ => self.host_value(word),
        }
    }

    fn host_value(&mut self, word: Word) -> Option<Value> {
        use words::*;
        Some(match (word, self.stage) {
            (VERTEX_ID, Stage::Vertex) => self.built_in(BuiltIn::VertexIndex),
            (INSTANCE_ID, Stage::Vertex) => self.instance_id(),
            (TESS_COORD..INSTANCE_ID, Stage::TessEval) => {
                let coordinates = self.built_in(BuiltIn::TessCoord);
                self.b.extract(coordinates, word - TESS_COORD)
            }
            (PRIMITIVE_ID, Stage::Fragment)
                if matches!(self.neighbours.previous, Some((Stage::Geometry, _))) =>
            {
                return None;
            }
            (PRIMITIVE_ID, stage) if stage != Stage::Vertex => self.built_in(BuiltIn::PrimitiveId),
            (POSITION..GENERICS, Stage::Fragment) => self.fragment_position(word - POSITION),
            (POINT_COORD..FOG, Stage::Fragment) => {
                let coordinates = self.built_in(BuiltIn::PointCoord);
                self.b.extract(coordinates, word - POINT_COORD)
            }
            (FRONT_FACING, Stage::Fragment) => self.front_facing(),
            _ => return None,
        })
    }

    /// The port that carries a word, and the word's component there.
    #[inline]
    pub(super) fn input_port(&mut self, word: Word) -> Lifted<Option<(Port, usize)>> {
        let inputs = &self.scratch.stage.inputs;
        let port = match inputs.port_of[word] {
            0 => self.add_input_port(word)?,
            known => Some(inputs.ports[usize::from(known) - 1]),
        };
        Ok(port.and_then(|port| Some((port, port.components.position(word)?))))
    }

    fn add_input_port(&mut self, word: Word) -> Lifted<Option<Port>> {
        let port = match word {
            _ if self.stage == Stage::Vertex => self.vertex_attribute_port(word)?,
            _ if !self.scratch.stage.inputs.provided.contains(word) => None,
            words::POSITION..words::GENERICS => {
                Some(self.built_in_port(Direction::Input, BuiltIn::Position, words::POSITION))
            }
            words::PATCH..words::PATCH_STORAGE => Some(self.level_port(Direction::Input, word)),
            _ if self.neighbours.previous.is_some() => Some(self.linked_input_port(word)?),
            _ => self.lone_input_port(word)?,
        };
        if let Some(port) = port {
            let inputs = &mut self.scratch.stage.inputs;
            inputs.ports.push(port);
            for word in port.components.iter() {
                inputs.port_of[word] = inputs.ports.len() as u8;
            }
        }
        Ok(port)
    }

    fn vertex_attribute_port(&mut self, word: Word) -> Lifted<Option<Port>> {
        let inputs = &self.scratch.stage.inputs;
        if !(words::GENERICS..words::COLORS).contains(&word) || !inputs.listed.contains(word) {
            return Ok(None);
        }
        let vector = words::vector_of(word);
        let last = vector.clone().rfind(|&word| inputs.listed.contains(word)).unwrap_or(word);
        let location = (word - words::GENERICS) / 4;
        let attribute_type = self.guest.attribute_type(location as u8);
        let is_scaled =
            matches!(attribute_type, AttributeType::UnsignedScaled | AttributeType::SignedScaled);
        let converts = is_scaled && !self.profile.features.scaled_vertex_formats;
        if converts {
            self.scratch.stage.inputs.scaled |= 1 << location;
            self.program.fall_back(Feature::ScaledVertexFormats);
        }
        let component_type = match attribute_type {
            AttributeType::Disabled => return Ok(None),
            _ if is_scaled && !converts => ComponentType::Float,
            AttributeType::Float => ComponentType::Float,
            AttributeType::Uint | AttributeType::UnsignedScaled => ComponentType::Uint,
            AttributeType::Sint | AttributeType::SignedScaled => ComponentType::Sint,
        };
        self.varying_port(
            Direction::Input,
            Some(location),
            (vector.start..=last).collect(),
            component_type,
        )
        .map(Some)
    }

    /// Whether the stage's header says that it reads the word.
    pub(super) fn lists_input(&self, word: Word) -> bool {
        match self.stage {
            Stage::Fragment => self.header.reads_attribute(4 * word as u32),
            _ => self.scratch.stage.inputs.listed.contains(word),
        }
    }

    /// How the header says that a word varies over a primitive, if it says.
    pub(super) fn listed_interpolation(&self, word: Word) -> Option<Interpolation> {
        Some(match self.header.interpolation(4 * word as u32)? {
            isa::Interpolation::Flat => Interpolation::Flat,
            isa::Interpolation::Perspective => Interpolation::Perspective,
            isa::Interpolation::Linear => Interpolation::Linear,
        })
    }

    fn linked_input_port(&mut self, word: Word) -> Lifted<Port> {
        let listed = self.listed_interpolation(word);
        let inputs = &self.scratch.stage.inputs;
        // Hosts interpolate all of a location alike, so words that differ take one each.
        let is_companion = |other: Word| {
            let is_alike = match listed {
                Some(_) => self.listed_interpolation(other) == listed,
                None => inputs.listed.contains(other),
            };
            is_alike && inputs.provided.contains(other) && inputs.port_of[other] == 0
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
