//! A method for each common operation.

use super::Builder;
use crate::{FloatMode, Inst, Op, Relations, Type, Value};

/// As [`Builder::pure`], through a function that has the rules of this one operation.
macro_rules! specialized {
    ($builder:ident, $op:ident, $ty:expr, [$($operand:ident),*]) => {{
        #[inline(never)]
        fn simplify($builder: &mut Builder, $($operand: Value),*) -> Value {
            $builder.simplify_or_number(Inst::new(Op::$op, $ty, [$($operand),*]))
        }
        let untyped = Inst::new(Op::$op, Type::Void, [$($operand),*]);
        $builder.untouched_operand(&untyped).unwrap_or_else(|| simplify($builder, $($operand),*))
    }};
}

/// Defines methods whose result has the type that `$ty` makes of their first operand's.
macro_rules! operations {
    (unary, $ty:expr; $($name:ident = $op:ident),*) => {$(
        #[doc = concat!("[`Op::", stringify!($op), "`].")]
        #[inline]
        pub fn $name(&mut self, a: Value) -> Value {
            let builder = self;
            specialized!(builder, $op, $ty(builder.ty(a)), [a])
        }
    )*};
    (binary, $ty:expr; $($name:ident = $op:ident $(/ $with_constant:ident)?),*) => {$(
        #[doc = concat!("[`Op::", stringify!($op), "`].")]
        #[inline]
        pub fn $name(&mut self, a: Value, b: Value) -> Value {
            let builder = self;
            specialized!(builder, $op, $ty(builder.ty(a)), [a, b])
        }
        $(
            #[doc = concat!("[`Builder::", stringify!($name), "`] with a word constant second.")]
            #[inline]
            pub fn $with_constant(&mut self, a: Value, b: u32) -> Value {
                let b = self.constant(b);
                self.$name(a, b)
            }
        )?
    )*};
}

impl Builder {
    operations!(unary, |_| Type::Bool; not = Not, is_nan = IsNan);
    operations!(binary, |_| Type::Bool;
        and = And, or = Or, xor = Xor,
        ieq = IEq / ieq_imm, ine = INe / ine_imm, ult = ULt / ult_imm, ule = ULe / ule_imm,
        slt = SLt / slt_imm, sle = SLe / sle_imm);
    operations!(unary, Type::as_integer;
        ineg = INeg, sabs = SAbs, bit_not = BitNot, bit_reverse = BitReverse, bit_count = BitCount,
        uhighest_bit = UHighestBit, shighest_bit = SHighestBit, lowest_bit = LowestBit);
    operations!(binary, Type::as_integer;
        iadd = IAdd / iadd_imm, isub = ISub, imul = IMul / imul_imm,
        umul_high = UMulHigh, smul_high = SMulHigh, udiv = UDiv / udiv_imm, urem = URem / urem_imm,
        umin = UMin / umin_imm, umax = UMax / umax_imm, smin = SMin / smin_imm, smax = SMax / smax_imm,
        bit_and = BitAnd / bit_and_imm, bit_or = BitOr / bit_or_imm, bit_xor = BitXor / bit_xor_imm,
        shl = Shl / shl_imm, ushr = UShr / ushr_imm, sshr = SShr / sshr_imm);
    operations!(unary, Type::as_float; fneg = FNeg, fabs = FAbs);

    /// [`Op::Select`].
    #[inline]
    pub fn select(&mut self, condition: Value, then: Value, otherwise: Value) -> Value {
        let builder = self;
        specialized!(builder, Select, builder.ty(then).as_integer(), [condition, then, otherwise])
    }

    /// The word `bits` where the condition holds, else 0.
    pub fn bits_if(&mut self, condition: Value, bits: u32) -> Value {
        let bits = self.constant(bits);
        self.select(condition, bits, Self::ZERO)
    }

    /// The condition, negated if asked.
    #[inline]
    pub fn not_if(&mut self, condition: Value, negate: bool) -> Value {
        if negate { self.not(condition) } else { condition }
    }

    /// Whether a word has any of the bits of `mask`.
    pub fn has_bits(&mut self, word: Value, mask: u32) -> Value {
        let masked = self.bit_and_imm(word, mask);
        self.ine(masked, Self::ZERO)
    }

