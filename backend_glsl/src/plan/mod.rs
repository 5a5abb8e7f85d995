//! The plan of a function: which values nest in expressions, and which variables hold the others.

mod bundles;
mod demands;
mod edges;
mod liveness;
mod nesting;
mod typing;
mod variables;

use std::ops::{Index, IndexMut};

use heaviside_ir::{Function, Op, Profile, Program, Value, refill};

use self::bundles::{Bundle, Candidate};
use self::demands::Demand;
use self::edges::Join;
use self::liveness::Liveness;
pub use self::nesting::needs_nan_tests;
use crate::symbols::Symbols;
use crate::text::Word;
use crate::types::Ty;

/// What becomes of an instruction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Role {
    /// It is a constant, which each reader spells as the type that it wants.
    Literal,
    /// It is written inside each expression that reads it.
    #[default]
    Nested,
    /// A variable holds it, which the edges to its marker set.
    Phi,
    /// It is a component of the variable of a [`Bundle`].
    Lane,
    /// It is the first such component, where the bundle's statement stands.
    FirstLane,
    /// It is a statement that sets a variable.
    Assigned,
    /// It is a statement with no result, or one that nothing reads.
    Statement,
}

/// One reading of a value.
#[derive(Clone, Copy, Debug, Default)]
struct Reading {
    /// The statement or the edge whose expression it is part of.
    root: Value,
    /// The value or the store whose being `precise` would reach the value that is read, if any.
    anchor: Value,
}

/// What is known of one instruction.
#[derive(Clone, Copy, Debug, Default)]
pub struct Entry {
    pub role: Role,
    /// The type that its readers see.
    pub ty: Ty,
    /// The type of its expression, which its variable need not have.
    pub natural: Ty,
    /// The name of its variable, once that has one.
    pub name: Word<11>,
    /// Its shared [`Variable`]; for a marker or a jump, its [`Mark`]; for a lane, its [`Bundle`].
    slot: u32,
    /// For a statement or a marker: the next one, or the end of the function.
    next: Value,
    reading: Reading,
    readers: u32,
    demand: Demand,
    /// How much is nested in its expression.
    size: i8,
    /// Whether it is a phi or flows into one.
    is_tracked: bool,
    pub is_precise: bool,
}

impl Entry {
    #[inline(always)]
    fn set_type(&mut self, ty: Ty) {
        (self.natural, self.ty) = (ty, ty);
    }

    #[inline]
    pub fn has_variable(&self) -> bool {
        matches!(self.role, Role::Phi | Role::Lane | Role::FirstLane | Role::Assigned)
    }

    #[inline]
    pub fn is_lane(&self) -> bool {
        matches!(self.role, Role::Lane | Role::FirstLane)
    }

    #[inline]
    fn is_statement(&self) -> bool {
        matches!(self.role, Role::FirstLane | Role::Assigned | Role::Statement)
    }
}

/// An edge into a marker that has phis.
#[derive(Clone, Copy, Debug, Default)]
pub struct Edge {
    /// Where those phis start and end in [`Plan::phis`].
    phis: (u32, u32),
    /// How many edges into that marker come later.
    later: u32,
}

/// What is known of a marker or a jump.
#[derive(Clone, Copy, Debug, Default)]
pub struct Mark {
    /// The edge that leaves from here: out of the arm that this closes, or into the loop that it opens.
    edge: Edge,
    /// The marker that closes the arm that this opens.
    pub arm_end: Value,
    /// Whether a terminator ends that arm.
    pub arm_is_terminated: bool,
    /// The first of the variables that are declared before this construct.
    pub declarations: Option<u32>,
    /// How many `continue`s this loop has.
    pub continues: u32,
    /// The last of them.
    pub last_continue: Value,
    /// The marker that opens the construct in which this opens an arm.
    pub construct: Value,
    /// Whether control can fall out of the arm that this closes.
    pub is_reached_from_above: bool,
}

/// A variable that a phi and its inputs may share. Any other value has its own, which needs no record.
#[derive(Clone, Copy, Debug, Default)]
pub struct Variable {
    pub name: Word<11>,
    pub ty: Ty,
    pub is_precise: bool,
    /// Whether the text has declared it yet.
    pub is_declared: bool,
    /// The statement or the construct before which it is declared.
    pub declared_at: Value,
    /// The last value that it holds.
    pub last_value: Value,
    /// The next variable that is declared before the same construct.
    pub next_declaration: Option<u32>,
    /// The arm in which it is declared.
    arm: u32,
    /// The last of its [`variables::Holding`]s that may be in scope.
    holding: Option<u32>,
}

