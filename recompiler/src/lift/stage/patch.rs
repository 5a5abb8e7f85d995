//! The tessellation control stage.
//!
//! The guest runs a patch in one warp, in step, so its code has no barrier between one invocation's
//! stores and another's loads. Hosts need one, outside all control flow. Lifting leaves room wherever one
//! could stand, and the finished code shows which of those sites need one.

use heaviside_ir::{BuiltIn, Inst, Op, Place, Semantic, Type, Value};

use crate::ErrorKind;
use crate::lift::{Lifted, Lifter};

/// The most vertices that a patch has.
pub(super) const PATCH_VERTICES: u32 = 32;

/// For one output, the number of sites before its latest store, and before its latest load by another invocation.
#[derive(Clone, Copy, Default)]
struct Latest {
    store: Option<usize>,
    load: Option<usize>,
}

/// More than the locations and built-ins that a stage can have.
const VARIABLES: usize = 128;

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

    /// Leaves room for a barrier, if one may stand here.
    pub(super) fn allow_barrier(&mut self) {
        if self.b.depth() == 0 && self.b.is_reachable() {
            let at = self.b.push(Inst::NOP);
            self.scratch.stage.barrier_sites.push(at);
        }
    }

    /// Parts each access from the last one that it conflicts with, at the first site after that one.
    /// An invocation that exits early has then passed it.
    pub(super) fn place_barriers(&mut self) {
        let mut latest = [Latest::default(); VARIABLES];
        let (mut passed, mut parted_before, mut sites_before_exit) = (0, 0, usize::MAX);
        for index in 0..self.program.main.insts.len() {
            let (inst, sites) = (self.program.main.insts[index], &self.scratch.stage.barrier_sites);
            passed += usize::from(sites.get(passed).is_some_and(|site| site.index() == index));
            let output = &mut latest[usize::from(Place::from_aux(inst.aux).variable.0) % VARIABLES];
            let (own, conflicting) = match inst.op {
                Op::StoreOutput => (&mut output.store, output.load),
                Op::LoadOutput if self.loads_from_another_invocation(&inst) => {
                    (&mut output.load, output.store)
                }
                Op::Return => {
                    sites_before_exit = sites_before_exit.min(passed);
                    continue;
                }
                _ => continue,
            };
            *own = Some(passed);
            let Some(site) = conflicting.filter(|&site| site >= parted_before) else { continue };
            if site < passed.min(sites_before_exit) {
                self.program.main[sites[site]] = Inst::new(Op::Barrier, Type::Void, []);
                parted_before = site + 1;
            } else {
                let address = self.program.main.address(Value(index as u32)).unwrap_or(0);
                self.program.approximate(
                    address,
                    "a patch's invocations are not kept in step inside control flow",
                );
            }
        }
    }

    fn loads_from_another_invocation(&self, inst: &Inst) -> bool {
        let is_own = |vertex: &Inst| {
            let semantic = || self.program[Place::from_aux(vertex.aux).variable].semantic;
            vertex.op == Op::LoadInput && semantic() == Semantic::BuiltIn(BuiltIn::InvocationId)
        };
        !is_own(&self.program.main[inst.operand(0)])
    }
}
