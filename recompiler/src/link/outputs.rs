//! Declares what a stage writes: what the next one reads, what the rasteriser and the tessellator
//! take, and what it reads back itself.

use heaviside_ir::{BuiltIn, ComponentType, Direction, Program, Semantic, Stage, Value};

use super::ports::{Components, Port};
use super::{Linked, Linker};
use crate::attribute::{Word, WordSet, listed_outputs, words};

#[derive(Debug)]
pub(super) struct Outputs {
    pub(super) ports: Vec<Port>,
    /// The words that some port carries.
    pub(super) carried: WordSet,
    /// The words that the stage may write.
    pub(super) listed: WordSet,
    /// The words that the stage copies from its inputs, with no instruction for it.
    pub(super) forwarded: WordSet,
    /// What the run of stores in hand gives to each word.
    pub(super) values: [Value; words::END],
}

impl Default for Outputs {
    fn default() -> Self {
        let [carried, listed, forwarded] = [WordSet::EMPTY; 3];
        Self { ports: Vec::new(), carried, listed, forwarded, values: [Value::NONE; _] }
    }
}

impl Outputs {
    pub(super) fn add(&mut self, port: Port) {
        port.components.iter().for_each(|word| self.carried.insert(word));
        self.ports.push(port);
    }

    /// The first port that carries a word, and the word's component there.
    pub(super) fn port_of(&self, word: Word) -> Option<(Port, usize)> {
        self.ports.iter().find_map(|port| Some((*port, port.components.position(word)?)))
    }
}

impl Linker<'_> {
    pub(super) fn declare_outputs(&mut self) -> Linked {
        self.scratch.outputs.ports.clear();
        self.scratch.outputs.carried = WordSet::EMPTY;
        if self.stage == Stage::Fragment {
            self.declare_targets();
            return Ok(());
        }
        let forwarded = self.forwarded_words();
        let listed = listed_outputs(self.stage, &self.neighbours.header) | forwarded;
        (self.scratch.outputs.listed, self.scratch.outputs.forwarded) = (listed, forwarded);
        match self.neighbours.next {
            Some(next) => self.match_inputs_of(next)?,
            None if self.neighbours.is_linked => {}
            None => self.declare_lone_outputs()?,
        }
        if self.stage == Stage::TessControl {
            for word in WordSet::LEVELS.iter() {
                let port = self.level_port(Direction::Output, word);
                self.scratch.outputs.add(port);
            }
        }
        if !self.neighbours.may_feed_rasterizer() {
            return self.keep_read_back();
        }
        self.declare_rasterizer_outputs();
        self.declare_feedback()?;
        self.keep_read_back()?;
        // These come last so that nothing reads them back: later passes may drop or change their stores.
        self.declare_distances_and_mask();
        Ok(())
    }

    /// Declares an output for each input of the next stage, alike in every respect.
    fn match_inputs_of(&mut self, next: &Program) -> Linked {
        for (_, input) in
            next.used_variables().filter(|(_, input)| input.direction == Direction::Input)
        {
            let port = match input.semantic {
                Semantic::Location { location, .. } => self.varying_port(
                    Direction::Output,
                    Some(location.into()),
                    Components::of(input),
                    input.component_type,
                )?,
                Semantic::BuiltIn(BuiltIn::Position) => {
                    self.built_in_port(Direction::Output, BuiltIn::Position, words::POSITION)
                }
                _ => continue,
            };
            let output = &mut self.program[port.variable];
            (output.interpolation, output.required) = (input.interpolation, true);
            self.scratch.outputs.add(port);
        }
        Ok(())
    }

    pub(super) fn add_built_in_output(&mut self, built_in: BuiltIn, word: Word) {
        let port = self.built_in_port(Direction::Output, built_in, word);
        self.scratch.outputs.add(port);
    }

    /// Whether the stage can pick a layer and a viewport. Where it cannot and must, a generated one follows.
    fn can_route(&self) -> bool {
        self.stage == Stage::Geometry || self.profile.features.vertex_layer_and_viewport
    }

    fn declare_rasterizer_outputs(&mut self) {
        let listed = self.scratch.outputs.listed;
        self.add_built_in_output(BuiltIn::Position, words::POSITION);
        if listed.contains(words::POINT_SIZE) {
            self.add_built_in_output(BuiltIn::PointSize, words::POINT_SIZE);
        }
        if listed.contains(words::LAYER) && self.can_route() {
            self.add_built_in_output(BuiltIn::Layer, words::LAYER);
        }
        let has_mask = listed.contains(words::VIEWPORT_MASK);
        if listed.contains(words::VIEWPORT_INDEX) && !has_mask && self.can_route() {
            self.add_built_in_output(BuiltIn::ViewportIndex, words::VIEWPORT_INDEX);
        }
    }

    fn declare_distances_and_mask(&mut self) {
        let listed = self.scratch.outputs.listed;
        if listed.contains(words::VIEWPORT_MASK) && self.can_route() {
            let mask = self.element_port(
                Direction::Output,
                BuiltIn::ViewportMask,
                0,
                words::VIEWPORT_MASK,
            );
            self.scratch.outputs.add(mask);
        }
        if listed.clip_distances() != 0 {
            for word in (listed & WordSet::DISTANCES).iter() {
                let port = self.clip_port(Direction::Output, listed.clip_distances(), word);
                self.scratch.outputs.add(port);
            }
        }
    }

    /// Gives ports to the words that the stage reads back, where nothing else has. No other stage sees
    /// them, so they are packed four to a location.
    fn keep_read_back(&mut self) -> Linked {
        let outputs = &self.scratch.outputs;
        let mut kept = (self.scratch.survey.read_back & outputs.listed) - outputs.carried;
        if kept.is_empty() {
            return Ok(());
        }
        if kept.contains_any(words::POSITION..words::GENERICS) {
            self.add_built_in_output(BuiltIn::Position, words::POSITION);
            kept = kept - self.scratch.outputs.carried;
        }
        for space in [0..words::PATCH, words::PATCH..words::END] {
            let mut rest = (kept & WordSet::range(space)).iter().peekable();
            while rest.peek().is_some() {
                let components = rest.by_ref().take(4).collect();
                let port =
                    self.varying_port(Direction::Output, None, components, ComponentType::Float)?;
                self.scratch.outputs.add(port);
            }
        }
        Ok(())
    }
}
