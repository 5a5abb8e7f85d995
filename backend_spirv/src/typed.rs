//! The spellings of the `signedness_from_types` workaround.
//!
//! SPIR-V puts signedness and the treatment of NaN in the opcode, but some OpenGL drivers read a
//! module back into GLSL terms, where the operands' types decide and no comparison is unordered.

use heaviside_ir::{ComponentType, Inst, Op, Read, Relations, Type, Value};
use spirv::Op as Spv;

use crate::emitter::Emitter;
use crate::error::Refusal;
use crate::recipes::{Spelling, spelling};
use crate::section::{ABSENT, Id};

/// Whether such a driver would misread the usual spelling.
#[inline]
pub(crate) fn needs_types(op: Op) -> bool {
    static NEEDS: [bool; Op::ALL.len()] = {
        let (mut needs, mut index) = ([false; _], 0);
        while index < Op::ALL.len() {
            needs[index] = match Op::ALL[index] {
                Op::FCompare | Op::FloatToSigned => true,
                Op::SMulHigh => false,
                op => matches!(op.inline_reads()[0], Read::Signed),
            };
            index += 1;
        }
        needs
    };
    NEEDS[op as usize]
}

impl Emitter<'_> {
    pub fn write_typed(&mut self, value: Value, inst: &Inst) -> Result<(), Refusal> {
        if inst.op == Op::FCompare {
            self.compare_as_glsl(value, inst);
            return Ok(());
        }
        let mut operands = [ABSENT; 3];
        for (position, id) in operands.iter_mut().enumerate().take(inst.op.inline_operands()) {
            *id = self.signed_operand(inst.operand(position), inst.op.read(position));
        }
        let is_integer = matches!(inst.ty, Type::U32 | Type::U64);
        let ty = if is_integer { self.signed_like(inst.ty) } else { self.module.ty(inst.ty) };
        let id = match (spelling(inst.op), operands) {
            (Spelling::Core(op), _) => self.module.compute_present(op, ty, &operands),
            (Spelling::Extended(op), [a, ABSENT, _]) => {
                self.module.compute_extended(op as u32, ty, [a])
            }
            (Spelling::Extended(op), [a, b, _]) => {
                self.module.compute_extended(op as u32, ty, [a, b])
            }
            _ => return Err("it must be lowered first"),
        };
        if is_integer {
            self.define(value, inst.ty, Spv::Bitcast, [id]);
        } else {
            self.values.define(value, inst.ty, id);
        }
        Ok(())
    }

    fn signed_like(&mut self, unsigned: Type) -> Id {
        // The unsigned type asks for the width's capability.
        self.module.ty(unsigned);
        self.module.shared_type(Spv::TypeInt, [8 * unsigned.bytes(), 1])
    }

    fn signed_operand(&mut self, operand: Value, read: Read) -> Id {
        match read {
            Read::Float => self.float(operand),
            Read::Signed if self.function[operand].ty == Type::U64 => {
                let (ty, unsigned) = (self.signed_like(Type::U64), self.integer(operand));
                self.module.compute(Spv::Bitcast, ty, [unsigned])
            }
            Read::Signed => self.read_for_host(operand, ComponentType::Sint),
            _ => self.integer(operand),
        }
    }

    /// Any comparison is a union of ordered ones and of tests for NaN. Negating the opposite one
    /// would be shorter, but such a driver turns that back.
    fn compare_as_glsl(&mut self, value: Value, inst: &Inst) {
        let operands = [0, 1].map(|position| self.float(inst.operand(position)));
        let relations = inst.relations();
        let outcomes = [Relations::LESS, Relations::EQUAL, Relations::GREATER]
            .map(|outcome| relations.contains(outcome));
        let ordered: &[Spv] = match outcomes {
            [true, _, true] => &[Spv::FOrdLessThan, Spv::FOrdGreaterThan],
            [true, true, _] => &[Spv::FOrdLessThanEqual],
            [true, ..] => &[Spv::FOrdLessThan],
            [_, true, true] => &[Spv::FOrdGreaterThanEqual],
            [.., true] => &[Spv::FOrdGreaterThan],
            _ => &[Spv::FOrdEqual],
        };
        let unordered = if relations.contains(Relations::UNORDERED) { &operands[..] } else { &[] };
        let mut union = ABSENT;
        for test in 0..ordered.len() + unordered.len() {
            let holds = match ordered.get(test) {
                Some(&op) => self.compute(op, Type::Bool, operands),
                None => self.compute(Spv::IsNan, Type::Bool, [unordered[test - ordered.len()]]),
            };
            union = if union == ABSENT {
                holds
            } else {
                self.compute(Spv::LogicalOr, Type::Bool, [union, holds])
            };
        }
        self.values.define(value, Type::Bool, union);
    }
}
