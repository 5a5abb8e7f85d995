//! NVIDIA Maxwell (SM 5.0 to 5.3) instruction encodings: decode, encode, print and parse.
//!
//! [`Instruction::decode`] finds a word's row in the table, and [`Instruction::operation`] reads its
//! fields into one of the structs in [`op`]. The register, constant and immediate forms of an
//! instruction share a struct.
//!
//! ```
//! use heaviside_isa::{Instruction, Operation, Register, Source};
//!
//! let instruction = Instruction::decode(0x3858_003f_8007_0201).unwrap();
//! let Some(Operation::Fadd(add)) = instruction.operation() else { panic!() };
//! assert_eq!((add.dest, add.a), (Register(1), Register(2)));
//! assert_eq!(add.b, Source::Immediate(1f32.to_bits()));
//! ```
#![forbid(unsafe_code)]

mod assembler;
mod directive;
mod disassembler;
mod error;
mod field;
mod form;
mod header;
mod instruction;
mod listing;
mod modifier;
mod operand;
mod schedule;
mod scoreboard;
mod special_register;
mod syntax;
mod table;
mod writes;

pub use assembler::{Assembly, assemble, assemble_for_hardware};
pub use disassembler::{DisassemblyOptions, disassemble};
pub use error::{AssemblyError, AssemblyErrorKind};
pub use header::{Interpolation, OutputTopology, ProgramHeader, Stage};
pub use instruction::{Encoding, Fields, Instruction, OpcodeFilter};
pub use listing::{ListedKernel, Listing};
pub use modifier::*;
pub use operand::{Handle, Predicate, Register, Source, Target};
pub use schedule::{
    GROUP_SIZE, WORD_SIZE, is_closing_branch, is_scheduling_word, next_instruction,
};
pub use special_register::SpecialRegister;
pub use table::{Opcode, Operation, op};
pub use writes::Writes;
