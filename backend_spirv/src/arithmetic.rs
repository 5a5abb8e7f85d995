//! Operations on values alone. Most are one instruction, which a table names.

use heaviside_ir::{FloatMode, Inst, Op, Read, Relations, Type, Value};
use spirv::{Decoration, GlslStd450Op as Glsl, Op as Spv};

use crate::emitter::Emitter;
use crate::error::Refusal;
use crate::module::GLSL;
use crate::section::{ABSENT, Id};
use crate::values::View;

/// The one instruction that spells an operation, with the same operands.
#[derive(Clone, Copy)]
enum Spelling {
    None,
    Core(Spv),
    Extended(Glsl),
}

const fn spelling(op: Op) -> Spelling {
    use Spelling::{Core, Extended};
    match op {
        Op::Not => Core(Spv::LogicalNot),
        Op::And => Core(Spv::LogicalAnd),
        Op::Or => Core(Spv::LogicalOr),
        Op::Xor => Core(Spv::LogicalNotEqual),
        Op::IAdd => Core(Spv::IAdd),
        Op::ISub => Core(Spv::ISub),
        Op::IMul => Core(Spv::IMul),
        Op::UDiv => Core(Spv::UDiv),
        Op::URem => Core(Spv::UMod),
        Op::INeg => Core(Spv::SNegate),
        Op::SAbs => Extended(Glsl::SAbs),
        Op::UMin => Extended(Glsl::UMin),
        Op::UMax => Extended(Glsl::UMax),
        Op::SMin => Extended(Glsl::SMin),
        Op::SMax => Extended(Glsl::SMax),
        Op::BitNot => Core(Spv::Not),
        Op::BitAnd => Core(Spv::BitwiseAnd),
        Op::BitOr => Core(Spv::BitwiseOr),
        Op::BitXor => Core(Spv::BitwiseXor),
        Op::Shl => Core(Spv::ShiftLeftLogical),
        Op::UShr => Core(Spv::ShiftRightLogical),
        Op::SShr => Core(Spv::ShiftRightArithmetic),
        Op::UField => Core(Spv::BitFieldUExtract),
        Op::SField => Core(Spv::BitFieldSExtract),
        Op::BitReverse => Core(Spv::BitReverse),
        Op::BitCount => Core(Spv::BitCount),
        Op::UHighestBit => Extended(Glsl::FindUMsb),
        Op::SHighestBit => Extended(Glsl::FindSMsb),
        Op::LowestBit => Extended(Glsl::FindILsb),
        Op::IEq => Core(Spv::IEqual),
        Op::INe => Core(Spv::INotEqual),
        Op::ULt => Core(Spv::ULessThan),
        Op::ULe => Core(Spv::ULessThanEqual),
        Op::SLt => Core(Spv::SLessThan),
        Op::SLe => Core(Spv::SLessThanEqual),
        Op::FAdd => Core(Spv::FAdd),
        Op::FSub => Core(Spv::FSub),
        Op::FMul => Core(Spv::FMul),
        Op::Fma => Extended(Glsl::Fma),
        Op::FDiv => Core(Spv::FDiv),
        Op::FNeg => Core(Spv::FNegate),
        Op::FAbs => Extended(Glsl::FAbs),
        Op::FMin => Extended(Glsl::NMin),
        Op::FMax => Extended(Glsl::NMax),
        Op::RoundEven => Extended(Glsl::RoundEven),
        Op::Floor => Extended(Glsl::Floor),
        Op::Ceil => Extended(Glsl::Ceil),
        Op::Trunc => Extended(Glsl::Trunc),
        Op::Fract => Extended(Glsl::Fract),
        Op::Sqrt => Extended(Glsl::Sqrt),
        Op::InverseSqrt => Extended(Glsl::InverseSqrt),
        Op::Exp2 => Extended(Glsl::Exp2),
        Op::Log2 => Extended(Glsl::Log2),
        Op::Sin => Extended(Glsl::Sin),
        Op::Cos => Extended(Glsl::Cos),
        Op::IsNan => Core(Spv::IsNan),
        Op::FConvert => Core(Spv::FConvert),
        Op::UConvert => Core(Spv::UConvert),
        Op::FloatToUnsigned => Core(Spv::ConvertFToU),
        Op::FloatToSigned => Core(Spv::ConvertFToS),
        Op::UnsignedToFloat => Core(Spv::ConvertUToF),
        Op::SignedToFloat => Core(Spv::ConvertSToF),
        _ => Spelling::None,
    }
}

