//! A function: one flat stream of instructions, in which markers bracket the control flow.

use std::ops::{Index, IndexMut, Range};

use crate::{Op, Read, Type};

/// An instruction's position in its function, which also names its result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Value(pub u32);

impl Value {
    /// An absent operand. Every function starts with the [`Op::Nop`] that it names.
    pub const NONE: Self = Self(0);

    /// The position in the stream and in side tables.
    #[inline]
    pub const fn index(self) -> usize {
        self.0 as usize
    }

    /// `None` for an absent operand.
    #[inline]
    pub fn present(self) -> Option<Self> {
        (self != Self::NONE).then_some(self)
    }
}

/// One instruction. [`Op`] says what each field means for each operation, and methods such as
/// [`Inst::buffer`] and [`Inst::end_marker`] read them by that meaning.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C, align(16))]
pub struct Inst {
    /// The operation.
    pub op: Op,
    /// The type of the result, or of the value that a store writes.
    pub ty: Type,
    /// A small immediate: a resource, a component or a float mode.
    pub aux: u16,
    /// Operands, then immediates; unused ones are zero.
    pub args: [u32; 3],
}

const _: () = assert!(size_of::<Inst>() == 16);

impl Inst {
    /// A removed instruction.
    pub const NOP: Self = Self::new(Op::Nop, Type::Void, []);

    /// An instruction with up to three inline operands.
    #[inline]
    pub const fn new<const N: usize>(op: Op, ty: Type, operands: [Value; N]) -> Self {
        let mut args = [0; 3];
        let mut position = 0;
        while position < N {
            args[position] = operands[position].0;
            position += 1;
        }
        Self { op, ty, aux: 0, args }
    }

    /// The same with `aux` set.
    #[inline]
    pub const fn with_aux(self, aux: u16) -> Self {
        Self { aux, ..self }
    }

    /// The same with its first immediate set.
    #[inline]
    pub const fn with_immediate(mut self, immediate: u32) -> Self {
        self.args[self.immediate_position()] = immediate;
        self
    }

    /// The inline operand at `position`.
    #[inline]
    pub const fn operand(&self, position: usize) -> Value {
        Value(self.args[position])
    }

    /// Replaces the inline operand at `position`.
    #[inline]
    pub const fn set_operand(&mut self, position: usize, operand: Value) {
        debug_assert!(position < self.op.inline_operands());
        self.args[position] = operand.0;
    }

    /// The first immediate.
    #[inline]
    pub const fn immediate(&self) -> u32 {
        self.args[self.immediate_position()]
    }

    #[inline]
    const fn immediate_position(&self) -> usize {
        if self.op.has_list() { 2 } else { self.op.inline_operands() }
    }

    /// Where the operands lie in [`Function::lists`], for an operation that has a list.
    #[inline]
    pub const fn list(&self) -> Range<usize> {
        self.args[0] as usize..self.args[0] as usize + self.args[1] as usize
    }

    /// The type as which this instruction reads an operand whose own type is `actual`.
    #[inline]
    pub const fn read_type(&self, read: Read, actual: Type) -> Type {
        match read {
            Read::Int | Read::Signed => actual.as_integer(),
            Read::Float => actual.as_float(),
            Read::Same => self.ty,
            Read::Component => self.ty.component(),
            Read::Bool | Read::Any => actual,
        }
    }
}

/// The guest address from which a run of instructions came.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Origin {
    /// The first instruction of the run, which lasts until the next origin's.
    pub first: Value,
    /// Bytes from the start of the guest's code, after its header.
    pub address: u32,
}

/// A function in structured SSA form.
///
/// A value is visible from its definition to the end of the arm or loop body that holds it; only a
/// phi carries it further. Constants are visible everywhere after their definition. Phis directly
/// follow the marker that they belong to, with only [`Op::Nop`] between. A terminator ends the body.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Function {
    /// What a helper computes; `main` for the entry point.
    pub name: String,
    /// The types of the parameters.
    pub parameters: Vec<Type>,
    /// The type of the result.
    pub result: Type,
    /// The stream.
    pub insts: Vec<Inst>,
    /// The pool of operand lists.
    pub lists: Vec<Value>,
    /// Guest addresses, in the order of the stream.
    pub origins: Vec<Origin>,
}

impl Default for Function {
    fn default() -> Self {
        Self {
            name: "main".to_owned(),
            parameters: Vec::new(),
            result: Type::Void,
            insts: vec![Inst::NOP],
            lists: Vec::new(),
            origins: Vec::new(),
        }
    }
}

impl Function {
    /// Empties the body, keeping its allocations.
    pub fn clear(&mut self) {
        self.insts.clear();
        self.insts.push(Inst::NOP);
        self.lists.clear();
        self.origins.clear();
    }

    /// Exchanges instructions, lists and origins with another function.
    pub fn swap_body(&mut self, other: &mut Self) {
        std::mem::swap(&mut self.insts, &mut other.insts);
        std::mem::swap(&mut self.lists, &mut other.lists);
        std::mem::swap(&mut self.origins, &mut other.origins);
    }

