//! `ALD`, `AST` and the instructions that compute their addresses.
//!
//! A vertex's handle is its position in the primitive, and a physical address is the plain one.

use heaviside_ir::{Builder, Inst, Op, Stage, Type, Value};
use heaviside_isa::{Register, StageBufferRegion, op};

use crate::ErrorKind;
use crate::attribute::{Address, COMPARISONS, PATCH_VERTICES, Word, WordSet, words};
use crate::lift::{Lifted, Lifter};

impl Lifter<'_> {
    #[inline]
    pub(super) fn attribute_address(
        &self,
        index: Register,
        offset: i32,
        is_patch: bool,
    ) -> Address {
        Address::new(self.b, self.register(index), offset, is_patch)
    }

    /// Calls `visit` for each of `candidates` that a run-time address can name, with the condition that it does.
    pub(super) fn for_each_named(
        &mut self,
        address: Address,
        candidates: WordSet,
        mut visit: impl FnMut(&mut Self, Word, Value),
    ) -> Lifted {
        if candidates.is_empty() {
            return Ok(());
        }
        for word in (candidates & address.reach(self.b).words()).iter() {
            let is_named = address.names(self.b, word);
            visit(self, word, is_named);
            self.scratch.stage.comparisons += 1;
        }
        COMPARISONS.check(self.scratch.stage.comparisons)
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
        let vertex =
            if load.patch { Value::NONE } else { self.vertex_index(load.vertex, from_output) };
        for position in 0..load.count {
            let address = first.after(position);
            let value = match address.fixed() {
                Some(words::NOWHERE) => Builder::ZERO,
                Some(word) if from_output => self.output_word(word, vertex),
                Some(word) => self.input_word(word, vertex),
                None => self.load_indexed(address, vertex, from_output)?,
            };
            self.set_register(load.dest.offset(position), value);
        }
        Ok(())
    }

    fn load_indexed(
        &mut self,
        address: Address,
        vertex: Value,
        from_output: bool,
    ) -> Lifted<Value> {
        let (op, handed_over) = if from_output {
            self.flush_outputs();
            (Op::ReadBackAttribute, WordSet::EMPTY)
        } else {
            (Op::LoadAttributeAt, self.scratch.stage.handover.taking)
        };
        let load = Inst::new(op, Type::F32, [vertex, address.value(self.b)]);
        let load = address.reach(self.b).limit(load);
        let mut value = self.accessing(|lifter| lifter.b.push(load));
        self.for_each_named(address, handed_over, |lifter, word, is_named| {
            let handed_over = lifter.input_word(word, vertex);
            value = lifter.b.select(is_named, handed_over, value);
        })?;
        Ok(value)
    }

    /// The vertex that a handle names, kept inside the primitive.
    fn vertex_index(&mut self, handle: Register, from_output: bool) -> Value {
        let vertices = match (self.stage, &self.companions.control) {
            (Stage::TessControl, _) if from_output => self.program.modes.output_vertices,
            (Stage::TessEval, Some(header)) => header.threads_per_primitive(),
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
                Some(word) => {
                    self.set_output_word(word, value);
                    self.hand_over(word, value);
                }
                None => self.store_indexed(address, value)?,
            }
        }
        Ok(())
    }

    fn store_indexed(&mut self, address: Address, value: Value) -> Lifted {
        self.flush_outputs();
        let (store, reach) = ([address.value(self.b), value], address.reach(self.b));
        let store = reach.limit(Inst::new(Op::StoreAttribute, Type::F32, store));
        self.accessing(|lifter| lifter.b.push(store));
        let outputs = &mut self.scratch.stage.outputs;
        outputs.stored |= outputs.listed & reach.words();
        self.for_each_named(
            address,
            self.scratch.stage.handover.giving,
            |lifter, word, is_named| {
                lifter.b.begin_if(is_named);
                lifter.hand_over(word, value);
                lifter.b.end_if();
            },
        )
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
