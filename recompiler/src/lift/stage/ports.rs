//! Ports: the host variables that carry the guest's attribute words.

use heaviside_ir::{
    Builder, BuiltIn, ComponentType, Direction, Inst, Op, Place, Rate, Stage, Value, Variable,
    VariableId,
};

use super::words::{self, Word};
use crate::lift::{Lifted, Lifter};
use crate::limits::Limit;

/// The locations that the guest's generic attributes need. No more are used on any host.
const LOCATIONS: u32 = 32;

/// Up to four words, in the order of a vector's components.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Components {
    words: [u16; 4],
    length: u8,
}

impl Components {
    #[inline]
    pub(super) fn iter(&self) -> impl ExactSizeIterator<Item = Word> + '_ {
        self.words[..usize::from(self.length)].iter().map(|&word| word.into())
    }

    #[inline]
    pub(super) fn position(&self, word: Word) -> Option<usize> {
        self.iter().position(|known| known == word)
    }

    /// The words that a varying says it carries.
    pub(super) fn of(variable: &Variable) -> Self {
        let space = if variable.rate == Rate::Patch { words::PATCH as u16 } else { 0 };
        Self {
            words: variable.attributes.map(|word| space + u16::from(word)),
            length: variable.components,
        }
    }
}

impl FromIterator<Word> for Components {
    #[inline]
    fn from_iter<I: IntoIterator<Item = Word>>(words: I) -> Self {
        let mut components = Self::default();
        for (slot, word) in components.words.iter_mut().zip(words) {
            *slot = word as u16;
            components.length += 1;
        }
        components
    }
}

/// A variable, or one element of an array, and the words in it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Port {
    pub(super) variable: VariableId,
    /// A constant, or [`Value::NONE`] if the variable is no array.
    pub(super) element: Value,
    pub(super) components: Components,
}

impl Port {
    /// Reads the whole of it with `LoadInput` or `LoadOutput`.
    #[inline]
    pub(super) fn load(
        &self,
        builder: &mut Builder,
        op: Op,
        variable: &Variable,
        vertex: Value,
    ) -> Value {
        let vertex = if variable.rate == Rate::Vertex { vertex } else { Value::NONE };
        let place = Place::whole(self.variable);
        let inst = Inst::new(op, variable.ty(), [vertex, self.element]).with_aux(place.to_aux());
        if op == Op::LoadInput { builder.number(inst) } else { builder.push(inst) }
    }
}

impl Lifter<'_> {
    /// How many copies of a word this stage sees.
    fn rate(&self, direction: Direction, word: Word) -> Rate {
        match (self.stage, direction) {
            _ if word >= words::PATCH => Rate::Patch,
            (Stage::TessControl, _) | (Stage::TessEval | Stage::Geometry, Direction::Input) => {
                Rate::Vertex
            }
            _ => Rate::Invocation,
        }
    }

    /// Declares a variable with a location: the one given, or else the first that is free.
    pub(super) fn varying_port(
        &mut self,
        direction: Direction,
        location: Option<usize>,
        components: Components,
        component_type: ComponentType,
    ) -> Lifted<Port> {
        let limit = match (self.stage, direction) {
            (Stage::Vertex, Direction::Input) => {
                Limit::of_host("vertex attributes", self.profile.limits.vertex_attributes)
            }
            _ => Limit::of_host("varyings", self.profile.limits.varyings.min(LOCATIONS)),
        };
        let taken = &mut self.scratch.stage.locations[direction as usize];
        let location = location.unwrap_or(taken.trailing_ones() as usize);
        if location >= limit.most || *taken >> location & 1 == 1 {
            return Err(limit.exceeded());
        }
        *taken |= 1 << location;
        let variable = VariableId(self.program.variables.len() as u16);
        self.program.variables.push(Variable {
            attributes: components.words.map(|word| word as u8),
            rate: self.rate(direction, components.words[0].into()),
            ..Variable::at_location(direction, location as u8, component_type, components.length)
        });
        Ok(Port { variable, element: Value::NONE, components })
    }

    /// Declares a built-in that is no array, for the words from `first` on.
    pub(super) fn built_in_port(
        &mut self,
        direction: Direction,
        built_in: BuiltIn,
        first: Word,
    ) -> Port {
        let variable = Variable {
            rate: self.rate(direction, first),
            ..Variable::built_in(direction, built_in)
        };
        let components = (first..first + usize::from(variable.components)).collect();
        Port { variable: self.program.declare(variable), element: Value::NONE, components }
    }

    /// Declares a built-in array, and gives the port of one element.
    pub(super) fn element_port(
        &mut self,
        direction: Direction,
        built_in: BuiltIn,
        element: usize,
        word: Word,
    ) -> Port {
        let port = self.built_in_port(direction, built_in, word);
        Port { element: self.b.constant(element as u32), ..port }
    }

    /// The port of a tessellation level.
    pub(super) fn level_port(&mut self, direction: Direction, word: Word) -> Port {
        match word.checked_sub(words::INNER_LEVELS) {
            Some(element) => self.element_port(direction, BuiltIn::TessLevelInner, element, word),
            None => {
                self.element_port(direction, BuiltIn::TessLevelOuter, word - words::PATCH, word)
            }
        }
    }

    /// The port of a clip distance, in an array just long enough for those in `declared`.
    pub(super) fn clip_port(
        &mut self,
        direction: Direction,
        declared: u8,
        element: usize,
        word: Word,
    ) -> Port {
        let port = self.element_port(direction, BuiltIn::ClipDistance, element, word);
        let elements = &mut self.program[port.variable].elements;
        *elements = Some((u8::BITS - declared.leading_zeros()) as u8);
        port
    }
}
