//! Printing and parsing one instruction, both by its template in the table.
//!
//! | in a template | means |
//! | --- | --- |
//! | `{a}` | the field `a`, written as its type and notation say |
//! | `{saturate:.SAT}` | this text if the flag is set |
//! | `{right:.L\|.R}` | a text for each value; one in parentheses is accepted but not printed |
//! | `{mode=.SYNC,.ARV}` | no text, but the field must have one of these values |
//! | `{b=#}` | no text, but the operand must be an immediate |
//! | `{address+offset}` | a register and what is added to it |
//! | `{handle:.B}`, `{handle:slot}` | the mark of a bindless handle; a bound handle's number, or `0x0` |
//! | `{.T\|.P}` | a text for each of the scheduling word's reuse flags, where they mean something else |
//! | `(...)` | left out when every field in it is `RZ`, `PT` or zero |
//! | `<...;...>` | alternatives, of which the first that applies is printed |
//!
//! An operand `a` takes its decorations from the fields `negate_a`, `abs_a`, `invert_a`, `select_a`
//! and `high_a`, where they exist, and `dest` takes `.CC` from `set_cc`.

mod number;
mod operand;
mod parse;
mod print;
mod scanner;
mod template;

pub(crate) use number::{letters, parse_letters};
pub(crate) use parse::parse;
pub(crate) use print::print;
pub(crate) use scanner::Scanner;
