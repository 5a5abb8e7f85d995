//! The id of each value, as integers and as floats, and the casts between the two.

use heaviside_ir::{ComponentType, Function, Inst, Op, Program, Type, Value};
use spirv::Op as Spv;

use crate::buffers::ROW_BYTES;
use crate::emitter::Emitter;
use crate::module::Module;
use crate::section::{ABSENT, Id};

/// The most bytes that are cleared at once. Past this, glibc turns from vector stores to `rep stosb`,
/// which takes a third longer on tables of our sizes (measured on AMD EPYC).
const PIECE_BYTES: usize = 2048;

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
    buffer_rows: Vec<usize>,
    /// The id of the function's first parameter; the others follow.
    pub first_parameter: Id,
}

/// For each type, the views that a new value fills: a one in the low word for integers, and in the
/// high word for floats.
const VIEWS: [u64; Type::ALL.len()] = {
    let (mut views, mut index) = ([1 << 32 | 1; _], 0);
    while Type::ALL[index].is_words() {
        views[index] = if Type::ALL[index].is_float() { 1 << 32 } else { 1 };
        index += 1;
    }
    views
};

/// Both views of a new value.
#[inline(always)]
pub(crate) fn views_of(ty: Type, id: Id) -> [Id; 2] {
    let ids = u64::from(id) * VIEWS[ty as usize];
    [ids as Id, (ids >> 32) as Id]
}

/// The first row of each buffer.
#[derive(Clone, Copy)]
pub(crate) struct Rows<'a>(&'a [usize]);

impl Rows<'_> {
    /// The row that an [`Op::Uniform`] reads, and its component there.
    #[inline(always)]
    pub fn of(self, uniform: &Inst) -> (usize, u32) {
        let offset = uniform.uniform_offset();
        let row = self.0[usize::from(uniform.buffer().0)] + (offset / ROW_BYTES) as usize;
        (row, offset % ROW_BYTES / Type::U32.bytes())
    }
}

impl Values {
    pub fn reset(&mut self, program: &Program) {
        let longest = program.helpers.iter().map(|helper| helper.insts.len()).max();
        self.ids.clear();
        self.grow(longest.unwrap_or(0).max(program.main.insts.len()));
        self.scoped.clear();
        self.buffer_rows.clear();
        for usage in &program.usage.buffers {
            let first = self.grow(usage.fixed_bytes.div_ceil(ROW_BYTES) as usize);
            self.buffer_rows.push(first);
        }
    }

    /// Makes way for another function.
    pub fn forget(&mut self, next: &Function) {
        self.close_scope(0);
        self.ids[..next.insts.len()].fill([ABSENT; 2]);
    }

    /// Adds blank entries, and gives the index of the first.
    pub fn grow(&mut self, count: usize) -> usize {
        let first = self.ids.len();
        self.ids.reserve(count);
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

    /// The ids, and where the rows lie among them.
    #[inline(always)]
    pub fn split(&mut self) -> (&mut [[Id; 2]], Rows<'_>) {
        (&mut self.ids, Rows(&self.buffer_rows))
    }

    /// Gives a value its id, which has the type `ty`.
    #[inline(always)]
    pub fn define(&mut self, value: Value, ty: Type, id: Id) {
        self.ids[value.index()] = views_of(ty, id);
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

impl Values {
    /// The id of a value in a view. This may declare a constant or write a cast.
    #[inline(always)]
    pub fn view(
        &mut self,
        module: &mut Module,
        function: &Function,
        value: Value,
        view: View,
    ) -> Id {
        match self.get(value.index(), view) {
            ABSENT => self.materialize(module, function, value, view),
            id => id,
        }
    }

    #[cold]
    fn materialize(
        &mut self,
        module: &mut Module,
        function: &Function,
        value: Value,
        view: View,
    ) -> Id {
        let inst = &function[value];
        let ty = view.apply(inst.ty);
        let id = match inst.op {
            _ if let Some(id) = word_constant(module, function, value, view) => id,
            Op::Const => module.constant(ty, [inst.word(), (inst.bits() >> 32) as u32]),
            Op::Undef => module.undefined(ty),
            Op::Vector if is_constant_vector(function, inst) => {
                let type_id = module.ty(ty);
                let component = |module: &mut _, word| self.view(module, function, word, view);
                constant_vector(module, function.list(inst), type_id, component)
            }
            Op::Parameter => {
                let position = inst.parameter();
                let id = self.first_parameter + position;
                if function.parameters[position as usize] != ty {
                    return self.cast(module, value, ty, id);
                }
                id
            }
            _ => {
                let [integer, float] = self.ids[value.index()];
                return self.cast(module, value, ty, integer | float);
            }
        };
        self.ids[value.index()][view as usize] = id;
        id
    }

    #[inline]
    fn cast(&mut self, module: &mut Module, value: Value, ty: Type, source: Id) -> Id {
        let type_id = module.ty(ty);
        let id = module.compute(Spv::Bitcast, type_id, [source]);
        self.remember(value.index(), View::of(ty), id)
    }
}

/// Declares a value in a view, if it is a word constant.
#[cold]
#[inline(never)]
pub(crate) fn word_constant(
    module: &mut Module,
    function: &Function,
    value: Value,
    view: View,
) -> Option<Id> {
    let inst = &function[value];
    (inst.op == Op::Const && inst.ty.is_words()).then(|| match view {
        View::Integer => module.uint(inst.word()),
        // The builder has numbered them.
        View::Float => module.new_float(inst.word()),
    })
}

/// Whether every component of an [`Op::Vector`] is a constant.
#[inline]
pub(crate) fn is_constant_vector(function: &Function, vector: &Inst) -> bool {
    function.list(vector).iter().all(|&word| function[word].op == Op::Const)
}

fn constant_vector(
    module: &mut Module,
    words: &[Value],
    ty: Id,
    mut component: impl FnMut(&mut Module, Value) -> Id,
) -> Id {
    let mut ids = [ABSENT; 4];
    for (id, &word) in ids.iter_mut().zip(words) {
        *id = component(module, word);
    }
    module.shared_value(Spv::ConstantComposite, ty, &ids[..words.len()])
}

impl Emitter<'_> {
    /// See [`Values::view`].
    #[inline(always)]
    pub fn view(&mut self, value: Value, view: View) -> Id {
        self.values.view(self.module, self.function, value, view)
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

    /// The words of a value as signed constants, if they are constants.
    pub fn signed_constant(&mut self, value: Value) -> Option<Id> {
        let (function, inst) = (self.function, &self.function[value]);
        let signed_word = |module: &mut Module, word: Value| {
            let ty = module.signed_type(1);
            module.word_constant(ty, function[word].word())
        };
        match inst.op {
            Op::Const => Some(signed_word(self.module, value)),
            Op::Vector if is_constant_vector(function, inst) => {
                let ty = self.module.signed_type(inst.ty.components());
                Some(constant_vector(self.module, function.list(inst), ty, signed_word))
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
