//! The text form of a program, which prints with `Display` and parses with `FromStr`.
//!
//! `docs/ir.md` describes it.

mod fields;
mod literal;
mod parse;
mod print;

pub use parse::ParseError;
pub(crate) use print::instruction_text;

use crate::{Op, Type};

fn type_name(ty: Type) -> String {
    format!("{ty:?}").to_lowercase()
}

fn type_named(name: &str) -> Option<Type> {
    Type::ALL.into_iter().find(|&ty| type_name(ty) == name)
}

/// The names of a texture operation's operands, in the order of its list.
fn texture_operand_names(op: Op) -> [&'static str; 8] {
    let [fifth, seventh] = match op {
        Op::ImageStore | Op::ImageAtomic | Op::ImageCompareSwap | Op::ImageUpdate => {
            ["value", "comparator"]
        }
        _ => ["reference", "dx"],
    };
    ["element", "sampler", "coordinates", "level", fifth, "offset", seventh, "dy"]
}

const COMPONENTS: [&str; 4] = ["x", "y", "z", "w"];

/// Whether the marker opens a block, and so has a name.
fn opens_block(op: Op) -> bool {
    use Op::*;
    matches!(op, If | Else | EndIf | Loop | EndLoop | Case | EndSwitch)
}
