//! Lifts guest instructions to the IR, in the order that the structurizer gives.
//!
//! Each family of instructions has a module that adds methods to [`Lifter`]; `dispatch` calls them.

mod calls;
mod control;
mod dispatch;
mod flags;
mod float;
mod guards;
mod integer;
mod memory;
mod movement;
mod operands;
mod stage;
mod texture;
mod warp;

use heaviside_ir::{Builder, Program, Stage, Value};
use heaviside_isa::ProgramHeader;

pub use self::dispatch::Treatment;
pub(crate) use self::stage::Companions;
use crate::ErrorKind;
use crate::key::Recorder;

/// The result of lifting one instruction. The caller adds the address and the disassembly.
pub(crate) type Lifted<T = ()> = Result<T, ErrorKind>;

/// The buffers that lifting reuses from one program to the next.
#[derive(Debug, Default)]
pub(crate) struct Scratch {
    control: control::Scratch,
    guards: guards::Guards,
    memory: memory::State,
    stage: stage::State,
    texture: texture::State,
    warp: warp::State,
}

/// The state of lifting one stage.
pub(crate) struct Lifter<'a> {
    b: &'a mut Builder,
    /// The declarations. Its `main` stays empty until the builder finishes.
    program: &'a mut Program,
    guest: Recorder<'a>,
    stage: Stage,
    /// All zeros in a compute program.
    header: ProgramHeader,
    companions: Companions,
    scratch: &'a mut Scratch,
    banks: operands::Banks,
    pending_flags: Option<flags::Pending>,
    partial_products: integer::PartialProducts,
    /// The result of the latest `LDC` and the register that indexed it, for a jump table to switch on.
    last_constant_load: (Value, Value),
    /// The first operand that was invalid, and its instruction's address. Reading operands cannot
    /// fail, which keeps the common path short.
    fault: Option<(u32, ErrorKind)>,
}

impl<'a> Lifter<'a> {
    /// Starts lifting into `program`, which has been reset for its stage.
    pub(crate) fn new(
        builder: &'a mut Builder,
        program: &'a mut Program,
        optimize: bool,
        guest: Recorder<'a>,
        header: ProgramHeader,
        companions: Companions,
        scratch: &'a mut Scratch,
    ) -> Lifted<Self> {
        builder.start_for(&mut program.main, optimize);
        scratch.guards.clear();
        let mut lifter = Self {
            b: builder,
            stage: program.stage,
            program,
            guest,
            header,
            companions,
            scratch,
            banks: operands::Banks::default(),
            pending_flags: None,
            partial_products: integer::PartialProducts::default(),
            last_constant_load: (Value::NONE, Value::NONE),
            fault: None,
        };
        lifter.begin_memory();
        lifter.begin_textures();
        lifter.begin_warps();
        lifter.begin_stage()?;
        Ok(lifter)
    }

    /// Whether control can run on from the code lifted so far.
    pub(crate) fn is_reachable(&self) -> bool {
        self.b.is_reachable()
    }

    /// Completes the program, once all its code has been lifted.
    pub(crate) fn finish(mut self) -> Lifted {
        if self.b.is_reachable() {
            self.exit()?;
        }
        self.b.finish(&mut self.program.main);
        Ok(())
    }

    /// Finishes whatever was put off, as a marker or a terminator comes next.
    fn end_straight_run(&mut self) {
        self.flush_outputs();
        self.flush_flags();
        self.partial_products.clear();
    }

    /// Reports that the instruction being lifted may not do exactly what it does on the guest.
    fn approximate(&mut self, description: &'static str) {
        self.program.approximate(self.b.address(), description);
    }
}
