//! Nesting, shared variables, copies and the choice of loop forms must not change what a program does.
//!
//! GLSL over scalar integers is also C. So random programs are spelled, compiled by the C compiler,
//! run, and compared with a direct evaluation.

use std::fs;
use std::process::Command;

use heaviside_glsl::Emitter;
use heaviside_ir::{
    Buffer, Builder, Cleanup, Inst, Op, Profile, Program, Source, Space, Stage, Type, Value, Var,
    verify,
};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

const PROGRAMS: usize = 400;
const REGISTERS: usize = 4;
/// The registers' first and last values, and then as many words for loads and stores.
const MEMORY: [u32; 2 * REGISTERS] = [3, 0x8000_0001, 6, 1, 9, 8, 7, 0xffff_fffe];

#[derive(Clone, Copy, Debug)]
enum Operand {
    Register(usize),
    Constant(u32),
}

#[derive(Clone, Copy, Debug)]
struct Operation(Op, usize, Operand);

#[derive(Clone, Debug)]
enum Statement {
    Set(usize, Operation),
    Move(usize, Operand),
    Swap(usize, usize),
    Load(usize, usize),
    Store(usize, usize),
    If(Operation, Vec<Self>, Vec<Self>),
    /// Runs the case that a register picks, if there is one. Cases hold no jumps.
    Switch(usize, Vec<Vec<Self>>),
    Loop(Counting, Vec<Self>),
    Break,
    Continue,
}

/// Where a loop tests and steps its counter, which ends it after three rounds.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Counting {
    TestFirst,
    TestLast,
}

fn operand() -> impl Strategy<Value = Operand> {
    let constant = prop_oneof![0..4u32, Just(u32::MAX)];
    prop_oneof![2 => (0..REGISTERS).prop_map(Operand::Register), 1 => constant.prop_map(Operand::Constant)]
}

fn operation(ops: &'static [Op]) -> impl Strategy<Value = Operation> {
    (proptest::sample::select(ops), 0..REGISTERS, operand())
        .prop_map(|(op, a, b)| Operation(op, a, b))
}

fn block(depth: u32, may_jump: bool) -> BoxedStrategy<Vec<Statement>> {
    use Op::*;
    let pair = || (0..REGISTERS, 0..REGISTERS);
    let arithmetic = operation(&[IAdd, IAdd, ISub, IMul, BitXor, BitOr, SMin]);
    let mut statement = prop_oneof![
        5 => (0..REGISTERS, arithmetic).prop_map(|(to, from)| Statement::Set(to, from)),
        1 => (0..REGISTERS, operand()).prop_map(|(to, from)| Statement::Move(to, from)),
        1 => pair().prop_map(|(a, b)| Statement::Swap(a, b)),
        1 => pair().prop_map(|(to, from)| Statement::Load(to, from)),
        1 => pair().prop_map(|(to, from)| Statement::Store(to, from)),
    ]
    .boxed();
    if let Some(depth) = depth.checked_sub(1) {
        let (test, arm) = (operation(&[ULt, SLe, SLt, INe]), block(depth, may_jump));
        let counting = prop_oneof![Just(Counting::TestFirst), Just(Counting::TestLast)];
        statement = prop_oneof![
            5 => statement,
            4 => (test, arm.clone(), arm).prop_map(|(test, a, b)| Statement::If(test, a, b)),
            2 => (counting, block(depth, true)).prop_map(|(kind, body)| Statement::Loop(kind, body)),
            1 => (0..REGISTERS, vec(block(depth, false), 1..4)).prop_map(|(on, cases)| Statement::Switch(on, cases)),
        ]
        .boxed();
    }
    let ending = (0..10).prop_map(move |choice| match choice {
        0 if may_jump => Some(Statement::Break),
        1 if may_jump => Some(Statement::Continue),
        _ => None,
    });
    (vec(statement, 0..4), ending)
        .prop_map(|(body, ending)| body.into_iter().chain(ending).collect())
        .boxed()
}

/// Whether a block sets a register. With `for_next_round`, what it does just before a `break` is left out,
/// so that the loop reads a value from outside which it also replaces.
fn sets(block: &[Statement], register: usize, for_next_round: bool) -> bool {
    let has_branch = block.iter().any(|statement| matches!(statement, Statement::If(..)));
    let only_leaves = matches!(block.last(), Some(Statement::Break)) && !has_branch;
    !(for_next_round && only_leaves)
        && block.iter().any(|statement| match *statement {
            Statement::Set(to, _) | Statement::Move(to, _) | Statement::Load(to, _) => {
                to == register
            }
            Statement::Swap(a, b) => a == register || b == register,
            Statement::If(_, ref a, ref b) => {
                [a, b].iter().any(|arm| sets(arm, register, for_next_round))
            }
            Statement::Switch(_, ref cases) => cases.iter().any(|case| sets(case, register, false)),
            Statement::Loop(_, ref body) => sets(body, register, false),
            _ => false,
        })
}

