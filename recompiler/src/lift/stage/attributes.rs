//! `ALD`, `AST` and the instructions that compute their addresses.
//!
//! A vertex's handle is its position in the primitive, and a physical address is the plain one. An
//! address that is known only at run time is compared with each word that it can name, as drivers
//! do for an indexed varying, so that it needs no array and cannot reach outside one.

use heaviside_ir::{Buffer, BufferId, Builder, Inst, Op, Source, Space, Stage, Type, Value};
use heaviside_isa::{Register, StageBufferRegion, op};

use super::patch::PATCH_VERTICES;
use super::words::{self, Word, WordSet};
use crate::ErrorKind;
use crate::lift::{Lifted, Lifter};

/// How much of the patch an indexed load can reach in a stage that is not linked, whose header
/// does not say how much there is.
const LONE_PATCH_END: Word = words::PATCH + 64;

/// The byte address `index + offset`, in the space that starts at the word `space`.
#[derive(Clone, Copy)]
pub(super) struct Address {
    /// [`Value::NONE`] if the address is fixed.
    index: Value,
    offset: u32,
    space: Word,
}

impl Address {
    fn end(self) -> Word {
        if self.space == words::PATCH { words::END } else { words::PATCH }
    }

    /// The word that a fixed address names. Past the end of its space, that is one that reads as zero.
    #[inline]
    pub(super) fn fixed(self) -> Option<Word> {
        let word = self.space + self.offset as Word / 4;
        (self.index == Value::NONE).then_some(if word < self.end() { word } else { words::NOWHERE })
    }

    fn after(self, words: u8) -> Self {
        Self { offset: self.offset.wrapping_add(4 * u32::from(words)), ..self }
    }
}

/// What passes from the first half of a vertex stage to the second.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Handover {
    words: WordSet,
    buffer: Option<BufferId>,
    pub(super) is_second_half: bool,
}

