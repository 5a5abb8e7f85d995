//! Finds the constant buffer words from which global addresses come.
//!
//! The high word of an address is followed, because offsets hardly touch it: it is the high word
//! of a pointer plus a carry. So no driver's layout is needed to tell a pointer from an offset.

use heaviside_ir::{ConstantAddress, Inst, Op, Program, Value, refill};

use crate::memory::Access;
use crate::memory::provenance::{
    Flow, Guard, arm_under, evident_pointer, flow, guard, is_spill_space, pointer_at,
};

/// How many definitions deep an access's predicate rules out what it cannot have come from.
const GUARDED_DEPTH: u32 = 6;
/// The sweeps after which what still changes is given up, which keeps the time linear.
const SWEEPS: usize = 12;
/// Spills at fixed places share a cell when they are this many words apart.
const CELLS: usize = 128;

/// Where a word may come from: the two bits below, and one for each of [`Tracer::roots`].
/// With none it is zero, which is no address, and so hides none.
type Origins = u64;
/// On some path it is computed without a pointer.
const NUMBER: Origins = 1 << 62;
/// It may be a pointer from somewhere unknown.
const FOREIGN: Origins = 1 << 63;

/// What is known of one access's address.
#[derive(Clone, Copy, Debug)]
pub(super) struct Trace {
    /// The word that is followed: the high one, or the only one of a 32-bit address.
    word: Value,
    is_high: bool,
    /// What holds in the innermost branch around the access.
    guard: Option<Guard>,
    /// Its pointer, if that is plain without the analysis, as it mostly is.
    evident: Option<ConstantAddress>,
    /// Otherwise, the roots that may be its pointer.
    pointers: Origins,
    /// Whether no other can be.
    pub(super) is_complete: bool,
}

/// The stores to local and shared memory, by where they go.
#[derive(Debug)]
struct Spills {
    fixed: [Origins; CELLS],
    moving: Origins,
    all: Origins,
}

/// The reusable analysis.
#[derive(Debug, Default)]
pub(super) struct Tracer {
    /// One for each deferred access, in order.
    pub(super) traces: Vec<Trace>,
    /// The first pointer of each array of them that an address may come from.
    pub(super) arrays: Vec<ConstantAddress>,
    /// The constant buffer words that addresses may come from.
    roots: Vec<ConstantAddress>,
    origins: Vec<Origins>,
    is_relevant: Vec<bool>,
    /// The values that addresses come from, and the stores that may spill them.
    relevant: Vec<Value>,
    /// What holds in each open branch.
    branches: Vec<Guard>,
}

impl Tracer {
    pub(super) fn run(&mut self, program: &Program) {
        self.find_accesses(program);
        self.roots.clear();
        self.arrays.clear();
        if self.traces.iter().all(|trace| trace.is_complete) {
            return;
        }
        self.find_relevant(program);
        refill(&mut self.origins, program.main.insts.len(), 0);
        let mut spills = Spills { fixed: [0; CELLS], moving: 0, all: 0 };
        let has_settled = (0..SWEEPS).any(|_| !self.sweep(program, &mut spills));
        for position in 0..self.traces.len() {
            let trace = self.traces[position];
            if trace.is_complete {
                continue;
            }
            let origins = self.origins_under(program, trace.word, trace.guard, GUARDED_DEPTH);
            let wanted = if trace.is_high { 4 } else { 0 };
            let pointers = self.subset(origins, |root| root.offset % 8 == wanted);
            // Spills at run-time places mix the two words of a pointer.
            let partners = self.subset(origins, |root| {
                self.members(pointers).any(|pointer| pointer_at(pointer) == pointer_at(root))
            });
            let is_complete = has_settled && pointers != 0 && origins == partners;
            self.traces[position] = Trace { pointers, is_complete, ..trace };
        }
    }

    /// Where the guest keeps the pointers from which an address may come.
    pub(super) fn pointers(&self, trace: Trace) -> impl Iterator<Item = ConstantAddress> {
        trace.evident.into_iter().chain(self.members(trace.pointers).map(pointer_at))
    }

    fn members(&self, origins: Origins) -> impl Iterator<Item = ConstantAddress> {
        bits(origins).map_while(|bit| self.roots.get(bit).copied())
    }

    fn subset(&self, origins: Origins, keeps: impl Fn(ConstantAddress) -> bool) -> Origins {
        let kept = bits(origins).zip(self.members(origins)).filter(|&(_, root)| keeps(root));
        kept.fold(0, |subset, (bit, _)| subset | 1 << bit)
    }

    fn find_accesses(&mut self, program: &Program) {
        let function = &program.main;
        self.traces.clear();
        self.branches.clear();
        for inst in &function.insts {
            match inst.op {
                Op::If => self.branches.push(guard(function, inst.operand(0))),
                Op::Else => {
                    self.branches.last_mut().into_iter().for_each(|branch| branch.1 ^= true)
                }
                Op::EndIf => drop(self.branches.pop()),
                _ if Access::deferred(inst).is_some() => {
                    let address = function.list(inst);
                    let is_high = function.constant(address[1]) != Some(0);
                    let (word, guard) =
                        (address[usize::from(is_high)], self.branches.last().copied());
                    let evident = evident_pointer(program, function, address[1]);
                    self.traces.push(Trace {
                        evident,
                        word,
                        is_high,
                        guard,
                        pointers: 0,
                        is_complete: evident.is_some(),
                    });
                }
                _ => {}
            }
        }
    }