/// The instruction's kind and its number of operands, so that one jump finds the code for both.
#[derive(Clone, Copy)]
enum Form {
    None,
    Core1,
    Core2,
    Core3,
    Extended1,
    Extended2,
    Extended3,
}

/// All that [`Emitter::simple`] needs to know of an operation.
#[derive(Clone, Copy)]
struct Recipe {
    form: Form,
    core: Spv,
    extended: u8,
    /// How every operand is read.
    view: View,
    /// The bit of `aux` that forbids contraction, if the operation could be contracted.
    precise: u8,
}

static RECIPES: [Recipe; Op::ALL.len()] = {
    let none =
        Recipe { form: Form::None, core: Spv::Nop, extended: 0, view: View::Integer, precise: 0 };
    let mut recipes = [none; _];
    let mut index = 0;
    while index < recipes.len() {
        let (op, recipe) = (Op::ALL[index], &mut recipes[index]);
        match spelling(op) {
            Spelling::None => {}
            Spelling::Core(core) => {
                recipe.form = [Form::Core1, Form::Core2, Form::Core3][op.inline_operands() - 1];
                recipe.core = core;
            }
            Spelling::Extended(extended) => {
                let forms = [Form::Extended1, Form::Extended2, Form::Extended3];
                recipe.form = forms[op.inline_operands() - 1];
                recipe.extended = extended as u8;
            }
        }
        if matches!(op.inline_reads()[0], Read::Float) {
            recipe.view = View::Float;
        }
        if matches!(op, Op::FAdd | Op::FSub | Op::FMul | Op::Fma | Op::FDiv) {
            recipe.precise = FloatMode::PRECISE.bits() as u8;
        }
        index += 1;
    }
    recipes
};