    /// A field of a word at a fixed place, extended with its sign or with zeros.
    pub fn field(&mut self, word: Value, offset: u32, count: u32, signed: bool) -> Value {
        match (offset, signed) {
            _ if offset + count >= 32 && signed => self.sshr_imm(word, offset),
            _ if offset + count >= 32 => self.ushr_imm(word, offset),
            (0, false) => self.bit_and_imm(word, (1 << count) - 1),
            _ => {
                let operands = [word, self.constant(offset), self.constant(count)];
                self.pure(Inst::new(
                    if signed { Op::SField } else { Op::UField },
                    Type::U32,
                    operands,
                ))
            }
        }
    }

    /// [`Op::InsertField`].
    pub fn insert_field(
        &mut self,
        base: Value,
        insert: Value,
        offset: Value,
        count: Value,
    ) -> Value {
        let inst = self.with_list(Op::InsertField, Type::U32, [base, insert, offset, count]);
        self.push(inst)
    }

    /// A float operation of the first operand's width. The guest's compiler has already merged
    /// equal ones and folded constants, so it is added as it is.
    #[inline(always)]
    pub fn float_op<const N: usize>(
        &mut self,
        op: Op,
        mode: FloatMode,
        operands: [Value; N],
    ) -> Value {
        self.typed_float_op(op, self.ty(operands[0]).as_float(), mode, operands)
    }

    /// As [`Builder::float_op`], when the width is known.
    #[inline(always)]
    pub fn typed_float_op<const N: usize>(
        &mut self,
        op: Op,
        ty: Type,
        mode: FloatMode,
        operands: [Value; N],
    ) -> Value {
        self.push(Inst::new(op, ty, operands).with_float_mode(mode))
    }

    /// Whether the outcome of comparing two floats is one of `relations`.
    pub fn fcompare(&mut self, relations: Relations, a: Value, b: Value) -> Value {
        self.fcompare_in(FloatMode::empty(), relations, a, b)
    }

    /// As [`Builder::fcompare`], with a treatment of denormals.
    pub fn fcompare_in(
        &mut self,
        mode: FloatMode,
        relations: Relations,
        a: Value,
        b: Value,
    ) -> Value {
        self.pure(
            Inst::new(Op::FCompare, Type::Bool, [a, b])
                .with_relations(relations)
                .with_float_mode(mode),
        )
    }

    /// A conversion, a packing or an unpacking of one value, whose result has the type `to`.
    pub fn convert(&mut self, op: Op, to: Type, value: Value) -> Value {
        self.pure(Inst::new(op, to, [value]))
    }

    /// A vector of words; one word stands for itself.
    pub fn vector(&mut self, components: &[Value]) -> Value {
        if let [only] = components {
            return *only;
        }
        let inst =
            self.with_list(Op::Vector, Type::words(components.len()), components.iter().copied());
        self.push(inst)
    }

    /// A component of a vector; a scalar is its own component 0.
    #[inline]
    pub fn extract(&mut self, vector: Value, component: usize) -> Value {
        let source = self.inst(vector);
        match source.op {
            _ if source.ty.components() == 1 => vector,
            Op::Vector => self.function.list(&source)[component],
            _ => self.number_by_operands(
                Inst::new(Op::Extract, source.ty.component(), [vector])
                    .with_component(component as u8),
            ),
        }
    }

    /// The `U64` or `F64` with these words.
    pub fn pack64(&mut self, ty: Type, [low, high]: [Value; 2]) -> Value {
        self.pure(Inst::new(Op::Pack64, ty, [low, high]))
    }

    /// The low and the high word of a `U64` or `F64`.
    pub fn unpack64(&mut self, value: Value) -> [Value; 2] {
        let source = self.inst(value);
        match source.op {
            Op::Pack64 => [source.operand(0), source.operand(1)],
            Op::Const => [0, 32].map(|shift| self.constant((source.bits() >> shift) as u32)),
            _ => {
                let words = self.number(Inst::new(Op::Unpack64, Type::U32x2, [value]));
                [self.extract(words, 0), self.extract(words, 1)]
            }
        }
    }
}
