//! The id of each value, as integers and as floats, and the casts between the two.

use heaviside_ir::{ComponentType, Function, Inst, Op, Program, Type, Value};
use spirv::Op as Spv;

use crate::emitter::Emitter;
use crate::section::{ABSENT, Id, PIECE_BYTES};

/// How words are read. A value that is not made of words is the same in both views.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum View {
    Integer,
    Float,
}

impl View {
    /// A view in which a value of this type needs no cast.
    #[inline]
    pub fn of(ty: Type) -> Self {
        if ty as u8 & 1 == 0 { Self::Integer } else { Self::Float }
    }

    fn apply(self, ty: Type) -> Type {
        match self {
            Self::Integer => ty.as_integer(),
            Self::Float => ty.as_float(),
        }
    }
}

/// The ids that the block being written may use.
#[derive(Debug, Default)]
pub(crate) struct Values {
    /// Both views of each value. After the values come the *rows*: vectors that were loaded whole,
    /// so that reads of their components can share the load.
    ids: Vec<[Id; 2]>,
    /// The casts and rows in `ids`, which are forgotten when their arm ends.
    scoped: Vec<(usize, View)>,
}

impl Values {
    pub fn reset(&mut self, program: &Program) {
        let longest = program.helpers.iter().map(|helper| helper.insts.len()).max();
        self.ids.clear();
        self.grow(longest.unwrap_or(0).max(program.main.insts.len()));
        self.scoped.clear();
    }

    /// Makes way for another function.
    pub fn forget(&mut self, next: &Function) {
        self.close_scope(0);
        self.ids[..next.insts.len()].fill([ABSENT; 2]);
    }

    /// Adds blank entries, and gives the index of the first.
    pub fn grow(&mut self, count: usize) -> usize {
        let first = self.ids.len();
        while self.ids.len() < first + count {
            let piece = self.ids.len() + PIECE_BYTES / size_of::<[Id; 2]>();
            self.ids.resize(piece.min(first + count), [ABSENT; 2]);
        }
        first
    }

    #[inline]
    pub fn get(&self, index: usize, view: View) -> Id {
        self.ids[index][view as usize]
    }

    /// Gives a value its id, which has the type `ty`.
    #[inline(always)]
    pub fn define(&mut self, value: Value, ty: Type, id: Id) {
        let ids = &mut self.ids[value.index()];
        if ty.is_words() {
            ids[View::of(ty) as usize] = id;
        } else {
            *ids = [id; 2];
        }
    }

    /// Remembers a cast or a row until its scope closes.
    #[inline]
    pub fn remember(&mut self, index: usize, view: View, id: Id) -> Id {
        self.ids[index][view as usize] = id;
        self.scoped.push((index, view));
        id
    }

    pub fn open_scope(&self) -> usize {
        self.scoped.len()
    }

    pub fn close_scope(&mut self, scope: usize) {
        for &(index, view) in &self.scoped[scope..] {
            self.ids[index][view as usize] = ABSENT;
        }
        self.scoped.truncate(scope);
    }
}