struct Machine {
    registers: [u32; REGISTERS],
    memory: [u32; MEMORY.len()],
}

impl Machine {
    fn operand(&self, operand: Operand) -> u32 {
        match operand {
            Operand::Register(register) => self.registers[register],
            Operand::Constant(constant) => constant,
        }
    }

    fn operation(&self, Operation(op, a, b): Operation) -> u32 {
        let (a, b) = (self.registers[a], self.operand(b));
        match op {
            Op::IAdd => a.wrapping_add(b),
            Op::ISub => a.wrapping_sub(b),
            Op::IMul => a.wrapping_mul(b),
            Op::BitXor => a ^ b,
            Op::BitOr => a | b,
            Op::SMin => (a as i32).min(b as i32) as u32,
            Op::ULt => (a < b).into(),
            Op::SLt => ((a as i32) < b as i32).into(),
            Op::SLe => (a as i32 <= b as i32).into(),
            _ => (a != b).into(),
        }
    }

    /// Runs a block, up to the jump that leaves it.
    fn run<'a>(&mut self, block: &'a [Statement]) -> Result<(), &'a Statement> {
        for statement in block {
            match *statement {
                Statement::Set(to, from) => self.registers[to] = self.operation(from),
                Statement::Move(to, from) => self.registers[to] = self.operand(from),
                Statement::Swap(a, b) => self.registers.swap(a, b),
                Statement::Load(to, from) => self.registers[to] = self.memory[REGISTERS + from],
                Statement::Store(to, from) => self.memory[REGISTERS + to] = self.registers[from],
                Statement::If(test, ref a, ref b) => {
                    self.run(if self.operation(test) == 1 { a } else { b })?
                }
                Statement::Switch(on, ref cases) => {
                    self.run(cases.get(self.registers[on] as usize % 4).map_or(&[], |case| case))?;
                }
                Statement::Loop(_, ref body) => {
                    _ = (0..3).any(|_| matches!(self.run(body), Err(Statement::Break)));
                }
                Statement::Break | Statement::Continue => return Err(statement),
            }
        }
        Ok(())
    }
}

#[derive(Default)]
struct Lifter {
    builder: Builder,
    loops: Vec<Counting>,
}

impl Lifter {
    fn operand(&mut self, operand: Operand) -> Value {
        match operand {
            Operand::Register(register) => self.builder.get(Var(register as _)),
            Operand::Constant(constant) => self.builder.constant(constant),
        }
    }

    fn operation(&mut self, Operation(op, a, b): Operation, ty: Type) -> Value {
        let operands = [self.operand(Operand::Register(a)), self.operand(b)];
        self.builder.push(Inst::new(op, ty, operands))
    }

    fn set(&mut self, register: usize, value: Value) {
        self.builder.set(Var(register as _), value);
    }

    fn load(&mut self, register: usize, word: usize) {
        let index = self.builder.constant(word as u32);
        let value = self.builder.push(Inst::new(Op::Load, Type::U32, [index]));
        self.set(register, value);
    }

    fn store(&mut self, word: usize, register: usize) {
        let operands =
            [self.builder.constant(word as u32), self.operand(Operand::Register(register))];
        self.builder.push(Inst::new(Op::Store, Type::U32, operands));
    }

    /// The register that counts the innermost loop's rounds.
    fn counter(&self) -> usize {
        REGISTERS + self.loops.len()
    }

    fn leave_if_done(&mut self) {
        let is_done =
            self.operation(Operation(Op::IEq, self.counter(), Operand::Constant(3)), Type::Bool);
        self.builder.break_if(is_done);
    }

    fn next_round(&mut self) {
        let next =
            self.operation(Operation(Op::IAdd, self.counter(), Operand::Constant(1)), Type::U32);
        self.set(self.counter(), next);
        if self.loops.last() == Some(&Counting::TestLast) {
            self.leave_if_done();
        }
        self.builder.continue_loop();
    }

    fn repeat(&mut self, counting: Counting, body: &[Statement]) {
        self.loops.push(counting);
        self.set(self.counter(), Builder::ZERO);
        let carried =
            (0..REGISTERS).filter(|&register| sets(body, register, true)).chain([self.counter()]);
        self.builder.begin_loop(carried.map(|register| (Var(register as _), Type::U32)));
        if counting == Counting::TestFirst {
            self.leave_if_done();
        }
        self.block(body);
        if self.builder.is_reachable() {
            self.next_round();
        }
        self.builder.end_loop();
        self.loops.pop();
    }

    fn switch(&mut self, on: usize, cases: &[Vec<Statement>]) {
        let labels: Vec<_> = (0..4).map(|label| self.builder.constant(label)).collect();
        let selector = self.operation(Operation(Op::BitAnd, on, Operand::Constant(3)), Type::U32);
        self.builder.begin_switch(selector);
        for (case, label) in cases.iter().zip(labels) {
            self.builder.begin_case([label]);
            self.block(case);
        }
        self.builder.begin_case([]);
        self.builder.end_switch();
    }

