//! Statements that hold no others.

use heaviside_ir::{Inst, MemoryScope, Op, Stage, Value};

use super::Writer;
use super::expression::{Binary, Term};
use super::flow::Frame;
use crate::extensions::Extension;
use crate::forms::{Form, Precedence, Syntax};
use crate::plan::Role;
use crate::text::Word;
use crate::types::Ty;

impl Writer<'_> {
    /// Writes the statement or the marker at `position`, and gives the last position that it covered.
    #[inline(always)]
    pub(super) fn statement(&mut self, position: Value) -> Value {
        let inst = &self.function[position];
        match inst.op {
            Op::If => return self.open_if(position),
            Op::Else => return self.open_else(position),
            Op::Loop => return self.open_loop(position),
            Op::Switch => self.open_switch(position),
            Op::Case => return self.open_case(position),
            Op::EndIf | Op::EndLoop | Op::EndSwitch => self.close(position),
            Op::Break | Op::Continue | Op::Return | Op::Kill => self.jump_statement(position),
            Op::Unreachable => {}
            _ => {
                self.indent();
                if self.plan[position].role == Role::Assigned {
                    let is_set_again = self.target(position);
                    if !(is_set_again && self.update(position, position)) {
                        self.text.push(" = ");
                        self.definition(position, self.plan[position].ty);
                    }
                } else if self.plan[position].role == Role::FirstLane {
                    self.bundle(position);
                } else {
                    self.effect(inst);
                }
                self.end_line(";\n", position);
            }
        }
        position
    }

    /// Sets a phi's variable.
    pub(super) fn assignment(&mut self, phi: Value, source: Value) {
        let is_set_again = self.target(phi);
        if !(is_set_again && !self.plan[source].has_variable() && self.update(phi, source)) {
            self.assigned(source, self.plan[phi].ty);
        }
    }

    /// Writes the variable of a value that is being set. Says whether it was declared before.
    #[inline(always)]
    pub(super) fn target(&mut self, value: Value) -> bool {
        if let Some(variable) = self.plan.variable_of(value) {
            return self.name_or_declare(variable);
        }
        let (ty, is_precise) = (self.plan[value].ty, self.plan[value].is_precise);
        let name = self.plan.new_name(ty.initial());
        self.plan[value].name = name;
        self.declarator(is_precise, ty, &name);
        false
    }

    /// Writes a shared variable's name, after its type the first time. Says whether it was declared before.
    pub(super) fn name_or_declare(&mut self, index: usize) -> bool {
        let variable = self.plan.variables[index];
        self.plan.variables[index].is_declared = true;
        if variable.is_declared {
            self.text.word(&variable.name);
        } else {
            self.declarator(variable.is_precise, variable.ty, &variable.name);
        }
        variable.is_declared
    }

    #[inline(always)]
    pub(super) fn declarator(&mut self, is_precise: bool, ty: Ty, name: &Word<11>) {
        if is_precise {
            self.text.push("precise ");
        }
        self.text.word(ty.name()).byte(b' ').word(name);
    }

    /// Writes ` += x` or the like, if the operation has the target's variable as an operand.
    fn update(&mut self, target: Value, source: Value) -> bool {
        let (inst, ty) = (&self.function[source], self.plan[target].ty);
        let Syntax::Infix(operator, _) = &Form::of(inst.op).syntax else { return false };
        if ty == Ty::BOOL || self.plan[source].natural != ty {
            return false;
        }
        let binary = self.binary(inst.op, inst, operator);
        let is_target = |value| self.plan.variable_of(value) == self.plan.variable_of(target);
        let commutes = matches!(
            inst.op,
            Op::IAdd | Op::IMul | Op::FAdd | Op::FMul | Op::BitAnd | Op::BitOr | Op::BitXor
        ) && binary.left == inst.operand(0);
        let (own, other) = match binary.right {
            right if is_target(binary.left) => (binary.left, right),
            Term::Value(right) if commutes && right == inst.operand(1) && is_target(right) => {
                (right, Term::Value(binary.left))
            }
            _ => return false,
        };
        match (inst.op, self.function.constant(inst.operand(1))) {
            (Op::IAdd, Some(1)) => _ = self.text.push("++"),
            (Op::IAdd, Some(u32::MAX)) | (Op::ISub, Some(1)) => _ = self.text.push("--"),
            _ => {
                self.text.bytes(binary.operator.as_bytes().trim_ascii_end()).push("= ");
                let types =
                    self.operand_types(inst.op, &Binary { left: own, right: other, ..binary }, ty);
                self.term(other, types[1], Precedence::Conditional);
            }
        }
        true
    }

    fn effect(&mut self, inst: &Inst) {
        match inst.op {
            Op::StoreOutput => {
                let output = usize::from(inst.place().variable.0);
                let ty = Ty::of(inst.ty).with(self.symbols.variables[output].ty.scalar());
                self.place(inst);
                self.assigned(inst.operand(2), ty);
            }
            Op::Store => self.store(inst),
            Op::Perform => self.call_helper(inst),
            Op::ImageStore => self.texture_access(inst),
            Op::Atomic | Op::CompareSwap | Op::ImageAtomic | Op::ImageCompareSwap => {
                self.atomic(inst)
            }
            Op::Barrier => {
                // `barrier` alone orders only shared memory and a patch's outputs.
                if self.program.stage == Stage::Compute && self.symbols.writes_memory {
                    self.text.push("groupMemoryBarrier(); ");
                }
                self.text.push("barrier()");
            }
            Op::Fence => {
                let is_local = inst.memory_scope() == MemoryScope::Workgroup
                    && self.program.stage == Stage::Compute;
                self.text.push(if is_local { "groupMemoryBarrier()" } else { "memoryBarrier()" });
            }
            Op::SubgroupBarrier => {
                self.require(Extension::SubgroupBasic);
                self.text.push("subgroupBarrier()");
            }
            Op::Demote => {
                self.require(Extension::Demote);
                self.text.push("demote");
            }
            Op::EmitVertex if inst.stream() == 0 => _ = self.text.push("EmitVertex()"),
            Op::EmitVertex => {
                _ = self.text.push("EmitStreamVertex(").decimal(inst.stream()).byte(b')')
            }
            Op::EndPrimitive if inst.stream() == 0 => _ = self.text.push("EndPrimitive()"),
            Op::EndPrimitive => {
                _ = self.text.push("EndStreamPrimitive(").decimal(inst.stream()).byte(b')')
            }
            Op::BeginInterlock => _ = self.text.push("beginInvocationInterlockARB()"),
            Op::EndInterlock => _ = self.text.push("endInvocationInterlockARB()"),
            op => self.refuse(op.signature().name),
        }
    }

    fn jump_statement(&mut self, position: Value) {
        self.copy_edge(position);
        if !self.is_implied(&self.function[position]) {
            self.indent();
            self.jump(position);
        }
    }

    /// Whether a jump leads where control would go without it: it is the last statement between the
    /// braces of its loop or its function. That is so when only flat arms lie between, as nothing
    /// follows a branch of which one arm is written flat and the other leaves.
    fn is_implied(&self, jump: &Inst) -> bool {
        let braces = self.frames.iter().rfind(|&&frame| frame != Frame::Flat);
        match jump.op {
            Op::Continue => matches!(braces, Some(Frame::Loop { .. })),
            Op::Return => braces.is_none() && jump.operand(0) == Value::NONE,
            _ => false,
        }
    }

    /// Writes a terminator, to the end of its line.
    pub(super) fn jump(&mut self, position: Value) {
        let inst = &self.function[position];
        match inst.op {
            Op::Break => _ = self.text.push("break"),
            Op::Continue => _ = self.text.push("continue"),
            Op::Kill => _ = self.text.push("discard"),
            _ => {
                self.text.push("return");
                if let Some(result) = inst.operand(0).present() {
                    self.text.byte(b' ');
                    self.argument(result, Ty::of(self.function.result));
                }
            }
        }
        self.end_line(";\n", position);
    }
}