    /// Moves the body into a nameless function, without allocating. Swap it back before any other use.
    pub fn take_body(&mut self) -> Self {
        use std::mem::take;
        Self {
            name: String::new(),
            parameters: Vec::new(),
            result: self.result,
            insts: take(&mut self.insts),
            lists: take(&mut self.lists),
            origins: take(&mut self.origins),
        }
    }

    /// Every instruction with its value, removed ones included.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (Value, &Inst)> {
        self.insts.iter().enumerate().map(|(index, inst)| (Value(index as u32), inst))
    }

    /// The operands of an instruction that has a list.
    #[inline]
    pub fn list(&self, inst: &Inst) -> &[Value] {
        &self.lists[inst.list()]
    }

    /// The operands of any instruction, absent ones included.
    #[inline]
    pub fn operands<'a>(&'a self, inst: &'a Inst) -> impl Iterator<Item = Value> + 'a {
        let list = if inst.op.has_list() { self.list(inst) } else { &[] };
        let inline = &inst.args[..inst.op.inline_operands()];
        inline.iter().map(|&arg| Value(arg)).chain(list.iter().copied())
    }

    /// An instruction whose operands are a list, which is added to the pool.
    #[inline]
    pub fn with_list(
        &mut self,
        op: Op,
        ty: Type,
        operands: impl IntoIterator<Item = Value>,
    ) -> Inst {
        let start = self.lists.len() as u32;
        self.lists.extend(operands);
        Inst { op, ty, aux: 0, args: [start, self.lists.len() as u32 - start, 0] }
    }

    /// The first instruction with this operation after a position.
    pub fn find(&self, op: Op, after: Value) -> Option<Value> {
        self.find_where(after, |found| found == op)
    }

    /// The first instruction after a position whose operation is wanted.
    #[inline]
    pub fn find_where(&self, after: Value, is_wanted: impl Fn(Op) -> bool) -> Option<Value> {
        let start = after.index() + 1;
        // Most instructions are something else, and a group is passed over with one test of the end.
        let (groups, _) = self.insts[start..].as_chunks::<8>();
        let is_without = |group: &&[Inst; 8]| !group.iter().any(|inst| is_wanted(inst.op));
        let start = start + 8 * groups.iter().take_while(is_without).count();
        let skipped = self.insts[start..].iter().position(|inst| is_wanted(inst.op))?;
        Some(Value((start + skipped) as u32))
    }

    /// Every instruction with this operation.
    pub fn find_all(&self, op: Op) -> impl Iterator<Item = Value> {
        std::iter::successors(self.find(op, Value::NONE), move |&last| self.find(op, last))
    }

    /// Whether some loop holds the operation.
    pub fn has_in_loop(&self, op: Op) -> bool {
        let mut open_loops = 0;
        self.insts.iter().any(|inst| {
            open_loops += i32::from(inst.op == Op::Loop) - i32::from(inst.op == Op::EndLoop);
            inst.op == op && open_loops > 0
        })
    }

    /// The phis of a marker.
    pub fn phis(&self, marker: Value) -> impl Iterator<Item = (Value, &Inst)> {
        (marker.0 + 1..)
            .map(Value)
            .zip(&self.insts[marker.index() + 1..])
            .take_while(|(_, inst)| matches!(inst.op, Op::Phi | Op::Nop))
            .filter(|(_, inst)| inst.op == Op::Phi)
    }

    /// The bits of a constant of at most 32 bits; a `Bool` is 0 or 1.
    #[inline]
    pub fn constant(&self, value: Value) -> Option<u32> {
        let inst = &self[value];
        (inst.op == Op::Const && !matches!(inst.ty, Type::U64 | Type::F64)).then(|| inst.word())
    }

    /// The guest address from which an instruction came.
    pub fn address(&self, value: Value) -> Option<u32> {
        let run = self.origins.partition_point(|origin| origin.first <= value).checked_sub(1)?;
        Some(self.origins[run].address)
    }

    /// The name of the block that a marker opens, such as `loop_0040`: its role and its guest address.
    pub fn block_name(&self, marker: Value) -> String {
        let role = match self[marker].op {
            Op::If => "then",
            Op::Else => "else",
            Op::Loop => "loop",
            Op::Case => "case",
            Op::EndIf | Op::EndLoop | Op::EndSwitch => "merge",
            _ => "block",
        };
        format!("{role}_{:04x}", self.address(Value(marker.0 + 1)).unwrap_or(0))
    }
}

impl Index<Value> for Function {
    type Output = Inst;

    #[inline]
    fn index(&self, value: Value) -> &Inst {
        &self.insts[value.index()]
    }
}

impl IndexMut<Value> for Function {
    #[inline]
    fn index_mut(&mut self, value: Value) -> &mut Inst {
        &mut self.insts[value.index()]
    }
}