    fn block(&mut self, block: &[Statement]) {
        for statement in block {
            match *statement {
                _ if !self.builder.is_reachable() => return,
                Statement::Set(to, from) => {
                    let value = self.operation(from, Type::U32);
                    self.set(to, value);
                }
                Statement::Move(to, from) => {
                    let value = self.operand(from);
                    self.set(to, value);
                }
                Statement::Swap(a, b) => {
                    let values = [a, b].map(|register| self.operand(Operand::Register(register)));
                    self.set(a, values[1]);
                    self.set(b, values[0]);
                }
                Statement::Load(to, from) => self.load(to, REGISTERS + from),
                Statement::Store(to, from) => self.store(REGISTERS + to, from),
                Statement::If(test, ref a, ref b) => {
                    let condition = self.operation(test, Type::Bool);
                    self.builder.begin_if(condition);
                    self.block(a);
                    self.builder.begin_else();
                    self.block(b);
                    self.builder.end_if();
                }
                Statement::Switch(on, ref cases) => self.switch(on, cases),
                Statement::Loop(counting, ref body) => self.repeat(counting, body),
                Statement::Break => self.builder.break_loop(),
                Statement::Continue => self.next_round(),
            }
        }
    }
}

/// The body of `main`.
fn spell(block: &[Statement], emitter: &mut Emitter) -> String {
    let mut lifter = Lifter::default();
    lifter.builder.start(false);
    (0..REGISTERS).for_each(|register| lifter.load(register, register));
    lifter.block(block);
    (0..REGISTERS).for_each(|register| lifter.store(register, register));
    let mut program = Program { stage: Stage::Compute, ..Program::default() };
    program.buffers.push(Buffer::new(Space::Private, Source::Internal, 4 * MEMORY.len() as u32));
    lifter.builder.finish(&mut program.main);
    Cleanup::default().run(&mut program, false);
    verify(&program).unwrap();
    let glsl = emitter.emit(&program, &Profile::opengl()).unwrap();
    glsl.split_once("void main() ").unwrap().1.to_owned()
}

const PRELUDE: &str = "#include <stdbool.h>
#include <stdio.h>
#include <string.h>
typedef unsigned uint;
static int min(int a, int b) { return a < b ? a : b; }
#define int(x) ((int)(x))
#define uint(x) ((uint)(x))
uint lmem[8];
";

/// The default result is last named before the candidate is loaded, yet the next round needs it.
fn fruitless_search() -> Vec<Statement> {
    use Statement::*;
    let found = vec![Move(0, Operand::Register(1)), Break];
    let test = Operation(Op::ULt, 1, Operand::Constant(1));
    let body = vec![Load(1, 0), If(test, found, vec![])];
    vec![Loop(Counting::TestFirst, body), Move(1, Operand::Constant(0))]
}

#[test]
fn random_programs_keep_their_meaning() {
    let (mut runner, strategy) = (TestRunner::deterministic(), block(4, false));
    let random = (1..PROGRAMS).map(|_| strategy.new_tree(&mut runner).unwrap().current());
    let programs: Vec<_> = random.chain([fruitless_search()]).collect();
    let mut emitter = Emitter::default();
    let bodies: Vec<_> = programs.iter().map(|program| spell(program, &mut emitter)).collect();

    let first = MEMORY.map(|word| word.to_string()).join(", ");
    let (mut source, mut calls) =
        (format!("{PRELUDE}uint first[] = {{{first}}};\n"), String::new());
    for (index, body) in bodies.iter().enumerate() {
        source += &format!("void run{index}(void) {body}");
        calls += &format!("memcpy(lmem, first, 32); run{index}(); fwrite(lmem, 32, 1, stdout);\n");
    }
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("all.c"), format!("{source}int main(void) {{\n{calls}}}\n"))
        .unwrap();
    let arguments = ["-std=c2x", "-fwrapv", "-w", "all.c", "-o", "all"];
    assert!(Command::new("cc").current_dir(&folder).args(arguments).status().unwrap().success());
    let output = Command::new(folder.path().join("all")).output().unwrap().stdout;

    assert_eq!(output.len(), PROGRAMS * size_of_val(&MEMORY));
    for ((program, body), got) in
        programs.iter().zip(&bodies).zip(output.chunks(size_of_val(&MEMORY)))
    {
        let mut machine = Machine { registers: *MEMORY.first_chunk().unwrap(), memory: MEMORY };
        machine.run(program).unwrap();
        machine.memory[..REGISTERS].copy_from_slice(&machine.registers);
        assert_eq!(got, machine.memory.map(u32::to_ne_bytes).concat(), "{program:?}\n{body}");
    }
    let all = bodies.concat();
    for form in ["for (", "do {", "while (true)", "else if", "switch", "= t", "++", " += "] {
        assert!(all.contains(form), "no program has `{form}`");
    }
}
