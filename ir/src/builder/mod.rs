//! Builds a function, folding constants, simplifying and numbering values as it goes.

mod arithmetic;
mod control;
mod evaluate;
mod floats;
mod numbering;
mod range;
mod scopes;
mod simplify;
mod variables;

use self::control::Construct;
pub use self::evaluate::NoResult;
use self::numbering::Numbering;
pub use self::range::FloatRange;
pub use self::scopes::Scope;
use self::scopes::Scopes;
pub use self::variables::Var;
use self::variables::{Snapshots, Variables};
use crate::{Behaviour, Function, Inst, Op, Origin, Type, Value};

/// A reusable builder of functions.
///
/// [`Builder::pure`] and the methods named after operations may return an existing value instead of
/// adding an instruction. Nothing may be added while [`Builder::is_reachable`] is false.
#[derive(Debug, Default)]
pub struct Builder {
    /// The most instructions that its user allows a function, and checks for. It outlasts [`Builder::start`].
    pub budget: Option<usize>,
    function: Function,
    optimize: bool,
    exact_floats: bool,
    numbering: Numbering,
    scopes: Scopes,
    constructs: Vec<Construct>,
    deepest: usize,
    reachable: bool,
    /// The value of each variable at this point.
    variables: Variables,
    /// The variables on entry to each open branch, then at the end of each of its finished arms.
    arm_states: Snapshots,
    break_states: Snapshots,
    continue_states: Snapshots,
    /// The header phis of the open loops.
    carried: Vec<(Var, Value)>,
    /// The upper bounds that the caller knows of inputs, in the order of their values.
    input_bounds: Vec<(Value, u32)>,
    /// The same for floats.
    assumed_ranges: Vec<(Value, FloatRange)>,
}

impl Builder {
    /// The `Bool` false.
    pub const FALSE: Value = Value(1);
    /// The `Bool` true.
    pub const TRUE: Value = Value(2);
    /// The word 0.
    pub const ZERO: Value = Value(3);
    /// The word with every bit set.
    pub const ONES: Value = Value(4);
    /// The word 0 that a join takes for a variable which one of its paths has not set.
    pub const UNSET: Value = Value(5);

    /// Starts an empty function. Without `optimize`, only operations on constants are folded.
    pub fn start(&mut self, optimize: bool) {
        self.function.clear();
        self.optimize = optimize;
        if self.scopes.are_running_out() {
            (self.scopes, self.numbering) = Default::default();
        }
        self.scopes.start();
        self.numbering.clear();
        self.constructs.clear();
        self.deepest = 0;
        self.reachable = true;
        self.variables.assign(&[]);
        self.arm_states.truncate(0);
        self.break_states.truncate(0);
        self.continue_states.truncate(0);
        self.carried.clear();
        self.input_bounds.clear();
        self.assumed_ranges.clear();
        self.function.insts.extend([
            Inst::constant(Type::Bool, 0),
            Inst::constant(Type::Bool, 1),
            Inst::constant(Type::U32, 0),
            Inst::constant(Type::U32, u32::MAX.into()),
            Inst::constant(Type::U32, 0),
        ]);
    }

    /// As [`Builder::start`], in the buffers of the function that will get the body. That is left
    /// empty meanwhile, and keeps the capacity that it needed last time.
    pub fn start_for(&mut self, function: &mut Function, optimize: bool) {
        self.function.swap_body(function);
        function.clear();
        self.start(optimize);
    }

    /// Forbids or allows, from now on, the rules that may change a denormal, the bits of a NaN or
    /// the sign of a zero.
    pub fn set_exact_floats(&mut self, exact: bool) {
        self.exact_floats = exact;
    }

    /// Makes room for about so many more instructions. Buffers that start in proportion to the input
    /// stay so as they double, and are copied less often.
    pub fn reserve(&mut self, instructions: usize) {
        self.function.insts.reserve(instructions);
        self.function.origins.reserve(instructions);
        self.numbering.reserve(self.function.insts.len() + instructions);
    }

    /// Gives the finished body to `function`, and takes its old buffers for reuse.
    pub fn finish(&mut self, function: &mut Function) {
        debug_assert!(self.constructs.is_empty(), "a construct is still open");
        if self.reachable {
            self.terminate(Op::Return, Value::NONE);
        }
        self.function.swap_body(function);
    }

    /// What has been built so far.
    #[inline]
    pub fn function(&self) -> &Function {
        &self.function
    }

    /// Whether simplifications and idioms are wanted.
    #[inline]
    pub fn optimizes(&self) -> bool {
        self.optimize
    }

    /// The instruction that defines a value.
    #[inline]
    pub fn inst(&self, value: Value) -> Inst {
        self.function[value]
    }

    /// The type of a value.
    #[inline]
    pub fn ty(&self, value: Value) -> Type {
        self.function[value].ty
    }