impl Emitter<'_> {
    /// The id of a value in a view. This may write a cast.
    #[inline(always)]
    pub fn view(&mut self, value: Value, view: View) -> Id {
        match self.values.get(value.index(), view) {
            ABSENT => self.materialize(value, view),
            id => id,
        }
    }

    /// The id of a value as the type `ty`.
    #[inline(always)]
    pub fn read(&mut self, value: Value, ty: Type) -> Id {
        self.view(value, View::of(ty))
    }

    #[inline(always)]
    pub fn integer(&mut self, value: Value) -> Id {
        self.view(value, View::Integer)
    }

    #[inline(always)]
    pub fn float(&mut self, value: Value) -> Id {
        self.view(value, View::Float)
    }

    /// As [`Self::view`], for an operand that may be absent.
    #[inline]
    pub fn optional(&mut self, value: Value, view: View) -> Id {
        value.present().map_or(ABSENT, |value| self.view(value, view))
    }

    /// Writes the instruction that gives a value.
    #[inline(always)]
    pub fn define<const N: usize>(&mut self, value: Value, ty: Type, op: Spv, operands: [u32; N]) {
        let id = self.compute(op, ty, operands);
        self.values.define(value, ty, id);
    }

    /// Writes an instruction whose result has a type of the IR.
    #[inline(always)]
    pub fn compute<const N: usize>(&mut self, op: Spv, ty: Type, operands: [u32; N]) -> Id {
        let ty = self.module.ty(ty);
        self.module.compute(op, ty, operands)
    }

    #[inline(never)]
    fn materialize(&mut self, value: Value, view: View) -> Id {
        let inst = &self.function[value];
        let ty = view.apply(inst.ty);
        let id = match inst.op {
            Op::Const => self.module.constant(ty, [inst.args[0], inst.args[1]]),
            Op::Undef => self.undefined(ty),
            Op::Vector if self.is_constant_vector(inst) => {
                let type_id = self.module.ty(ty);
                self.constant_vector(inst, type_id, |emitter, word| emitter.view(word, view))
            }
            Op::Parameter => {
                let position = inst.immediate();
                let id = self.first_parameter + position;
                if self.function.parameters[position as usize] != ty {
                    return self.cast(value, ty, id);
                }
                id
            }
            _ => {
                let [integer, float] = self.values.ids[value.index()];
                return self.cast(value, ty, integer | float);
            }
        };
        self.values.define(value, ty, id);
        id
    }

    #[inline]
    fn cast(&mut self, value: Value, ty: Type, source: Id) -> Id {
        let id = self.compute(Spv::Bitcast, ty, [source]);
        self.values.remember(value.index(), View::of(ty), id)
    }

    pub fn undefined(&mut self, ty: Type) -> Id {
        let ty = self.module.ty(ty);
        self.module.shared_value(Spv::Undef, ty, &[])
    }

    /// Whether every component of an [`Op::Vector`] is a constant.
    #[inline]
    pub fn is_constant_vector(&self, vector: &Inst) -> bool {
        self.function.list(vector).iter().all(|&word| self.function[word].op == Op::Const)
    }

    fn constant_vector(
        &mut self,
        vector: &Inst,
        ty: Id,
        mut component: impl FnMut(&mut Self, Value) -> Id,
    ) -> Id {
        let words = self.function.list(vector);
        let mut ids = [ABSENT; 4];
        for (id, &word) in ids.iter_mut().zip(words) {
            *id = component(self, word);
        }
        self.module.shared_value(Spv::ConstantComposite, ty, &ids[..words.len()])
    }

    /// The words of a value as signed constants, if they are constants.
    pub fn signed_constant(&mut self, value: Value) -> Option<Id> {
        let signed_word = |emitter: &mut Self, word: Value| {
            let ty = emitter.module.signed_type(1);
            emitter.module.word_constant(ty, emitter.function[word].args[0])
        };
        let inst = &self.function[value];
        match inst.op {
            Op::Const => Some(signed_word(self, value)),
            Op::Vector if self.is_constant_vector(inst) => {
                let ty = self.module.signed_type(inst.ty.components());
                Some(self.constant_vector(inst, ty, signed_word))
            }
            _ => None,
        }
    }

    /// The id of a value as the host declares an attribute, a texel or an offset.
    #[inline]
    pub fn read_for_host(&mut self, value: Value, component_type: ComponentType) -> Id {
        match component_type {
            ComponentType::Float => self.float(value),
            ComponentType::Uint => self.integer(value),
            ComponentType::Sint => self.signed_constant(value).unwrap_or_else(|| {
                let ty = self.module.signed_type(self.function[value].ty.components());
                let source = self.read(value, self.function[value].ty);
                self.module.compute(Spv::Bitcast, ty, [source])
            }),
        }
    }

    /// Gives a value the `count` components that the host has delivered as `id`.
    #[inline]
    pub fn define_from_host(&mut self, value: Value, host: ComponentType, count: usize, id: Id) {
        let ty = host.ir_type(count);
        match host {
            ComponentType::Sint => self.define(value, ty, Spv::Bitcast, [id]),
            _ => self.values.define(value, ty, id),
        }
    }
}