/// The plan, and the buffers that making it needs.
#[derive(Debug, Default)]
pub struct Plan {
    pub variables: Vec<Variable>,
    entries: Vec<Entry>,
    /// The values with which the forward sweep has anything to do, last first.
    pending: Vec<Value>,
    /// Each with the name of its variable.
    bundles: Vec<(Bundle, Word<11>)>,
    candidates: Vec<Candidate>,
    marks: Vec<Mark>,
    phis: Vec<Value>,
    joins: Vec<Join>,
    loops: Vec<[Join; 2]>,
    holdings: Vec<variables::Holding>,
    liveness: Liveness,
    /// The name of the next variable, but for its letter.
    next_name: Word<11>,
}

/// What planning reads.
#[derive(Clone, Copy)]
pub struct Input<'a> {
    pub program: &'a Program,
    pub profile: &'a Profile,
    pub function: &'a Function,
}

impl Plan {
    /// Plans a function, and notes the outputs that must be `precise`.
    pub fn make(&mut self, input: Input<'_>, symbols: &mut Symbols) {
        let length = input.function.insts.len();
        refill(&mut self.entries, length, Entry::default());
        self.variables.clear();
        self.bundles.clear();
        self.marks.clear();
        self.phis.clear();
        self.holdings.clear();
        self.next_name = Word::new(b"_0");
        self.liveness.reset(length);
        if input.program.usage.ops.contains(Op::Phi) {
            self.track_phis(input.function);
        }
        if input.profile.workarounds.bundle_operations {
            self.find_bundles(input.function);
        }
        self.find_nesting(input);
        self.find_variables(input, symbols);
    }

    /// A name that no variable has yet.
    #[inline]
    pub fn new_name(&mut self, letter: u8) -> Word<11> {
        self.next_name.take_name(letter)
    }

    /// The statement or marker after the one at `position`, or the end of the function. The first
    /// one follows [`Value::NONE`].
    #[inline]
    pub fn next_statement(&self, position: Value) -> Value {
        debug_assert!(position == Value::NONE || self[position].is_statement());
        self[position].next
    }

    /// The last one before `position`.
    pub fn previous_statement(&self, position: Value) -> Value {
        let before = &self.entries[..position.index()];
        Value(before.iter().rposition(Entry::is_statement).unwrap_or(0) as u32)
    }

    /// The index of the shared variable that holds a value, if one does.
    #[inline]
    pub fn variable_of(&self, value: Value) -> Option<usize> {
        let entry = &self[value];
        (entry.is_tracked && entry.has_variable()).then_some(entry.slot as usize)
    }

    /// The variable of a phi.
    #[inline]
    pub fn variable(&self, phi: Value) -> &Variable {
        &self.variables[self[phi].slot as usize]
    }

    #[inline]
    pub fn mark(&self, marker: Value) -> &Mark {
        &self.marks[self[marker].slot as usize]
    }

    /// How many phis the edge from a marker or a jump sets.
    #[inline]
    pub fn edge_length(&self, from: Value) -> u32 {
        let (start, end) = self.mark(from).edge.phis;
        end - start
    }

    /// One of those phis, with the value that it gets.
    #[inline]
    pub fn copy(&self, function: &Function, from: Value, index: u32) -> (Value, Value) {
        let edge = self.mark(from).edge;
        let phi = self.phis[(edge.phis.0 + index) as usize];
        (phi, edge.source(function, phi))
    }
}

impl Edge {
    #[inline]
    fn source(&self, function: &Function, phi: Value) -> Value {
        function.lists[function[phi].list().end - 1 - self.later as usize]
    }
}

impl Index<Value> for Plan {
    type Output = Entry;

    #[inline(always)]
    fn index(&self, value: Value) -> &Entry {
        &self.entries[value.index()]
    }
}

impl IndexMut<Value> for Plan {
    #[inline(always)]
    fn index_mut(&mut self, value: Value) -> &mut Entry {
        &mut self.entries[value.index()]
    }
}
