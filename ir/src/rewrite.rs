//! The frame of every lowering: a function is copied through the builder, and some instructions
//! are replaced on the way. Replacements may hold control flow; SSA form needs no repair.

use std::convert::Infallible;

use crate::{Behaviour, Builder, Function, Inst, Op, Type, Value, Var};

/// A reusable copier of functions.
#[derive(Debug, Default)]
pub struct Rewriter {
    /// The new value of each old one.
    map: Vec<Value>,
    /// For each loop of the next run, in order, a bit for each word variable that replacements
    /// set in it. Empty when they use no variables.
    pub carried: Vec<u128>,
}

impl Rewriter {
    /// Copies `function`, letting `replace` spell any instruction but a marker or a phi another way.
    ///
    /// `replace` gets the instruction with its operands already mapped (its list is in the builder's
    /// function), and gives its new value, [`Value::NONE`] for a removed effect, or `None` to keep it.
    /// It may add code before a terminator, but must keep it. `retype` gives the type of phis, selects
    /// and undefined values where a lowering changes how a type is held.
    pub fn run<E>(
        &mut self,
        builder: &mut Builder,
        function: &mut Function,
        optimize: bool,
        retype: impl Fn(Type) -> Type,
        mut replace: impl FnMut(&mut Builder, Inst) -> Result<Option<Value>, E>,
    ) -> Result<(), E> {
        self.start(builder, function, optimize);
        let mut origins = function.origins.iter().peekable();
        for (value, &old) in function.iter() {
            if old.op == Op::Nop {
                continue;
            }
            if let Some(origin) =
                std::iter::from_fn(|| origins.next_if(|origin| origin.first <= value)).last()
            {
                builder.set_address(origin.address);
            }
            self.copy_with(builder, function, value, &retype, &mut replace)?;
        }
        builder.finish(function);
        Ok(())
    }

    /// Starts a copy of `function` that the caller drives with [`Rewriter::copy`], in an order of its own.
    pub fn start(&mut self, builder: &mut Builder, function: &Function, optimize: bool) {
        builder.start(optimize);
        self.carried.reverse();
        self.map.clear();
        self.map.resize(function.insts.len(), Value::NONE);
    }

    /// Copies one instruction as it is.
    pub fn copy(&mut self, builder: &mut Builder, function: &Function, value: Value) {
        if function[value].op == Op::Nop {
            return;
        }
        if let Some(address) =
            function.address(value).filter(|&address| address != builder.address())
        {
            builder.set_address(address);
        }
        let Ok(()) =
            self.copy_with::<Infallible>(builder, function, value, |ty| ty, |_, _| Ok(None));
    }

    /// The new value of an old one.
    pub fn get(&self, old: Value) -> Value {
        self.map[old.index()]
    }

    /// Says what stands for an old value from now on.
    pub fn set(&mut self, old: Value, new: Value) {
        self.map[old.index()] = new;
    }

    #[inline]
    fn copy_with<E>(
        &mut self,
        builder: &mut Builder,
        function: &Function,
        value: Value,
        retype: impl Fn(Type) -> Type,
        mut replace: impl FnMut(&mut Builder, Inst) -> Result<Option<Value>, E>,
    ) -> Result<(), E> {
        let old = function[value];
        self.map[value.index()] = if old.op.behaviour() == Behaviour::Structure {
            self.copy_structure(builder, function, old, &retype)
        } else {
            let inst = self.mapped(builder, function, old);
            replace(builder, inst)?.unwrap_or_else(|| keep(builder, inst, &retype))
        };
        Ok(())
    }

    fn mapped_list<'a>(
        &'a self,
        function: &'a Function,
        inst: &Inst,
    ) -> impl Iterator<Item = Value> + 'a {
        function.list(inst).iter().map(|operand| self.map[operand.index()])
    }

    /// An old instruction with the new values of its operands.
    pub fn mapped(&self, builder: &mut Builder, function: &Function, mut inst: Inst) -> Inst {
        if inst.op.has_list() {
            let list = builder.with_list(inst.op, inst.ty, self.mapped_list(function, &inst));
            inst.args = [list.args[0], list.args[1], inst.args[2]];
        }
        for arg in inst.args.iter_mut().take(inst.op.inline_operands()) {
            *arg = self.map[*arg as usize].0;
        }
        inst
    }

    fn copy_structure(
        &mut self,
        builder: &mut Builder,
        function: &Function,
        inst: Inst,
        retype: impl Fn(Type) -> Type,
    ) -> Value {
        match inst.op {
            Op::If => return builder.begin_if(self.map[inst.operand(0).index()]),
            Op::Switch => return builder.begin_switch(self.map[inst.operand(0).index()]),
            Op::Loop => {
                let carried = self.carried.pop().unwrap_or(0);
                let vars =
                    (0..u128::BITS - carried.leading_zeros()).filter(|var| carried >> var & 1 == 1);
                return builder.begin_loop(vars.map(|var| (Var(var), Type::U32)));
            }
            Op::Phi => {
                let marker = self.map[inst.immediate() as usize];
                return builder.phi(marker, retype(inst.ty), self.mapped_list(function, &inst));
            }
            Op::Else => builder.begin_else(),
            Op::EndIf => builder.end_if(),
            Op::Case => builder.begin_case(self.mapped_list(function, &inst)),
            Op::EndSwitch => builder.end_switch(),
            _ => {
                builder.end_loop();
                for (phi, old) in function.phis(Value(inst.immediate())) {
                    builder
                        .set_phi_operands(self.map[phi.index()], self.mapped_list(function, old));
                }
            }
        }
        Value::NONE
    }
}

fn keep(builder: &mut Builder, mut inst: Inst, retype: impl Fn(Type) -> Type) -> Value {
    match inst.op {
        Op::Break => builder.break_loop(),
        Op::Continue => builder.continue_loop(),
        // The builder has added its own.
        Op::Unreachable if !builder.is_reachable() => {}
        Op::Return | Op::Kill | Op::Unreachable => builder.terminate(inst.op, inst.operand(0)),
        // Like the lifter, do not look for equal float arithmetic.
        Op::FAdd | Op::FSub | Op::FMul | Op::Fma => return builder.push(inst),
        op => {
            if matches!(op, Op::Select | Op::Undef) {
                inst.ty = retype(inst.ty);
            }
            return builder.add(inst);
        }
    }
    Value::NONE
}
