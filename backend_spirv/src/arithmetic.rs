//! The operations on values alone that need more than a [recipe](crate::recipes).

use heaviside_ir::{ComponentType, Inst, Op, Relations, Type, Value};
use spirv::{GlslStd450Op as Glsl, Op as Spv};

use crate::emitter::Emitter;
use crate::error::Refusal;
use crate::section::{ABSENT, Id};
use crate::values::{View, is_constant_vector};

impl Emitter<'_> {
    #[inline(always)]
    fn operands<const N: usize>(&mut self, inst: &Inst, view: View) -> [Id; N] {
        std::array::from_fn(|position| self.view(inst.operand(position), view))
    }

    /// As [`Self::compute`], for an instruction of `GLSL.std.450`.
    #[inline(always)]
    pub fn compute_extended<const N: usize>(&mut self, op: u32, ty: Type, operands: [Id; N]) -> Id {
        let ty = self.module.ty(ty);
        self.module.compute_extended(op, ty, operands)
    }

    #[inline]
    pub fn select_vector(&mut self, value: Value, inst: &Inst) {
        let [mut condition, chosen, other] = self.operands(inst, View::of(inst.ty));
        let count = inst.ty.components();
        // Before SPIR-V 1.4, each component has a condition of its own.
        if self.profile.spirv_minor_version < 4 {
            let bool = self.module.ty(Type::Bool);
            let ty = self.module.shared_type(Spv::TypeVector, [bool, count as u32]);
            let conditions = &[condition; 4][..count];
            condition = self.module.compute_present(Spv::CompositeConstruct, ty, conditions);
        }
        self.define(value, inst.ty, Spv::Select, [condition, chosen, other]);
    }

    pub fn vector(&mut self, value: Value, inst: &Inst) {
        if is_constant_vector(self.function, inst) {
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
            word.op == Op::Extract && word.component() == component && word.operand(0) == source
        });
        (in_order && self.function[source].ty.components() == words.len()).then_some(source)
    }

    pub fn extract_dynamic(&mut self, value: Value, inst: &Inst) {
        let operands = [self.read(inst.operand(0), inst.ty), self.integer(inst.operand(1))];
        self.define(value, inst.ty, Spv::VectorExtractDynamic, operands);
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
                (
                    Type::F16,
                    self.compute(Spv::CompositeExtract, Type::F16, [pair, inst.component().into()]),
                )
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
        // NVIDIA's OpenGL driver needs the signedness in the types too.
        let (op, host) = match inst.op {
            Op::UMulHigh => (Spv::UMulExtended, ComponentType::Uint),
            _ => (Spv::SMulExtended, ComponentType::Sint),
        };
        let factors = [0, 1].map(|position| self.read_for_host(inst.operand(position), host));
        let word = self.module.host_type(host, 1);
        let pair = self.module.shared_type(Spv::TypeStruct, [word, word]);
        let product = self.module.compute(op, pair, factors);
        let high = self.module.compute(Spv::CompositeExtract, word, [product, 1]);
        self.define_from_host(value, host, 1, high);
    }

    pub fn insert_field(&mut self, value: Value, inst: &Inst) {
        let list = self.function.list(inst);
        let operands: [Id; 4] = std::array::from_fn(|position| self.integer(list[position]));
        self.define(value, inst.ty, Spv::BitFieldInsert, operands);
    }

    pub fn saturate(&mut self, value: Value, inst: &Inst) {
        let (source, [zero, one]) = (self.float(inst.operand(0)), self.module.unit_range(inst.ty));
        let id = if self.profile.workarounds.avoid_clamp {
            let floored = self.compute_extended(Glsl::NMax as u32, inst.ty, [source, zero]);
            self.compute_extended(Glsl::NMin as u32, inst.ty, [floored, one])
        } else {
            self.compute_extended(Glsl::NClamp as u32, inst.ty, [source, zero, one])
        };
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