impl Lifter<'_> {
    #[inline]
    pub(super) fn attribute_address(
        &self,
        index: Register,
        offset: i32,
        is_patch: bool,
    ) -> Address {
        let index = self.register(index);
        let (index, known) = match self.b.as_constant(index) {
            Some(known) => (Value::NONE, known),
            None => self.b.as_binary_with_constant(index, Op::IAdd).unwrap_or((index, 0)),
        };
        Address {
            index,
            offset: known.wrapping_add_signed(offset),
            space: if is_patch { words::PATCH } else { 0 },
        }
    }

    /// Calls `visit` for each of `candidates` that a run-time address can name, with the condition that it does.
    fn for_each_named(
        &mut self,
        address: Address,
        candidates: WordSet,
        mut visit: impl FnMut(&mut Self, Word, Value) -> Lifted,
    ) -> Lifted {
        let index = self.b.bit_and_imm(address.index, !3);
        let (bound, zeros) = (self.b.upper_bound(index), self.b.low_zero_bits(index));
        for word in (candidates & WordSet::range(address.space..address.end())).iter() {
            let wanted = (4 * (word - address.space) as u32).wrapping_sub(address.offset & !3);
            if wanted <= bound && wanted.trailing_zeros() >= zeros {
                let is_named = self.b.ieq_imm(index, wanted);
                visit(self, word, is_named)?;
            }
        }
        Ok(())
    }

    /// What `read` gives for the word that a run-time address names; zero if that is no candidate.
    pub(super) fn select_word(
        &mut self,
        address: Address,
        candidates: WordSet,
        mut read: impl FnMut(&mut Self, Word) -> Lifted<Value>,
    ) -> Lifted<Value> {
        let mut chosen = Builder::ZERO;
        // Arrays hold no identifiers, and reading one could ask more of the host.
        let candidates = candidates
            - WordSet::range(0..words::GENERICS)
            - WordSet::range(words::POINT_COORD..words::TEXTURE_COORDS);
        self.for_each_named(address, candidates, |lifter, word, is_named| {
            let value = read(lifter, word)?;
            chosen = lifter.b.select(is_named, value, chosen);
            Ok(())
        })?;
        Ok(chosen)
    }

    /// Checks that the stage has the attributes that `ALD` and `AST` address.
    fn check_attribute_access(&self, is_patch: bool) -> Lifted {
        match self.stage {
            Stage::Compute => Err(ErrorKind::Invalid("a compute program has no attributes")),
            Stage::TessControl | Stage::TessEval => Ok(()),
            _ if is_patch => {
                Err(ErrorKind::Invalid("only tessellation stages have patch attributes"))
            }
            _ => Ok(()),
        }
    }

    pub(in crate::lift) fn ald(&mut self, load: op::Ald) -> Lifted {
        self.check_attribute_access(load.patch)?;
        let first = self.attribute_address(load.index, load.offset, load.patch);
        let from_output = match self.stage {
            Stage::TessControl => load.from_output || load.patch,
            // The hardware leaves the point to evaluate where the stage's outputs go.
            Stage::TessEval
                if matches!(first.fixed(), Some(words::TESS_COORD..words::INSTANCE_ID)) =>
            {
                false
            }
            _ => load.from_output && !load.patch,
        };
        if from_output && self.stage == Stage::TessControl {
            self.flush_outputs();
        }
        let vertex = self.vertex_index(load.vertex, from_output);
        let read = |lifter: &mut Self, word| match from_output {
            true => lifter.output_word(word, vertex),
            false => lifter.input_word(word, vertex),
        };
        for position in 0..load.count {
            let address = first.after(position);
            let value = match address.fixed() {
                Some(words::NOWHERE) => Builder::ZERO,
                Some(word) => read(self, word)?,
                None => {
                    let candidates = self.loadable_words(from_output, load.patch);
                    self.select_word(address, candidates, read)?
                }
            };
            self.set_register(load.dest.offset(position), value);
        }
        Ok(())
    }

    fn loadable_words(&mut self, from_output: bool, is_patch: bool) -> WordSet {
        let state = &self.scratch.stage;
        if from_output {
            return state.outputs.listed & state.outputs.carried;
        }
        let listed = state.inputs.listed;
        if is_patch && self.neighbours.previous.is_none() {
            self.approximate(
                "an indexed load reaches only 256 bytes of the patch, as the stage is not linked",
            );
            return listed & WordSet::range(words::PATCH..LONE_PATCH_END);
        }
        listed
    }

    /// The vertex that a handle names, kept inside the primitive.
    fn vertex_index(&mut self, handle: Register, from_output: bool) -> Value {
        let vertices = match (self.stage, &self.neighbours.previous) {
            (Stage::TessControl, _) if from_output => self.program.modes.output_vertices,
            (Stage::TessEval, Some((Stage::TessControl, header))) => header.threads_per_primitive(),
            (Stage::TessControl | Stage::TessEval, _) => PATCH_VERTICES,
            (Stage::Geometry, _) => self.program.modes.input_topology.vertices(),
            _ => return Value::NONE,
        };
        self.b.umin_imm(self.register(handle), vertices.clamp(1, PATCH_VERTICES) - 1)
    }

    pub(in crate::lift) fn ast(&mut self, store: op::Ast) -> Lifted {
        self.check_attribute_access(store.patch)?;
        if self.stage == Stage::Fragment || (store.patch && self.stage != Stage::TessControl) {
            return Err(ErrorKind::Invalid("this stage cannot store such attributes"));
        }
        let first = self.attribute_address(store.index, store.offset, store.patch);
        for position in 0..store.count {
            let (address, value) =
                (first.after(position), self.register(store.data.offset(position)));
            match address.fixed() {
                Some(word) => self.store_word(word, value),
                None => self.store_indexed(address, value)?,
            }
        }
        Ok(())
    }

    #[inline]
    fn store_word(&mut self, word: Word, value: Value) {
        self.set_output_word(word, value);
        let handover = &self.scratch.stage.handover;
        if let Some(buffer) =
            handover.buffer.filter(|_| !handover.is_second_half && handover.words.contains(word))
        {
            let index = self.b.constant((word - words::GENERICS) as u32);
            self.b.push(Inst::new(Op::Store, Type::U32, [index, value]).with_aux(buffer.0));
        }
    }

    fn store_indexed(&mut self, address: Address, value: Value) -> Lifted {
        self.flush_outputs();
        let state = &self.scratch.stage;
        let candidates = (state.outputs.listed & state.outputs.carried) | state.handover.words;
        self.for_each_named(address, candidates, |lifter, word, is_named| {
            lifter.b.begin_if(is_named);
            lifter.store_word(word, value);
            lifter.flush_outputs();
            lifter.b.end_if();
            Ok(())
        })
    }

    /// Sets aside room for the generic attributes that the first half of a vertex stage writes.
    pub(super) fn begin_handover(&mut self) {
        let Some(header) = &self.neighbours.vertex_a else { return };
        let words =
            WordSet::from_map(header.output_map()) & WordSet::range(words::GENERICS..words::COLORS);
        let buffer = words.iter().last().map(|last| {
            let bytes = 4 * (last + 1 - words::GENERICS) as u32;
            self.program.add_buffer(Buffer::new(Space::Private, Source::Internal, bytes))
        });
        self.scratch.stage.handover = Handover { words, buffer, is_second_half: false };
    }

    /// What the first half of the vertex stage stored, if the second half reads that for this word.
    #[inline]
    pub(super) fn handed_over(&mut self, word: Word) -> Option<Value> {
        let handover = &self.scratch.stage.handover;
        let buffer =
            handover.buffer.filter(|_| handover.is_second_half && handover.words.contains(word))?;
        let index = self.b.constant((word - words::GENERICS) as u32);
        Some(self.b.push(Inst::new(Op::Load, Type::U32, [index]).with_aux(buffer.0)))
    }

    pub(in crate::lift) fn al2p(&mut self, conversion: op::Al2p) {
        let address = self.b.iadd_imm(self.register(conversion.index), conversion.offset as u32);
        self.set_register(conversion.dest, address);
        self.set_predicate(conversion.dest_predicate, Builder::TRUE);
    }

    pub(in crate::lift) fn isberd(&mut self, read: op::Isberd) -> Lifted {
        if read.region != StageBufferRegion::Map || read.from_output {
            return Err(ErrorKind::Refused(
                "the layout of the buffer between stages is the hardware's own",
            ));
        }
        self.set_register(read.dest, self.register(read.address));
        Ok(())
    }
}
