//! What a stage that makes vertices writes.
//!
//! Stores are held back until control flow or the end of the vertex forces them out, so that most
//! become whole vectors. A word that no port carries is dropped there, and its computation with it.

use heaviside_ir::{
    BuiltIn, ComponentType, Direction, Inst, Op, Place, Program, Rate, Semantic, Stage, Value,
    VariableId,
};
use heaviside_isa::ProgramHeader;

use super::ports::{Components, Port};
use super::words::{self, Word, WordSet};
use crate::ErrorKind;
use crate::lift::{Lifted, Lifter};

#[derive(Debug)]
pub(super) struct Outputs {
    ports: Vec<Port>,
    /// The words that some port carries.
    pub(super) carried: WordSet,
    /// The words that the stage may write.
    pub(super) listed: WordSet,
    /// The words that the code lifted so far stores to.
    pub(super) stored: WordSet,
    /// The words whose latest value is in `values` and not yet in their ports.
    held: WordSet,
    values: [Value; words::END],
}

impl Default for Outputs {
    fn default() -> Self {
        let empty = WordSet::EMPTY;
        let values = [Value::NONE; words::END];
        Self {
            ports: Vec::new(),
            carried: empty,
            listed: empty,
            stored: empty,
            held: empty,
            values,
        }
    }
}

impl Outputs {
    pub(super) fn clear(&mut self) {
        self.ports.clear();
        [self.carried, self.listed, self.stored, self.held] = [WordSet::EMPTY; 4];
    }

    pub(super) fn add(&mut self, port: Port) {
        port.components.iter().for_each(|word| self.carried.insert(word));
        self.ports.push(port);
    }

    #[inline]
    pub(super) fn hold(&mut self, word: Word, value: Value) {
        self.values[word] = value;
        self.held.insert(word);
    }

    /// The value that a word was last given to hold.
    pub(super) fn last_held(&self, word: Word) -> Value {
        self.values[word]
    }

    /// Forgets the stores that are held back.
    pub(super) fn discard(&mut self) {
        self.held = WordSet::EMPTY;
    }
}

/// The words that a header says its stage writes.
pub(super) fn listed_outputs(stage: Stage, header: &ProgramHeader) -> WordSet {
    let listed = WordSet::from_map(header.output_map()) & WordSet::OUTPUTS;
    if stage != Stage::TessControl {
        return listed;
    }
    let end = words::PATCH + header.patch_attributes() as usize;
    listed | WordSet::range(words::PATCH..end.clamp(words::PATCH_STORAGE, words::END))
}

