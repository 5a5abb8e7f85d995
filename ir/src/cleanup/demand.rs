//! What each operation wants of its operands.

use crate::{Behaviour, Function, Inst, Op, Read, Type, Value};

/// What the live readers of a value want of it. Zero means that it is dead.
pub(super) type Demand = u8;
pub(super) const LIVE: Demand = 1;
pub(super) const AS_INTEGER: Demand = LIVE | 2;
pub(super) const AS_FLOAT: Demand = LIVE | 4;

/// What the backward sweep does with an operation.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub(super) enum Class {
    /// Its type and the demands on its operands are fixed, and it has no immediate and no resource.
    Plain,
    Constant,
    /// It cannot simply go when nothing reads it: a marker or an effect.
    Fixed,
    /// Its type is free, and its arguments are all operands.
    Free,
    Other,
}

/// All that the sweeps ask of an operation, packed for one look-up.
#[derive(Clone, Copy)]
#[repr(C, align(8))]
pub(super) struct Rule {
    pub(super) class: Class,
    /// What it wants of each inline operand, whatever is wanted of it.
    pub(super) wanted: [Demand; 3],
    /// For each inline operand, all ones if it passes on what is wanted of the result.
    passes: [Demand; 3],
    /// Whether the forward sweep may give it another type.
    pub(super) has_free_type: bool,
}

static RULES: [Rule; Op::ALL.len()] = {
    let (mut rules, mut index) = ([Rule::new(Op::Nop); _], 0);
    while index < Op::ALL.len() {
        rules[index] = Rule::new(Op::ALL[index]);
        index += 1;
    }
    rules
};

impl Rule {
    #[inline(always)]
    pub(super) fn of(op: Op) -> &'static Self {
        &RULES[op as usize]
    }

    const fn new(op: Op) -> Self {
        use Op::*;
        let (mut wanted, mut passes, mut position) = ([0; 3], [0; 3], 0);
        while position < op.inline_operands() {
            (wanted[position], passes[position]) = wants(op.inline_reads()[position]);
            position += 1;
        }
        let has_free_type = matches!(
            op,
            Select
                | Vector
                | Extract
                | ExtractDynamic
                | Phi
                | Load
                | Store
                | WarpShuffle
                | QuadShuffle
                | SubgroupShuffle
        );
        let has_inline_operands = op.inline_operands() > 0;
        let class = match (op.behaviour(), op) {
            (Behaviour::Constant, _) => Class::Constant,
            (_, Phi | LoadInput) => Class::Other,
            (Behaviour::Structure | Behaviour::Effect | Behaviour::Terminator, _) => Class::Fixed,
            _ if has_inline_operands && has_free_type => Class::Free,
            (Behaviour::Pure, _) if has_inline_operands && matches!(passes, [0, 0, 0]) => {
                Class::Plain
            }
            _ => Class::Other,
        };
        Self { class, wanted, passes, has_free_type }
    }

    /// What it wants of the inline operand at `position`, when `own` is wanted of it.
    #[inline(always)]
    pub(super) fn demand(&self, position: usize, own: Demand) -> Demand {
        self.wanted[position] | self.passes[position] & own
    }
}

/// What a way of reading always wants of an operand, and a mask for what it passes on.
#[inline(always)]
const fn wants(read: Read) -> (Demand, Demand) {
    match read {
        Read::Float => (AS_FLOAT, 0),
        Read::Int | Read::Signed => (AS_INTEGER, 0),
        Read::Bool => (LIVE, 0),
        Read::Same | Read::Component | Read::Any => (0, Demand::MAX),
    }
}

/// Calls `visit` with each operand of a live instruction and what the instruction wants of it.
#[inline(always)]
pub(super) fn for_each_demand(
    function: &Function,
    inst: &Inst,
    own: Demand,
    mut visit: impl FnMut(Value, Demand),
) {
    let passed_on = match inst.op.behaviour() {
        Behaviour::Effect | Behaviour::Terminator if inst.op != Op::Store => {
            if inst.ty.component() == Type::F32 { AS_FLOAT } else { AS_INTEGER }
        }
        _ => own,
    };
    if inst.op == Op::Vector {
        function.list(inst).iter().for_each(|&word| visit(word, passed_on));
    } else if inst.op.has_list() {
        for (position, &operand) in function.list(inst).iter().enumerate() {
            if operand != Value::NONE {
                let (wanted, passes) = wants(inst.op.read(position));
                visit(operand, wanted | passes & passed_on);
            }
        }
    } else {
        for position in 0..inst.op.inline_operands().min(3) {
            visit(inst.operand(position), Rule::of(inst.op).demand(position, passed_on));
        }
    }
}