    /// Compilers interleave runs of predicated instructions, and each run's results merge with what
    /// their registers held before. Under the same predicate, that cannot be the address.
    fn origins_under(
        &self,
        program: &Program,
        value: Value,
        guard: Option<Guard>,
        depth: u32,
    ) -> Origins {
        let Some(known) = guard.filter(|_| depth > 0) else { return self.origins[value.index()] };
        let of = |value| self.origins_under(program, value, guard, depth - 1);
        match (arm_under(&program.main, value, known), flow(program, &program.main, value)) {
            (Some(arm), Flow::Choice(..) | Flow::Phi) => of(arm),
            (_, Flow::Sum(first, second)) => sum(of(first), of(second)),
            (_, Flow::Choice(first, second)) => of(first) | of(second),
            _ => self.origins[value.index()],
        }
    }

    fn find_relevant(&mut self, program: &Program) {
        let function = &program.main;
        let Self { relevant, is_relevant, traces, .. } = self;
        relevant.clear();
        refill(is_relevant, function.insts.len(), false);
        let mut mark = |relevant: &mut Vec<Value>, value: Value| {
            if !std::mem::replace(&mut is_relevant[value.index()], true) {
                relevant.push(value);
            }
        };
        traces
            .iter()
            .filter(|trace| !trace.is_complete)
            .for_each(|trace| mark(relevant, trace.word));
        let (mut next, mut has_spills) = (0, false);
        while let Some(&value) = relevant.get(next) {
            next += 1;
            match flow(program, function, value) {
                Flow::Sum(first, second) | Flow::Choice(first, second) => {
                    mark(relevant, first);
                    mark(relevant, second);
                }
                Flow::Phi => function
                    .list(&function[value])
                    .iter()
                    .for_each(|&operand| mark(relevant, operand)),
                Flow::Spill if !std::mem::replace(&mut has_spills, true) => {
                    for (store, inst) in function.iter().filter(|(_, inst)| is_spill(program, inst))
                    {
                        mark(relevant, store);
                        mark(relevant, inst.operand(1));
                    }
                }
                _ => {}
            }
        }
        relevant.sort_unstable();
    }

    /// Passes origins on from operands to results, and says whether any grew.
    fn sweep(&mut self, program: &Program, spills: &mut Spills) -> bool {
        let function = &program.main;
        let cell = |access: &Inst| {
            function.constant(access.operand(0)).map(|index| index as usize % CELLS)
        };
        let mut has_grown = false;
        for position in 0..self.relevant.len() {
            let value = self.relevant[position];
            let inst = &function[value];
            let of = |value: Value| self.origins[value.index()];
            let origins = match flow(program, function, value) {
                _ if is_spill(program, inst) => {
                    let stored = if inst.op == Op::Store { of(inst.operand(1)) } else { FOREIGN };
                    *cell(inst).map_or(&mut spills.moving, |cell| &mut spills.fixed[cell]) |=
                        stored;
                    spills.all |= stored;
                    stored
                }
                Flow::Zero => 0,
                Flow::Number => NUMBER,
                Flow::Foreign => FOREIGN,
                Flow::Word(address) => self.root(address),
                Flow::Indexed(first) => self.array(first),
                Flow::Sum(first, second) => sum(of(first), of(second)),
                Flow::Choice(first, second) => of(first) | of(second),
                Flow::Phi => {
                    function.list(inst).iter().fold(0, |origins, &operand| origins | of(operand))
                }
                Flow::Spill => {
                    cell(inst).map_or(spills.all, |cell| spills.fixed[cell] | spills.moving)
                }
            };
            has_grown |= std::mem::replace(&mut self.origins[value.index()], origins) != origins;
        }
        has_grown
    }

    fn root(&mut self, address: ConstantAddress) -> Origins {
        remember(&mut self.roots, address).map_or(FOREIGN, |bit| 1 << bit)
    }

    fn array(&mut self, first: ConstantAddress) -> Origins {
        remember(&mut self.arrays, first);
        FOREIGN
    }
}

/// Whether the instruction writes local or shared memory.
fn is_spill(program: &Program, inst: &Inst) -> bool {
    matches!(inst.op, Op::Store | Op::Atomic | Op::CompareSwap) && is_spill_space(program, inst)
}

fn sum(first: Origins, second: Origins) -> Origins {
    let has_roots = |origins: Origins| origins & (NUMBER - 1) != 0;
    // One of the two is an offset, and nothing says which.
    let is_ambiguous = has_roots(first) && has_roots(second);
    (first | second) & !NUMBER | first & second & NUMBER | if is_ambiguous { FOREIGN } else { 0 }
}

/// The position of an address in a list that has room for one for each root's bit.
fn remember(known: &mut Vec<ConstantAddress>, address: ConstantAddress) -> Option<usize> {
    known.iter().position(|&other| other == address).or_else(|| {
        (known.len() < NUMBER.ilog2() as usize).then(|| {
            known.push(address);
            known.len() - 1
        })
    })
}

fn bits(origins: Origins) -> impl Iterator<Item = usize> {
    std::iter::successors(Some(origins), |rest| Some(rest & rest.wrapping_sub(1)))
        .take_while(|&rest| rest != 0)
        .map(|rest| rest.trailing_zeros() as usize)
}
