//! The operations that the table of forms cannot spell.

use heaviside_ir::{Inst, Op, Type, Value};

use super::Writer;
use crate::extensions::{Extension, has_khr_subgroups};
use crate::forms::Precedence;
use crate::types::{Scalar, Ty};

impl Writer<'_> {
    /// What stands before and after the operand of [`Op::Saturate`].
    #[inline]
    pub(super) fn saturation(&self, ty: Ty) -> [&'static str; 2] {
        match (self.profile.workarounds.avoid_clamp, ty.is(Scalar::Half)) {
            (false, false) => ["clamp(", ", 0.0, 1.0)"],
            (false, true) => ["clamp(", ", float16_t(0.0), float16_t(1.0))"],
            (true, false) => ["min(max(", ", 0.0), 1.0)"],
            (true, true) => ["min(max(", ", float16_t(0.0)), float16_t(1.0))"],
        }
    }

    #[inline(never)]
    pub(super) fn special(&mut self, inst: &Inst, ty: Ty, context: Precedence) {
        let first = inst.operand(0);
        match inst.op {
            Op::Parameter => _ = self.text.byte(b'p').decimal(inst.parameter()),
            Op::Vector => self.vector(inst, ty),
            Op::Select => self.enclosed(context > Precedence::Conditional, |writer| {
                writer.select(inst, ty);
            }),
            Op::Saturate => {
                let [opening, closing] = self.saturation(ty);
                self.text.push(opening);
                self.argument(first, ty);
                self.text.push(closing);
            }
            Op::ExtractDynamic => {
                self.whole_value(first);
                self.index(inst.operand(1), self.plan[first].ty.components().into());
            }
            Op::InsertField => {
                let operands = self.function.list(inst);
                self.call(
                    "bitfieldInsert(",
                    operands.iter().copied().zip([ty, ty, Ty::INT, Ty::INT]),
                );
            }
            Op::Call | Op::Perform => self.call_helper(inst),
            Op::Pack64 => {
                let opening = if inst.ty == Type::F64 { "packDouble2x32" } else { "packUint2x32" };
                self.text.push(opening);
                self.call("(uvec2(", [(first, Ty::UINT), (inst.operand(1), Ty::UINT)]);
                self.text.byte(b')');
            }
            Op::Unpack64 => {
                let whole = self.plan[first].ty.unsigned();
                let is_double = whole.is(Scalar::Double);
                self.call(
                    if is_double { "unpackDouble2x32(" } else { "unpackUint2x32(" },
                    [(first, whole)],
                );
            }
            Op::UnpackHalf => {
                self.call("unpackFloat2x16(", [(first, Ty::UINT)]);
                self.text.component_of(inst.component());
            }
            Op::BufferWords => self.buffer_length(inst),
            Op::InterpolateAtCentroid | Op::InterpolateAtSample | Op::InterpolateAtOffset => {
                self.interpolation(inst);
            }
            Op::CompareSwap | Op::Atomic | Op::ImageCompareSwap | Op::ImageAtomic => {
                self.atomic(inst)
            }
            op if op.is_texture_access() => self.texture_access(inst),
            _ => self.lane_operation(inst, ty),
        }
    }

    pub(super) fn call_helper(&mut self, inst: &Inst) {
        self.helper_name(inst.callee());
        let types = self.program.helpers[inst.callee()].parameters.iter();
        let arguments = self.function.list(inst).iter().copied();
        self.call("(", arguments.zip(types.map(|&ty| Ty::of(ty))));
    }

    /// Writes `opening`, the arguments and a closing parenthesis.
    pub(super) fn call(&mut self, opening: &str, arguments: impl IntoIterator<Item = (Value, Ty)>) {
        self.text.push(opening);
        for (position, (value, ty)) in arguments.into_iter().enumerate() {
            self.separator(position);
            self.argument(value, ty);
        }
        self.text.byte(b')');
    }

    fn lane_operation(&mut self, inst: &Inst, ty: Ty) {
        match inst.op {
            Op::SubgroupBallot if has_khr_subgroups(self.profile) => {
                self.require(Extension::SubgroupBallot);
                self.call("subgroupBallot(", [(inst.operand(0), Ty::BOOL)]);
            }
            Op::SubgroupBallot => {
                self.require(Extension::Int64);
                self.require(Extension::ArbBallot);
                self.call("uvec4(unpackUint2x32(ballotARB(", [(inst.operand(0), Ty::BOOL)]);
                self.text.push("), 0u, 0u)");
            }
            Op::SubgroupQuadSwap => {
                self.require(Extension::SubgroupQuad);
                self.text.push(match inst.quad_lane() {
                    1 => "subgroupQuadSwapHorizontal(",
                    2 => "subgroupQuadSwapVertical(",
                    _ => "subgroupQuadSwapDiagonal(",
                });
                self.argument(inst.operand(0), ty);
                self.text.byte(b')');
            }
            Op::SubgroupQuadBroadcast => {
                self.require(Extension::SubgroupQuad);
                self.text.push("subgroupQuadBroadcast(");
                self.argument(inst.operand(0), ty);
                self.text.push(", ").decimal(inst.quad_lane()).push("u)");
            }
            op => self.refuse(op.signature().name),
        }
    }
}
