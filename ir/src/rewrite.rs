//! The frame of every lowering: a function is copied through the builder, and some instructions
//! are replaced on the way. Replacements may hold control flow; SSA form needs no repair.
//!
//! What was simplified once cannot get simpler while its operands stay as they were. So only the
//! readers of a replaced value go through the builder's rules again, and the rest is copied as it is.

use std::convert::Infallible;
use std::ops::Range;

use crate::{Behaviour, Builder, Function, Inst, Op, Type, Value, Var, refill};

/// A reusable copier of functions.
#[derive(Debug, Default)]
pub struct Rewriter {
    map: Vec<Image>,
    /// For each loop of the next copy, in order, a bit for each word variable that replacements
    /// set in it. Empty when they use no variables.
    pub carried: Vec<u128>,
}

/// What stands for an old value.
#[derive(Clone, Copy, Debug, Default)]
struct Image {
    value: Value,
    /// Whether it is something else than a copy.
    is_replaced: bool,
}

impl Image {
    fn copy(value: Value) -> Self {
        Self { value, is_replaced: false }
    }

    fn replacement(value: Value) -> Self {
        Self { value, is_replaced: true }
    }
}

impl Rewriter {
    /// Starts a copy of `function` with its constants, so that the rest may follow in any order.
    /// [`Builder::finish`] ends it.
    pub fn start(&mut self, builder: &mut Builder, function: &Function, optimize: bool) {
        builder.start(optimize);
        self.carried.reverse();
        refill(&mut self.map, function.insts.len(), Image::default());
        let is_constant = |inst: &Inst| matches!(inst.op, Op::Const | Op::Undef | Op::Parameter);
        let mut next = 0;
        while let Some(skipped) = function.insts[next..].iter().position(is_constant) {
            next += skipped;
            self.map[next].value = builder.add(function.insts[next]);
            next += 1;
        }
    }

    /// Copies a range of values, letting `replace` spell any instruction but a constant, a marker or
    /// a phi another way.
    ///
    /// `replace` gets the instruction with its operands already mapped (its list is in the builder's
    /// function), and gives its new value, [`Value::NONE`] for a removed effect, or `None` to keep it.
    /// It may add code before a terminator, but must keep it.
    #[inline]
    pub fn replace_in<E>(
        &mut self,
        builder: &mut Builder,
        function: &Function,
        range: Range<u32>,
        mut replace: impl FnMut(&mut Builder, Inst) -> Result<Option<Value>, E>,
    ) -> Result<(), E> {
        let passed = function.origins.partition_point(|origin| origin.first.0 <= range.start);
        let mut origins = &function.origins[passed.saturating_sub(1)..];
        let insts = &function.insts[range.start as usize..range.end as usize];
        for (value, old) in range.map(Value).zip(insts) {
            if old.op.behaviour() == Behaviour::Constant {
                continue;
            }
            let mut address = None;
            while let [origin, later @ ..] = origins
                && origin.first <= value
            {
                (address, origins) = (Some(origin.address), later);
            }
            if let Some(address) = address {
                builder.set_address(address);
            }
            self.map[value.index()] = if old.op.behaviour() == Behaviour::Structure {
                Image::copy(self.copy_structure(builder, function, old))
            } else {
                let (inst, reads_replacement) = self.mapped(builder, function, old);
                match replace(builder, inst)? {
                    Some(new) => Image::replacement(new),
                    None if reads_replacement => rebuild(builder, inst),
                    None => Image::copy(keep(builder, inst)),
                }
            };
        }
        Ok(())
    }

    /// Copies one instruction as it is.
    pub fn copy(&mut self, builder: &mut Builder, function: &Function, value: Value) {
        let only = value.0..value.0 + 1;
        let Ok(()) = self.replace_in::<Infallible>(builder, function, only, |_, _| Ok(None));
    }

    /// The new value of an old one.
    #[inline]
    pub fn get(&self, old: Value) -> Value {
        self.map[old.index()].value
    }

    /// Says what stands for an old value from now on.
    #[inline]
    pub fn set(&mut self, old: Value, new: Value) {
        self.map[old.index()] = Image::replacement(new);
    }

    fn mapped_list<'a>(
        &'a self,
        function: &'a Function,
        inst: &Inst,
    ) -> impl Iterator<Item = Value> + 'a {
        function.list(inst).iter().map(|&operand| self.get(operand))
    }

    /// An old instruction with the new values of its operands, and whether a rule may now apply to it.
    #[inline(always)]
    fn mapped(&self, builder: &mut Builder, function: &Function, old: &Inst) -> (Inst, bool) {
        if old.op.has_list() {
            let inst = builder.with_list(old.op, old.ty, self.mapped_list(function, old));
            return (inst.with_aux(old.aux).with_immediate(old.immediate()), false);
        }
        let mut reads_replacement = false;
        let mut argument = |position: usize| {
            if position >= old.op.inline_operands() {
                return old.args[position];
            }
            let image = self.map[old.operand(position).index()];
            reads_replacement |= image.is_replaced;
            image.value.0
        };
        (Inst { args: [argument(0), argument(1), argument(2)], ..*old }, reads_replacement)
    }

    #[inline(never)]
    fn copy_structure(&mut self, builder: &mut Builder, function: &Function, inst: &Inst) -> Value {
        match inst.op {
            Op::If => return builder.begin_if(self.get(inst.operand(0))),
            Op::Switch => return builder.begin_switch(self.get(inst.operand(0))),
            Op::Loop => {
                let carried = self.carried.pop().unwrap_or(0);
                let vars =
                    (0..u128::BITS - carried.leading_zeros()).filter(|var| carried >> var & 1 == 1);
                return builder.begin_loop(vars.map(|var| (Var(var), Type::U32)));
            }
            Op::Phi => {
                let marker = self.get(Value(inst.immediate()));
                return builder.phi(marker, inst.ty, self.mapped_list(function, inst));
            }
            Op::Else => builder.begin_else(),
            Op::EndIf => builder.end_if(),
            Op::Case => builder.begin_case(self.mapped_list(function, inst)),
            Op::EndSwitch => builder.end_switch(),
            _ => {
                builder.end_loop();
                for (phi, old) in function.phis(Value(inst.immediate())) {
                    builder.set_phi_operands(self.get(phi), self.mapped_list(function, old));
                }
            }
        }
        Value::NONE
    }
}

/// Adds an instruction that may have become simpler.
#[inline(never)]
fn rebuild(builder: &mut Builder, inst: Inst) -> Image {
    // Like the lifter, do not look for equal float arithmetic.
    let is_arithmetic = matches!(inst.op, Op::FAdd | Op::FSub | Op::FMul | Op::Fma);
    if is_arithmetic || inst.op.behaviour() != Behaviour::Pure {
        return Image::copy(keep(builder, inst));
    }
    let fresh = builder.next_value();
    let value = builder.add(inst);
    Image { value, is_replaced: value != fresh || builder.inst(value) != inst }
}

#[inline(always)]
fn keep(builder: &mut Builder, inst: Inst) -> Value {
    if inst.op.behaviour() != Behaviour::Terminator {
        return builder.push(inst);
    }
    match inst.op {
        Op::Break => builder.break_loop(),
        Op::Continue => builder.continue_loop(),
        // The builder has added its own.
        Op::Unreachable if !builder.is_reachable() => {}
        op => builder.terminate(op, inst.operand(0)),
    }
    Value::NONE
}
