//! The verifier. It checks these invariants, in one pass over each function:
//!
//! - **Stream.** It starts with a `Nop`, its lists lie in the pool, and its origins are in order.
//! - **Structure.** Markers nest and name each other. An `If` has one `Else`. A `Switch` starts with
//!   a `Case` and ends with its only default, and its constants are distinct. A terminator ends each
//!   loop body and the function, and only a marker follows one. `Break` and `Continue` are in a loop,
//!   and no switch lies between a `Break` and its loop.
//! - **Scope.** An operand has a result, and is defined before its use, in an arm that is still open.
//!   For a phi this holds where the operand's edge leaves.
//! - **Phis.** They directly follow their marker, name its construct, and have an operand for each edge.
//! - **Operands.** Those that are not optional are present, and each has a type that the operation can read.
//! - **Results.** Their types fit the operands, the variable, the texture or the callee.
//! - **Declarations.** Every id is in range. A helper has no effects and calls only those before it.

mod structure;
mod types;

use crate::text::instruction_text;
use crate::{Function, Program, TextureKind, Value};

/// The first broken invariant of a program.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{problem}, at {location}")]
pub struct VerifyError {
    /// What is wrong.
    pub problem: &'static str,
    /// The instruction as the program's text has it, with its function and guest address; or the declaration.
    pub location: String,
}

/// What is wrong.
type Problem = &'static str;

fn ensure(holds: bool, problem: Problem) -> Result<(), Problem> {
    if holds { Ok(()) } else { Err(problem) }
}

/// Checks that a program is well formed, in time that is linear in its size.
///
/// # Errors
///
/// The first invariant that does not hold.
pub fn verify(program: &Program) -> Result<(), VerifyError> {
    verify_declarations(program)?;
    for (callable, function) in program.helpers.iter().chain([&program.main]).enumerate() {
        let checker = types::Checker { program, function, callable };
        structure::verify(&checker).map_err(|(value, problem)| VerifyError {
            problem,
            location: locate(program, function, value),
        })?;
    }
    Ok(())
}

fn locate(program: &Program, function: &Function, value: Value) -> String {
    if value == Value::NONE {
        return function.name.clone();
    }
    let (text, address) = (instruction_text(program, function, value), function.address(value));
    format!("`{text}` in {} (address {:#06x})", function.name, address.unwrap_or(0))
}

fn verify_declarations(program: &Program) -> Result<(), VerifyError> {
    let fail = |problem, location| Err(VerifyError { problem, location });
    for (id, variable) in program.variables.iter().enumerate() {
        if !(1..=4).contains(&variable.components) || variable.elements == Some(0) {
            return fail(
                "a variable has 1 to 4 components and is not empty",
                format!("variable {id}"),
            );
        }
    }
    for (id, texture) in program.textures.iter().enumerate() {
        if let TextureKind::Separate(sampler) = texture.kind {
            let kind = program.textures.get(usize::from(sampler.0)).map(|sampler| sampler.kind);
            if kind != Some(TextureKind::Sampler) {
                return fail("a separate texture must name a sampler", format!("texture {id}"));
            }
        }
    }
    Ok(())
}