impl Lifter<'_> {
    /// Declares every port that the stage writes.
    pub(super) fn begin_outputs(&mut self) -> Lifted {
        let mut listed = listed_outputs(self.stage, &self.header);
        if self.is_passthrough() {
            listed |= self.begin_passthrough();
        }
        self.scratch.stage.outputs.listed = listed;
        match self.neighbours.next {
            Some(next) => self.match_inputs_of(next)?,
            None if self.neighbours.is_linked => {}
            None => self.declare_lone_outputs()?,
        }
        if self.stage == Stage::TessControl {
            for word in words::PATCH..words::PATCH_STORAGE {
                let port = self.level_port(Direction::Output, word);
                self.scratch.stage.outputs.add(port);
            }
            return self.keep_outputs(listed);
        }
        if self.neighbours.next.is_none_or(|next| next.stage == Stage::Fragment) {
            self.declare_rasterizer_outputs()?;
            self.declare_feedback()?;
        }
        let read_back =
            self.header.read_back_start() as Word..self.header.read_back_end() as Word + 1;
        if read_back.is_empty() {
            Ok(())
        } else {
            self.keep_outputs(listed & WordSet::range(read_back))
        }
    }

    /// Declares an output for each input of the next stage, alike in every respect.
    fn match_inputs_of(&mut self, next: &Program) -> Lifted {
        for (_, input) in
            next.used_variables().filter(|(_, input)| input.direction == Direction::Input)
        {
            let port = match input.semantic {
                Semantic::Location { location, .. } => {
                    let location = Some(location.into());
                    self.varying_port(
                        Direction::Output,
                        location,
                        Components::of(input),
                        input.component_type,
                    )?
                }
                Semantic::BuiltIn(BuiltIn::Position) => {
                    self.built_in_port(Direction::Output, BuiltIn::Position, words::POSITION)
                }
                _ => continue,
            };
            let output = &mut self.program[port.variable];
            (output.interpolation, output.required) = (input.interpolation, true);
            self.scratch.stage.outputs.add(port);
        }
        Ok(())
    }

    /// Gives ports to words that the stage may read back, where nothing else has.
    fn keep_outputs(&mut self, kept: WordSet) -> Lifted {
        for word in (kept - self.scratch.stage.outputs.carried).iter() {
            let carried = self.scratch.stage.outputs.carried;
            let port = match word {
                _ if carried.contains(word) => continue,
                words::POSITION..words::GENERICS => {
                    self.built_in_port(Direction::Output, BuiltIn::Position, words::POSITION)
                }
                _ => {
                    let missing = words::vector_of(word)
                        .filter(|&word| kept.contains(word) && !carried.contains(word));
                    self.varying_port(
                        Direction::Output,
                        None,
                        missing.collect(),
                        ComponentType::Float,
                    )?
                }
            };
            self.scratch.stage.outputs.add(port);
        }
        Ok(())
    }

    /// Stores a word. As on the guest, one that the header does not list goes nowhere.
    #[inline]
    pub(super) fn set_output_word(&mut self, word: Word, value: Value) {
        let outputs = &mut self.scratch.stage.outputs;
        if outputs.listed.contains(word) {
            outputs.hold(word, value);
            outputs.stored.insert(word);
        }
    }

    /// The latest value of a word, in a tessellation control stage that of any vertex.
    pub(super) fn output_word(&mut self, word: Word, vertex: Value) -> Lifted<Value> {
        let outputs = &self.scratch.stage.outputs;
        if outputs.held.contains(word) {
            return Ok(outputs.values[word]);
        }
        if !outputs.listed.contains(word) {
            return Ok(self.b.constant(words::default_bits(word)));
        }
        let found =
            outputs.ports.iter().find_map(|port| Some((*port, port.components.position(word)?)));
        let (port, component) = found
            .ok_or(ErrorKind::Invalid("the header does not say that this output is read back"))?;
        let whole = port.load(self.b, Op::LoadOutput, &self.program[port.variable], vertex);
        Ok(self.b.extract(whole, component))
    }

    /// Runs before every marker and terminator: stores that were held back must be made.
    #[inline]
    pub(in crate::lift) fn flush_outputs(&mut self) {
        match self.stage {
            Stage::Fragment | Stage::Compute => {}
            Stage::TessControl => {
                self.allow_barrier();
                self.store_held();
                self.allow_barrier();
            }
            _ => self.store_held(),
        }
    }

    #[inline]
    fn store_held(&mut self) {
        self.store_held_except(&[]);
    }

    /// Makes the stores that were held back, but for those to variables that the caller will write.
    pub(super) fn store_held_except(&mut self, skipped: &[Option<VariableId>]) {
        if self.scratch.stage.outputs.held.is_empty() {
            return;
        }
        for position in 0..self.scratch.stage.outputs.ports.len() {
            let Outputs { ports, held, values, .. } = &self.scratch.stage.outputs;
            let port = ports[position];
            let mut components = [Value::NONE; 4];
            for (component, word) in components.iter_mut().zip(port.components.iter()) {
                *component = if held.contains(word) { values[word] } else { Value::NONE };
            }
            if components != [Value::NONE; 4] && !skipped.contains(&Some(port.variable)) {
                self.store_port(
                    port.variable,
                    port.element,
                    &components[..port.components.iter().len()],
                );
            }
        }
        self.scratch.stage.outputs.discard();
    }

    /// Stores the components that are present, in one piece if all are.
    pub(super) fn store_port(
        &mut self,
        variable: VariableId,
        element: Value,
        components: &[Value],
    ) {
        let (ty, rate) = (self.program[variable].ty(), self.program[variable].rate);
        let vertex = if rate == Rate::Vertex { self.invocation_id() } else { Value::NONE };
        let store = |ty, component, value| {
            let place = Place { variable, component };
            Inst::new(Op::StoreOutput, ty, [vertex, element, value]).with_aux(place.to_aux())
        };
        if !components.contains(&Value::NONE) {
            let whole =
                self.as_whole_vector(components).unwrap_or_else(|| self.b.vector(components));
            self.b.push(store(ty, None, whole));
            return;
        }
        for (component, &value) in (0..).zip(components).filter(|&(_, &value)| value != Value::NONE)
        {
            self.b.push(store(ty.component(), Some(component), value));
        }
    }

    /// The vector whose components these are, in order, if there is one.
    fn as_whole_vector(&self, components: &[Value]) -> Option<Value> {
        let (vector, _) = self.b.as_binary(components[0], Op::Extract)?;
        let is_part = |(position, &component): (u16, &Value)| {
            let inst = self.b.inst(component);
            (inst.op, inst.operand(0), inst.aux) == (Op::Extract, vector, position)
        };
        (self.b.ty(vector).components() == components.len() && (0..).zip(components).all(is_part))
            .then_some(vector)
    }

    /// Gives their defaults to the words that a port carries and no store can have reached.
    pub(super) fn hold_defaults(&mut self) {
        let outputs = &mut self.scratch.stage.outputs;
        // Inside a construct, a loop may yet bring a store that has not been lifted.
        let written = if self.b.depth() == 0 { outputs.stored } else { outputs.listed };
        let levels = WordSet::range(words::PATCH..words::PATCH_STORAGE);
        for word in (outputs.carried - written - outputs.held - levels).iter() {
            outputs.hold(word, self.b.constant(words::default_bits(word)));
        }
    }
}
