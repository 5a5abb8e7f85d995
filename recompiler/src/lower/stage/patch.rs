//! Keeps the invocations of a tessellation control stage in step.
//!
//! The guest runs a patch in one warp, so its code needs no barrier between one invocation's stores and
//! another's accesses, to outputs or to memory. Hosts need one between each such pair. It goes outside
//! all control flow if it can. Otherwise every invocation is brought to it, as in a compute program.

use heaviside_ir::{
    Behaviour, BuiltIn, Inst, Language, MemoryScope, Op, Program, Rate, Semantic, Space, Stage,
    Type, Value,
};

use crate::ErrorKind;
use crate::lower::{Context, splice, warp};

/// The buffers that the pass reuses.
#[derive(Debug, Default)]
pub(super) struct Scratch {
    /// For memory, and then for each word of each variable.
    latest: Vec<Latest>,
    open: Vec<Open>,
    /// The positions that a barrier goes before, and whether it orders memory too.
    barriers: Vec<(u32, bool)>,
}

/// An access, by its position and that of the first top-level instruction after it.
#[derive(Clone, Copy, Debug)]
struct Access {
    at: u32,
    top_level_after: u32,
}

#[derive(Clone, Copy, Debug, Default)]
struct Latest {
    store: Option<Access>,
    load: Option<Access>,
}

/// A construct that the sweep is in.
#[derive(Clone, Copy, Debug)]
struct Open {
    marker: u32,
    /// Where the present arm starts.
    arm: u32,
    /// Whether a barrier can stand in it.
    allows_barriers: bool,
}

/// A variable has at most this many components or elements.
const WORDS: usize = 8;
const MEMORY: usize = 0;

pub(crate) fn order_patch(
    context: &mut Context<'_>,
    program: &mut Program,
) -> Result<bool, ErrorKind> {
    if program.stage != Stage::TessControl {
        return Ok(false);
    }
    let had_barriers = program.usage.ops.contains(Op::Barrier);
    let mut scratch = std::mem::take(&mut context.stage.patch);
    let mut sweep = Sweep {
        scratch: &mut scratch,
        is_memory_ordered: had_barriers || program.usage.ops.contains(Op::Fence),
        first_exit: u32::MAX,
        can_nest: !program.main.has_in_loop(Op::Return),
        is_nested: false,
    };
    sweep.run(context, program);
    let (is_nested, has_barriers) = (sweep.is_nested, !scratch.barriers.is_empty());
    if has_barriers {
        let gaps = scratch.barriers.iter().map(|&(at, orders_memory)| (at..at, orders_memory));
        splice(context, program, program.main.insts.len() as u32, gaps, |copy, orders_memory| {
            if orders_memory {
                copy.b.push(
                    Inst::new(Op::Fence, Type::Void, []).with_memory_scope(MemoryScope::Device),
                );
            }
            copy.b.push(Inst::new(Op::Barrier, Type::Void, []));
        });
    }
    context.stage.patch = scratch;
    if is_nested {
        warp::bring_to_barriers(context, program)?;
    }
    Ok(has_barriers || had_barriers)
}

struct Sweep<'a> {
    scratch: &'a mut Scratch,
    /// Whether the program asks for an order of its accesses to memory.
    is_memory_ordered: bool,
    first_exit: u32,
    /// False if a loop holds an exit: the others could not wait for an invocation that takes it.
    can_nest: bool,
    /// Whether some barrier is inside a construct, or after an exit.
    is_nested: bool,
}