    /// The bits of a value, if it is a constant of at most 32 bits.
    #[inline]
    pub fn as_constant(&self, value: Value) -> Option<u32> {
        self.function.constant(value)
    }

    /// The first two operands of a value, if `op` defines it.
    #[inline]
    pub fn as_binary(&self, value: Value, op: Op) -> Option<(Value, Value)> {
        let inst = &self.function[value];
        (inst.op == op).then(|| (inst.operand(0), inst.operand(1)))
    }

    /// The first operand and the constant second one, if `op` defines the value so.
    #[inline]
    pub fn as_binary_with_constant(&self, value: Value, op: Op) -> Option<(Value, u32)> {
        let (first, second) = self.as_binary(value, op)?;
        Some((first, self.as_constant(second)?))
    }

    /// The value that the next instruction will get.
    #[inline]
    pub fn next_value(&self) -> Value {
        Value(self.function.insts.len() as u32)
    }

    /// The scope that the next instruction will be in.
    #[inline]
    pub fn scope(&self) -> Scope {
        self.scopes.current()
    }

    /// Whether the values made in a scope can be used here.
    #[inline]
    pub fn is_inside(&self, scope: Scope) -> bool {
        self.scopes.is_open(scope)
    }

    /// Says which guest address the following instructions come from.
    #[inline]
    pub fn set_address(&mut self, address: u32) {
        let first = self.next_value();
        self.function.origins.push(Origin { first, address });
    }

    /// The address last set.
    pub fn address(&self) -> u32 {
        self.function.origins.last().map_or(0, |origin| origin.address)
    }

    /// Adds an instruction as it is.
    #[inline(always)]
    pub fn push(&mut self, inst: Inst) -> Value {
        debug_assert!(
            self.reachable
                || inst.op.behaviour() == Behaviour::Constant
                || inst.op.behaviour() == Behaviour::Structure
        );
        let value = self.next_value();
        self.function.insts.push(inst);
        value
    }

    /// An instruction whose operands are a list, ready for [`Builder::push`].
    #[inline]
    pub fn with_list(
        &mut self,
        op: Op,
        ty: Type,
        operands: impl IntoIterator<Item = Value>,
    ) -> Inst {
        self.function.with_list(op, ty, operands)
    }

    /// Adds any instruction but a marker or a terminator, simplifying it if it is pure.
    pub fn add(&mut self, inst: Inst) -> Value {
        match inst.op {
            Op::Const => self.constant_of(inst.ty, inst.bits()),
            Op::Uniform => self.uniform(inst.buffer(), inst.uniform_offset()),
            op => match op.behaviour() {
                Behaviour::Constant => self.number_everywhere(inst),
                Behaviour::Pure if !op.has_list() => self.pure(inst),
                _ => self.push(inst),
            },
        }
    }

    /// The value of a pure instruction with inline operands: folded, simplified or reused if possible.
    #[inline(always)]
    pub fn pure(&mut self, inst: Inst) -> Value {
        self.untouched_operand(&inst).unwrap_or_else(|| self.simplify_any(inst))
    }

    #[inline(never)]
    fn simplify_any(&mut self, inst: Inst) -> Value {
        self.simplify_or_number(inst)
    }

    /// Inlined where the operation is known, this keeps only that operation's rules.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn simplify_or_number(&mut self, mut inst: Inst) -> Value {
        match self.simplify(&mut inst) {
            Some(value) => value,
            None => self.number_by_operands(inst),
        }
    }

    /// The word constant with a float's bits.
    #[inline]
    pub fn float(&mut self, value: f32) -> Value {
        self.constant(value.to_bits())
    }

    /// A constant of any scalar type.
    #[inline]
    pub fn constant_of(&mut self, ty: Type, bits: u64) -> Value {
        match ty.as_integer() {
            Type::U32 => self.constant(bits as u32),
            Type::Bool => Self::boolean(bits != 0),
            ty => self.number_everywhere(Inst::constant(ty, bits)),
        }
    }

    /// Makes a word a constant, also for the instructions that already use it.
    pub fn replace_with_constant(&mut self, value: Value, bits: u32) {
        self.function[value] = Inst::constant(Type::U32, bits.into());
    }

    /// A `Bool` constant.
    #[inline]
    pub const fn boolean(value: bool) -> Value {
        if value { Self::TRUE } else { Self::FALSE }
    }

    /// A value for lanes that will not use it. A scalar is zero, as drivers exploit an undefined one.
    pub fn filler(&mut self, ty: Type) -> Value {
        match ty.components() {
            1 => self.constant_of(ty, 0),
            _ => self.number_everywhere(Inst::new(Op::Undef, ty.as_integer(), [])),
        }
    }

    /// A parameter of the function.
    pub fn parameter(&mut self, position: u32, ty: Type) -> Value {
        self.number_everywhere(Inst::new(Op::Parameter, ty, []).with_immediate(position))
    }
}
