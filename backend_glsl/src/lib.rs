//! Spells Heaviside's IR as GLSL 4.50 that reads like a person's.
//!
//! Each function is first *planned*: one sweep back decides which values nest in expressions, and
//! one sweep forward gives the others types and variables. It is then *written*. The declarations
//! come last, when it is known what the code needs, and are put in front.
#![forbid(unsafe_code)]

mod declare;
mod extensions;
mod forms;
mod literal;
mod plan;
mod symbols;
mod text;
mod types;
mod write;

use heaviside_ir::{Op, Profile, Program};

use crate::symbols::Symbols;
use crate::text::Text;
use crate::write::{Scratch, Writer};

/// Why a program has no GLSL.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum EmitError {
    /// The program holds an operation that lowering should have replaced.
    #[error("{} must be lowered before the GLSL back end sees it", .0.signature().name)]
    NotLowered(Op),
    /// The profile claims something for which the API's GLSL has no words.
    #[error("GLSL cannot express {0}")]
    Inexpressible(&'static str),
}

/// The back end. It keeps its buffers, so a warm [`Emitter::emit`] allocates only its result.
#[derive(Debug, Default)]
pub struct Emitter {
    text: Text,
    symbols: Symbols,
    scratch: Scratch,
}

impl Emitter {
    /// Spells a program that has been lowered for the profile, cleaned up and given its bindings.
    pub fn emit(&mut self, program: &Program, profile: &Profile) -> Result<String, EmitError> {
        if let Some(&op) = Op::GUEST_ONLY.iter().find(|&&op| program.usage.ops.contains(op)) {
            return Err(EmitError::NotLowered(op));
        }
        let Self { text, symbols, scratch } = self;
        text.start(program.main.insts.len());
        symbols.reset(program, profile);
        for (index, helper) in program.helpers.iter().enumerate() {
            Writer::write(program, profile, helper, Some(index), text, symbols, scratch)?;
        }
        Writer::write(program, profile, &program.main, None, text, symbols, scratch)?;
        let code = 0..text.len();
        declare::write(program, profile, text, symbols)?;
        let declarations = code.end..text.len();
        symbols.extensions.write_preamble(profile.api, text);
        Ok(text.assemble([declarations.end..text.len(), declarations, code]))
    }
}