impl Sweep<'_> {
    /// Finds the barriers that are needed, and removes the guest's own.
    fn run(&mut self, context: &mut Context<'_>, program: &mut Program) {
        let Scratch { latest, open, barriers } = self.scratch;
        heaviside_ir::refill(latest, 1 + WORDS * program.variables.len(), Latest::default());
        open.clear();
        barriers.clear();
        // GLSL has no barrier inside a loop, and SPIR-V only where all invocations loop alike.
        let may_loop =
            context.profile.language == Language::Spirv && program.usage.ops.contains(Op::Loop);
        let uniformity = may_loop.then(|| warp::uniformity_of(context, program));
        for at in 0..program.main.insts.len() as u32 {
            let (inst, open) = (program.main[Value(at)], &mut self.scratch.open);
            match inst.op {
                Op::If | Op::Switch | Op::Loop => {
                    let allows = inst.op != Op::Loop
                        || uniformity.is_some_and(|it| it.is_converged(Value(at)));
                    let allows_barriers = allows && open.last().is_none_or(|it| it.allows_barriers);
                    open.push(Open { marker: at, arm: at, allows_barriers });
                }
                Op::Else | Op::Case => open.last_mut().into_iter().for_each(|it| it.arm = at),
                Op::EndIf | Op::EndSwitch => drop(open.pop()),
                Op::EndLoop => self.end_loop(program),
                Op::Return => self.first_exit = self.first_exit.min(at),
                Op::Barrier => program.main[Value(at)] = Inst::NOP,
                _ => self.access(program, at, &inst),
            }
        }
        self.scratch.barriers.sort_unstable();
    }

    /// What conflicts within an iteration also conflicts with the next one, so a loop with a barrier
    /// starts with one.
    fn end_loop(&mut self, program: &Program) {
        let Scratch { open, barriers, .. } = self.scratch;
        let Some(Open { marker, .. }) = open.pop() else { return };
        if let Some(&latest @ (_, orders_memory)) = barriers.last().filter(|it| it.0 > marker) {
            // The latest stays last.
            barriers.pop();
            barriers.extend([(after_phis(program, marker), orders_memory), latest]);
        }
    }

    fn access(&mut self, program: &mut Program, at: u32, inst: &Inst) {
        let Some((words, stores)) = shared_words(program, inst) else { return };
        // Each invocation stores only to its own vertex.
        let stores_collide =
            inst.op != Op::StoreOutput || program[inst.place().variable].rate == Rate::Patch;
        let outermost =
            self.scratch.open.first().map(|it| program.main[Value(it.marker)].end_marker().0);
        let access = Access { at, top_level_after: after_phis(program, outermost.unwrap_or(at)) };
        for word in words {
            let Latest { store, load } = self.scratch.latest[word];
            let collides = |earlier: &Access| {
                stores_collide
                    && !self.is_in_another_arm(earlier.at)
                    && !store_one_constant(program, [inst, &program.main[Value(earlier.at)]])
            };
            let earlier = if stores { [store.filter(collides), load] } else { [store, None] };
            if let Some(earlier) = earlier.into_iter().flatten().max_by_key(|it| it.at) {
                self.part(program, earlier, at, word == MEMORY);
            }
            let latest = &mut self.scratch.latest[word];
            *if stores { &mut latest.store } else { &mut latest.load } = Some(access);
        }
    }

    /// How many of the open constructs hold a position.
    fn depth_of(&self, at: u32) -> usize {
        self.scratch.open.partition_point(|open| open.marker < at)
    }

    fn is_in_another_arm(&self, at: u32) -> bool {
        self.scratch.open[..self.depth_of(at)].last().is_some_and(|common| at < common.arm)
    }

    /// Sees to a barrier between an earlier access and the one at `at`.
    fn part(&mut self, program: &mut Program, earlier: Access, at: u32, is_memory: bool) {
        if let Some((_, orders_memory)) =
            self.scratch.barriers.last_mut().filter(|it| it.0 > earlier.at)
        {
            *orders_memory |= is_memory;
            return;
        }
        // The earliest place is best, as an invocation that exits early has then passed it.
        if earlier.top_level_after <= at.min(self.first_exit) {
            return self.scratch.barriers.push((earlier.top_level_after, is_memory));
        }
        if is_memory && !self.is_memory_ordered {
            return;
        }
        let (common, inner) = self.scratch.open.split_at(self.depth_of(earlier.at));
        if self.can_nest && common.last().is_none_or(|it| it.allows_barriers) {
            self.scratch.barriers.push((inner.first().map_or(at, |it| it.marker), is_memory));
            self.is_nested = true;
        } else {
            let address = program.main.address(Value(at)).unwrap_or(0);
            program.approximate(
                address,
                "a patch's invocations are not kept in step where a loop parts them",
            );
        }
    }
}

/// The first position after an instruction and any phis of its.
fn after_phis(program: &Program, at: u32) -> u32 {
    program.main.phis(Value(at)).last().map_or(at, |(phi, _)| phi.0) + 1
}

/// The entries of [`Scratch::latest`] for what an instruction may share with another invocation, and
/// whether it stores to them.
fn shared_words(program: &Program, inst: &Inst) -> Option<(std::ops::Range<usize>, bool)> {
    let stores = inst.op.behaviour() == Behaviour::Effect;
    let is_memory = match inst.op {
        Op::LoadOutput if is_invocation_id(program, inst.operand(0)) => return None,
        Op::LoadOutput | Op::StoreOutput => {
            let place = inst.place();
            let offset = place.component.map(u32::from).or(program.main.constant(inst.operand(1)));
            let first = 1 + WORDS * usize::from(place.variable.0) + offset.unwrap_or(0) as usize;
            return Some((first..first + inst.ty.components(), stores));
        }
        Op::Load | Op::Store | Op::Atomic | Op::CompareSwap => {
            matches!(program[inst.buffer()].space, Space::Storage | Space::Device)
        }
        Op::GlobalLoad | Op::GlobalUpdate | Op::ImageLoad => true,
        op => stores && op.is_texture_access(),
    };
    is_memory.then_some((MEMORY..MEMORY + 1, stores))
}

/// Whether both are stores of the same constant, whose order cannot be seen.
fn store_one_constant(program: &Program, stores: [&Inst; 2]) -> bool {
    let [first, second] = stores.map(|store| {
        (store.op == Op::StoreOutput).then(|| program.main.constant(store.operand(2))).flatten()
    });
    first.is_some() && first == second
}

fn is_invocation_id(program: &Program, value: Value) -> bool {
    let inst = &program.main[value];
    inst.op == Op::LoadInput
        && program[inst.place().variable].semantic == Semantic::BuiltIn(BuiltIn::InvocationId)
}