impl Emitter<'_> {
    #[inline(always)]
    pub fn simple(&mut self, value: Value, inst: &Inst) -> Result<(), Refusal> {
        let recipe = &RECIPES[inst.op as usize];
        let id = match recipe.form {
            Form::None => return Err("it must be lowered first"),
            Form::Core1 => self.core::<1>(inst, recipe),
            Form::Core2 => self.core::<2>(inst, recipe),
            Form::Core3 => self.core::<3>(inst, recipe),
            Form::Extended1 => self.extended::<1>(inst, recipe),
            Form::Extended2 => self.extended::<2>(inst, recipe),
            Form::Extended3 => self.extended::<3>(inst, recipe),
        };
        self.values.define(value, inst.ty, id);
        if inst.aux as u8 & recipe.precise != 0 {
            self.module.decorate(id, Decoration::NoContraction, []);
        }
        Ok(())
    }

    #[inline(always)]
    fn operands<const N: usize>(&mut self, inst: &Inst, view: View) -> [Id; N] {
        let mut ids = [ABSENT; N];
        for (id, &operand) in ids.iter_mut().zip(&inst.args) {
            *id = self.view(Value(operand), view);
        }
        ids
    }

    #[inline(always)]
    fn core<const N: usize>(&mut self, inst: &Inst, recipe: &Recipe) -> Id {
        let operands = self.operands::<N>(inst, recipe.view);
        self.compute(recipe.core, inst.ty, operands)
    }

    #[inline(always)]
    fn extended<const N: usize>(&mut self, inst: &Inst, recipe: &Recipe) -> Id {
        let operands = self.operands::<N>(inst, recipe.view);
        self.compute_extended(recipe.extended.into(), inst.ty, operands)
    }

    /// Writes an instruction of `GLSL.std.450`.
    #[inline(always)]
    pub fn compute_extended<const N: usize>(&mut self, op: u32, ty: Type, operands: [Id; N]) -> Id {
        let (ty, id) = (self.module.ty(ty), self.module.id());
        self.module.code.write_parts(Spv::ExtInst, [ty, id, GLSL, op], operands);
        id
    }

    #[inline]
    pub fn select(&mut self, value: Value, inst: &Inst) {
        let [mut condition, chosen, other] = self.operands(inst, View::of(inst.ty));
        let count = inst.ty.components();
        // Before SPIR-V 1.4, each component has a condition of its own.
        if count > 1 && self.profile.spirv_minor_version < 4 {
            let bool = self.module.ty(Type::Bool);
            let ty = self.module.shared_type(Spv::TypeVector, [bool, count as u32]);
            let conditions = &[condition; 4][..count];
            condition = self.module.compute_present(Spv::CompositeConstruct, ty, conditions);
        }
        self.define(value, inst.ty, Spv::Select, [condition, chosen, other]);
    }

    pub fn vector(&mut self, value: Value, inst: &Inst) {
        if self.is_constant_vector(inst) {
            return;
        }
        let id = if let Some(source) = self.reassembled(inst) {
            self.read(source, inst.ty)
        } else {
            let mut ids = [ABSENT; 4];
            for (id, &word) in ids.iter_mut().zip(self.function.list(inst)) {
                *id = self.read(word, inst.ty);
            }
            let [x, y, z, w] = ids;
            match inst.ty.components() {
                2 => self.compute(Spv::CompositeConstruct, inst.ty, [x, y]),
                3 => self.compute(Spv::CompositeConstruct, inst.ty, [x, y, z]),
                _ => self.compute(Spv::CompositeConstruct, inst.ty, [x, y, z, w]),
            }
        };
        self.values.define(value, inst.ty, id);
    }

    /// The value whose components, all and in order, make up this vector.
    fn reassembled(&self, vector: &Inst) -> Option<Value> {
        let words = self.function.list(vector);
        let source = self.function[*words.first()?].operand(0);
        let in_order = (0..).zip(words).all(|(component, &word)| {
            let word = &self.function[word];
            word.op == Op::Extract && word.aux == component && word.operand(0) == source
        });
        (in_order && self.function[source].ty.components() == words.len()).then_some(source)
    }

    #[inline]
    pub fn extract(&mut self, value: Value, inst: &Inst) {
        let vector = self.read(inst.operand(0), inst.ty);
        let (op, component) = match inst.op {
            Op::Extract => (Spv::CompositeExtract, inst.aux.into()),
            _ => (Spv::VectorExtractDynamic, self.integer(inst.operand(1))),
        };
        self.define(value, inst.ty, op, [vector, component]);
    }

    /// Joins or splits bits.
    pub fn repack(&mut self, value: Value, inst: &Inst) {
        let source = inst.operand(0);
        let (ty, id) = match inst.op {
            Op::Pack64 => {
                let words = self.operands::<2>(inst, View::Integer);
                let pair = [self.compute(Spv::CompositeConstruct, Type::U32x2, words)];
                let id = match inst.ty {
                    Type::F64 => self.compute_extended(Glsl::PackDouble2x32 as u32, inst.ty, pair),
                    _ => self.compute(Spv::Bitcast, inst.ty, pair),
                };
                (inst.ty, id)
            }
            Op::Unpack64 => {
                let (wide, ty) = ([self.integer(source)], Type::U32x2);
                let id = match self.function[source].ty {
                    Type::F64 => self.compute_extended(Glsl::UnpackDouble2x32 as u32, ty, wide),
                    _ => self.compute(Spv::Bitcast, ty, wide),
                };
                (ty, id)
            }
            Op::PackHalves => {
                let (halves, ty) = (self.operands::<2>(inst, View::Float), self.half_pair_type());
                let pair = self.module.compute(Spv::CompositeConstruct, ty, halves);
                (Type::U32, self.compute(Spv::Bitcast, Type::U32, [pair]))
            }
            Op::UnpackHalf => {
                let (word, ty) = (self.integer(source), self.half_pair_type());
                let pair = self.module.compute(Spv::Bitcast, ty, [word]);
                (Type::F16, self.compute(Spv::CompositeExtract, Type::F16, [pair, inst.aux.into()]))
            }
            Op::PackFloatsAsHalves => {
                let floats = self.operands::<2>(inst, View::Float);
                let pair = self.compute(Spv::CompositeConstruct, Type::F32x2, floats);
                (Type::U32, self.compute_extended(Glsl::PackHalf2x16 as u32, Type::U32, [pair]))
            }
            _ => {
                let (word, ty) = (self.integer(source), Type::F32x2);
                (ty, self.compute_extended(Glsl::UnpackHalf2x16 as u32, ty, [word]))
            }
        };
        self.values.define(value, ty, id);
    }

    fn half_pair_type(&mut self) -> Id {
        let half = self.module.ty(Type::F16);
        self.module.shared_type(Spv::TypeVector, [half, 2])
    }

    pub fn multiply_high(&mut self, value: Value, inst: &Inst) {
        let factors = self.operands::<2>(inst, View::Integer);
        let word = self.module.ty(inst.ty);
        let pair = self.module.shared_type(Spv::TypeStruct, [word, word]);
        let op = if inst.op == Op::UMulHigh { Spv::UMulExtended } else { Spv::SMulExtended };
        let product = self.module.compute(op, pair, factors);
        self.define(value, inst.ty, Spv::CompositeExtract, [product, 1]);
    }

    pub fn insert_field(&mut self, value: Value, inst: &Inst) {
        let list = self.function.list(inst);
        let operands: [Id; 4] = std::array::from_fn(|position| self.integer(list[position]));
        self.define(value, inst.ty, Spv::BitFieldInsert, operands);
    }

    pub fn saturate(&mut self, value: Value, inst: &Inst) {
        let one = match inst.ty {
            Type::F16 => [0x3c00, 0],
            Type::F64 => [0, (1f64.to_bits() >> 32) as u32],
            _ => [1f32.to_bits(), 0],
        };
        let source = self.float(inst.operand(0));
        let [zero, one] = [[0, 0], one].map(|bits| self.module.constant(inst.ty, bits));
        let id = self.compute_extended(Glsl::NClamp as u32, inst.ty, [source, zero, one]);
        self.values.define(value, inst.ty, id);
    }

    pub fn compare_floats(&mut self, value: Value, inst: &Inst) -> Result<(), Refusal> {
        let holds = |relation| inst.relations().contains(relation);
        let (ordered, unordered) =
            match [Relations::LESS, Relations::EQUAL, Relations::GREATER].map(holds) {
                [true, false, false] => (Spv::FOrdLessThan, Spv::FUnordLessThan),
                [false, true, false] => (Spv::FOrdEqual, Spv::FUnordEqual),
                [true, true, false] => (Spv::FOrdLessThanEqual, Spv::FUnordLessThanEqual),
                [false, false, true] => (Spv::FOrdGreaterThan, Spv::FUnordGreaterThan),
                [true, false, true] => (Spv::FOrdNotEqual, Spv::FUnordNotEqual),
                [false, true, true] => (Spv::FOrdGreaterThanEqual, Spv::FUnordGreaterThanEqual),
                _ => return Err("a test for NaN alone is spelled with IsNan"),
            };
        let op = if holds(Relations::UNORDERED) { unordered } else { ordered };
        let operands = self.operands::<2>(inst, View::Float);
        self.define(value, Type::Bool, op, operands);
        Ok(())
    }
}
