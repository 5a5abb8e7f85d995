//! Ports: the host variables that carry the guest's attribute words.

use heaviside_ir::{
    Api, BuiltIn, ComponentType, Direction, Language, Rate, Stage, Variable, VariableId,
};

use super::{Linked, Linker};
use crate::attribute::{Word, words};
use crate::limits::Limit;

/// The locations that the guest's generic attributes need. No more are used on any host.
const LOCATIONS: u32 = 32;
/// Hosts promise a patch 120 components, and NVIDIA's driver takes a location for a place among them.
const PATCH_LOCATIONS: usize = 30;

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
    /// `None` if the variable is no array.
    pub(super) element: Option<u8>,
    pub(super) components: Components,
}

/// The locations that one direction has taken: a bit for each, among a vertex's and among a patch's.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Locations([u32; 2]);

impl Locations {
    /// Takes the location wanted, or else the first that is free. A patch's variables have a space of
    /// their own, but share a number with a vertex's only when none is left, as not every tool knows that.
    fn take(
        &mut self,
        wanted: Option<usize>,
        rate: Rate,
        may_share: bool,
        end: usize,
    ) -> Option<usize> {
        let space = usize::from(rate == Rate::Patch);
        let end = if rate == Rate::Patch { end.min(PATCH_LOCATIONS) } else { end };
        let either = self.0[0] | self.0[1];
        let barred = if may_share { self.0[space] } else { either };
        let first_free = |taken: u32| Some(taken.trailing_ones() as usize).filter(|&it| it < end);
        let location = wanted.or(first_free(either)).or(first_free(barred))?;
        let is_free = location < end && barred >> location & 1 == 0;
        is_free.then(|| self.0[space] |= 1 << location).map(|()| location)
    }
}

impl Linker<'_> {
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
    ) -> Linked<Port> {
        let limit = match (self.stage, direction) {
            (Stage::Vertex, Direction::Input) => {
                Limit::of_host("vertex attributes", self.profile.limits.vertex_attributes)
            }
            (Stage::Fragment, Direction::Input) => {
                let limits = &self.profile.limits;
                Limit::of_host(
                    "varyings",
                    limits.varyings.min(limits.fragment_inputs).min(LOCATIONS),
                )
            }
            _ => Limit::of_host("varyings", self.profile.limits.varyings.min(LOCATIONS)),
        };
        let rate = self.rate(direction, components.words[0].into());
        // OpenGL's GLSL matches a patch's variable by name where it shares its location. Both stages must
        // then see the same sharing, so only the inputs of a linked stage may bring it about.
        let may_share = self.profile.language == Language::Spirv
            || self.profile.api == Api::OpenGl
                && match direction {
                    Direction::Input => self.neighbours.previous.is_some(),
                    Direction::Output => self.neighbours.next.is_some() && location.is_some(),
                };
        let locations = &mut self.scratch.locations[direction as usize];
        let location = locations.take(location, rate, may_share, limit.most);
        let location = location.ok_or_else(|| limit.exceeded())?;
        let variable = VariableId(self.program.variables.len() as u16);
        self.program.variables.push(Variable {
            attributes: components.words.map(|word| word as u8),
            rate,
            ..Variable::at_location(direction, location as u8, component_type, components.length)
        });
        Ok(Port { variable, element: None, components })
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
        self.declared_port(variable, first)
    }

    /// Declares an input that the host supplies, of which an invocation sees one.
    pub(super) fn system_port(&mut self, built_in: BuiltIn, first: Word) -> Port {
        self.declared_port(Variable::built_in(Direction::Input, built_in), first)
    }

    fn declared_port(&mut self, variable: Variable, first: Word) -> Port {
        let components =
            (first..words::vector_of(first).end).take(variable.components.into()).collect();
        Port { variable: self.program.declare(variable), element: None, components }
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
        Port { element: Some(element as u8), ..port }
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
    pub(super) fn clip_port(&mut self, direction: Direction, declared: u8, word: Word) -> Port {
        let element = word - words::CLIP_DISTANCES;
        let port = self.element_port(direction, BuiltIn::ClipDistance, element, word);
        let elements = &mut self.program[port.variable].elements;
        *elements = Some((u8::BITS - declared.leading_zeros()) as u8);
        port
    }
}
