//! The tessellation control stage.
//!
//! The guest runs a patch in one warp, in step, so its code has no barrier between one invocation's
//! stores and another's loads. Hosts need one, outside all control flow. Lifting puts one wherever it
//! could stand, and those that part no store from a load are then taken out.

use heaviside_ir::{BuiltIn, Inst, Op, Place, Semantic, Type, Value};

use crate::ErrorKind;
use crate::lift::{Lifted, Lifter};

/// The most vertices that a patch has.
pub(super) const PATCH_VERTICES: u32 = 32;

/// Which accesses to outputs a stretch of code makes.
#[derive(Clone, Copy, Default)]
struct Accesses {
    loads: bool,
    stores: bool,
}

impl Lifter<'_> {
    pub(super) fn begin_tess_control(&mut self) -> Lifted {
        self.program.modes.output_vertices = self.header.threads_per_primitive();
        if !(1..=PATCH_VERTICES).contains(&self.program.modes.output_vertices) {
            return Err(ErrorKind::BadHeader("a patch has from 1 to 32 vertices"));
        }
        Ok(())
    }

    /// The invocation's place in its patch, or among those of a geometry stage's primitive.
    pub(super) fn invocation_id(&mut self) -> Value {
        let id = self.built_in(BuiltIn::InvocationId);
        self.b.assume_at_most(id, self.header.threads_per_primitive().saturating_sub(1));
        id
    }

    /// Puts a barrier here if one may stand here.
    pub(super) fn allow_barrier(&mut self) {
        if self.b.depth() == 0 && self.b.is_reachable() {
            let barrier = self.b.push(Inst::new(Op::Barrier, Type::Void, []));
            self.scratch.stage.optional_barriers.push(barrier);
        }
    }

    pub(super) fn remove_needless_barriers(&mut self) {
        let barriers = &self.scratch.stage.optional_barriers;
        let mut since_barrier = Accesses::default();
        for (position, &barrier) in barriers.iter().enumerate() {
            let end = barriers
                .get(position + 1)
                .map_or(self.program.main.insts.len(), |next| next.index());
            let stretch = &self.program.main.insts[barrier.index()..end];
            let next = Accesses {
                loads: stretch.iter().any(|inst| self.loads_from_another_invocation(inst)),
                stores: stretch.iter().any(|inst| inst.op == Op::StoreOutput),
            };
            if (next.loads && since_barrier.stores) || (next.stores && since_barrier.loads) {
                since_barrier = next;
            } else {
                self.program.main[barrier] = Inst::NOP;
                since_barrier.loads |= next.loads;
                since_barrier.stores |= next.stores;
            }
        }
    }

    fn loads_from_another_invocation(&self, inst: &Inst) -> bool {
        let is_own = |vertex: &Inst| {
            let semantic = || self.program[Place::from_aux(vertex.aux).variable].semantic;
            vertex.op == Op::LoadInput && semantic() == Semantic::BuiltIn(BuiltIn::InvocationId)
        };
        inst.op == Op::LoadOutput && !is_own(&self.program.main[inst.operand(0)])
    }
}
