//! Operations that only compute. Those of constants are folded, for a shader that is specialised.

use heaviside_ir::{self as ir, Inst, Read, Relations};

use super::{Importer, Result, type_of};
use crate::Error;
use crate::tree::{Function, Id, Ids, Kind, Op, Relation, Sign, Tree, Ty};

/// The operation that stands for one of the IR's, with the same operands.
fn counterpart(op: ir::Op) -> Option<Op> {
    use Sign::{Either, Signed, Unsigned};
    use ir::Op::*;
    Some(match op {
        Select => Op::Select,
        Vector => Op::Construct,
        ExtractDynamic => Op::Element,
        Not => Op::Not,
        Xor => Op::Compare(Relation::NotEqual, Either),
        UDiv => Op::Quotient(Unsigned),
        URem => Op::Remainder,
        INeg | FNeg => Op::Negate,
        BitNot => Op::BitNot,
        BitAnd => Op::BitAnd,
        BitOr => Op::BitOr,
        BitXor => Op::BitXor,
        Shl => Op::ShiftLeft,
        UShr => Op::ShiftRight(Unsigned),
        SShr => Op::ShiftRight(Signed),
        FConvert => Op::Convert(Either),
        UConvert | FloatToUnsigned | UnsignedToFloat => Op::Convert(Unsigned),
        FloatToSigned | SignedToFloat => Op::Convert(Signed),
        _ => Op::Function(match op {
            UnpackHalvesAsFloats => Function::UnpackHalves,
            UMulHigh => Function::UMulHigh,
            SMulHigh => Function::SMulHigh,
            SAbs | FAbs => Function::Abs,
            UMin => Function::UMin,
            UMax => Function::UMax,
            SMin => Function::SMin,
            SMax => Function::SMax,
            UField => Function::UField,
            SField => Function::SField,
            InsertField => Function::InsertField,
            BitReverse => Function::BitReverse,
            BitCount => Function::BitCount,
            UHighestBit => Function::UHighestBit,
            SHighestBit => Function::SHighestBit,
            LowestBit => Function::LowestBit,
            FMin => Function::Min,
            FMax => Function::Max,
            RoundEven => Function::RoundEven,
            Floor => Function::Floor,
            Ceil => Function::Ceil,
            Trunc => Function::Trunc,
            Sqrt => Function::Sqrt,
            InverseSqrt => Function::InverseSqrt,
            Exp2 => Function::Exp2,
            Log2 => Function::Log2,
            Sin => Function::Sin,
            Cos => Function::Cos,
            IsNan => Function::IsNan,
            Fma => Function::Fma,
            _ => return None,
        }),
    })
}

impl Importer<'_> {
    pub(super) fn arithmetic(&mut self, inst: &Inst) -> Result<Id> {
        use ir::Op::*;
        let function = self.function;
        let mut operands = Ids::new();
        for (position, value) in function.operands(inst).enumerate() {
            let (read, actual) = (inst.op.read(position), function[value].ty);
            operands.push(match read {
                Read::Any => self.values[value.index()],
                _ => self.read(value, type_of(inst.read_type(read, actual)).kind),
            });
        }
        let tree = &mut self.shader.tree;
        let from = function
            .operands(inst)
            .next()
            .map(|it| inst.read_type(inst.op.read(0), function[it].ty));
        if let Some(folded) = from.and_then(|from| fold(tree, inst, from, &operands)) {
            return Ok(folded);
        }
        let (declared, first) = (type_of(inst.ty), tree[operands[0]].ty);
        // Words have no type in the IR, but each operation has one here.
        let ty = match inst.op {
            _ if !inst.ty.is_words() => declared,
            Select | Vector => declared,
            ExtractDynamic => first.with_lanes(1),
            FloatToSigned | FloatToUnsigned => Ty::INT,
            SignedToFloat | UnsignedToFloat | UnpackHalvesAsFloats => {
                declared.with_kind(Kind::Float)
            }
            op if op.read(0) == Read::Float => declared.with_kind(Kind::Float),
            _ => declared.with_kind(Kind::Int),
        };
        Ok(match (inst.op, &operands[..]) {
            (Extract, &[vector]) => tree.lane(vector, inst.component().into()),
            (And, &[a, b]) => tree.logic(Op::And, a, b),
            (Or, &[a, b]) => tree.logic(Op::Or, a, b),
            (FAdd, &[a, b]) if a == b => {
                let two = tree.number(ty.kind, 2);
                tree.product(&[a, two])
            }
            (IAdd | FAdd, &[a, b]) if tree.is_constant(a) => tree.sum(&[b, a]),
            (IAdd | FAdd, terms) => tree.sum(terms),
            (ISub | FSub, &[a, b]) => tree.subtract(a, b),
            (IMul | FMul, &[a, b]) => multiply(tree, a, b),
            // The division of doubles is built from these, and depends on their single rounding.
            (Fma, &[a, b, c]) if ty.kind == Kind::Float => {
                let product = multiply(tree, a, b);
                let follows =
                    tree[tree.signed(c).1].op == Op::Add || tree[tree.signed(c).1].op == Op::Mul;
                tree.sum(&if follows { [c, product] } else { [product, c] })
            }
            (FDiv, &[a, b]) => {
                let reciprocal = tree.reciprocal(b);
                tree.product(&[a, reciprocal])
            }
            (Saturate, &[value]) => {
                let [zero, one] = [0, 1].map(|it| tree.number(ty.kind, it));
                tree.apply(Function::Clamp, &[value, zero, one])
            }
            (IEq, &[a, b]) => tree.compare(Relation::Equal, Sign::Either, a, b),
            (INe, &[a, b]) => tree.compare(Relation::NotEqual, Sign::Either, a, b),
            (ULt, &[a, b]) => tree.compare(Relation::Less, Sign::Unsigned, a, b),
            (ULe, &[a, b]) => tree.compare(Relation::GreaterEqual, Sign::Unsigned, b, a),
            (SLt, &[a, b]) => tree.compare(Relation::Less, Sign::Signed, a, b),
            (SLe, &[a, b]) => tree.compare(Relation::GreaterEqual, Sign::Signed, b, a),
            (FCompare, &[a, b]) => compare_floats(tree, inst.relations(), a, b),
            (Pack64 | PackFloatsAsHalves, parts) => {
                let (function, ty) = match ty.kind {
                    Kind::Double => (Function::PackDouble, ty),
                    Kind::Long => (Function::PackLong, ty),
                    _ => (Function::PackHalves, Ty::INT),
                };
                let pair = tree.construct(parts);
                tree.intern(function.into(), ty, &[pair])
            }
            (Unpack64, whole) if first.kind == Kind::Double => {
                tree.intern(Function::UnpackDouble.into(), ty, whole)
            }
            (Unpack64, whole) => tree.intern(Function::UnpackLong.into(), ty, whole),
            (op, _) => tree.make(
                counterpart(op).ok_or(Error::Inexpressible(op.signature().name))?,
                ty,
                &operands,
            ),
        })
    }
}

/// GLSL lets a product with zero be zero, whatever the other factor is.
fn multiply(tree: &mut Tree, a: Id, b: Id) -> Id {
    [a, b].into_iter().find(|&it| tree.is_number(it, 0)).unwrap_or_else(|| tree.product(&[a, b]))
}

fn fold(tree: &mut Tree, inst: &Inst, from: ir::Type, operands: &[Id]) -> Option<Id> {
    use ir::Op::*;
    let mut bits = [0; 4];
    for (slot, &operand) in bits.iter_mut().zip(operands) {
        *slot = tree.bits(operand)?;
    }
    let [a, b, c, _] = bits.map(|it| f32::from_bits(it as u32));
    let float = match inst.op {
        _ if inst.ty.as_float() != ir::Type::F32 || from.bytes() != 4 => None,
        FAdd => Some(a + b),
        FSub => Some(a - b),
        FMul => Some(a * b),
        Fma => Some(a.mul_add(b, c)),
        FDiv => Some(a / b),
        FMin => Some(a.min(b)),
        FMax => Some(a.max(b)),
        #[allow(clippy::manual_clamp, reason = "a NaN must give zero")]
        Saturate => Some(a.max(0.0).min(1.0)),
        Floor => Some(a.floor()),
        Sqrt => Some(a.sqrt()),
        SignedToFloat => Some(bits[0] as i32 as f32),
        UnsignedToFloat => Some(bits[0] as f32),
        FloatToSigned => return Some(tree.int(a as i32)),
        FloatToUnsigned => return Some(tree.int((a as u32).cast_signed())),
        _ => None,
    };
    match float {
        Some(float) => Some(tree.float(float)),
        None if inst.ty.components() > 1 || inst.op == Select => None,
        None => Some(tree.constant(type_of(inst.ty).kind, inst.evaluate(from, bits).ok()?)),
    }
}

fn compare_floats(tree: &mut Tree, relations: Relations, a: Id, b: Id) -> Id {
    let is_inverted = relations.contains(Relations::UNORDERED);
    let ordered = if is_inverted { relations.complement() } else { relations };
    let has = |relation| ordered.contains(relation);
    let mut compare = |relation| tree.compare(relation, Sign::Either, a, b);
    let test = match (has(Relations::LESS), has(Relations::EQUAL), has(Relations::GREATER)) {
        (true, false, false) => compare(Relation::Less),
        (true, true, false) => compare(Relation::LessEqual),
        (false, true, true) => compare(Relation::GreaterEqual),
        (false, false, true) => compare(Relation::Greater),
        (false, ..) => compare(Relation::Equal),
        (true, ..) => {
            let [less, greater] = [Relation::Less, Relation::Greater].map(compare);
            tree.logic(Op::Or, less, greater)
        }
    };
    if is_inverted { tree.not(test) } else { test }
}
