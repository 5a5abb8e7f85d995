//! One table of how each operation is spelled, and of the types that it takes and gives.

use heaviside_ir::{Op, Read};

use crate::text::Word;
use crate::types::{Scalar, Ty};

/// How tightly an expression binds, loosest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Precedence {
    Conditional,
    Or,
    And,
    BitOr,
    BitXor,
    BitAnd,
    Equality,
    Relational,
    Shift,
    Additive,
    Multiplicative,
    Unary,
    Postfix,
}

impl Precedence {
    /// What the right operand of a left-associative operator must have.
    #[inline]
    pub fn tighter(self) -> Self {
        use Precedence::*;
        const NEXT: [Precedence; 13] = [
            Or,
            And,
            BitOr,
            BitXor,
            BitAnd,
            Equality,
            Relational,
            Shift,
            Additive,
            Multiplicative,
            Unary,
            Postfix,
            Postfix,
        ];
        NEXT[self as usize]
    }
}

/// The type that GLSL needs an operand to have, or gives a result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Float,
    Signed,
    Unsigned,
    /// Either kind of integer.
    Integer,
    /// Of an operand: the result's type. Of a result: signed or not, as those operands are.
    Shared,
    /// Whatever the value is.
    Any,
}

impl Kind {
    /// The type that an operand must have, given the one that it has and that of the result.
    #[inline(always)]
    pub fn resolve(self, actual: Ty, result: Ty) -> Ty {
        match self {
            Self::Float => actual.float(),
            Self::Signed => actual.signed(),
            Self::Unsigned => actual.unsigned(),
            Self::Integer if actual.is(Scalar::Float) => actual.unsigned(),
            Self::Shared => result,
            Self::Integer | Self::Any => actual,
        }
    }
}

/// The syntax of an operation.
#[derive(Clone, Copy, Debug)]
pub enum Syntax {
    /// An operator between two operands; the word is the operator with a space on each side.
    Infix(Word<4>, Precedence),
    /// An operator before one operand.
    Prefix(u8),
    /// The operands, with commas, after this word and before this many closing parentheses.
    Call(Word<24>, u8),
    /// A constructor of the result's type.
    Convert,
    /// Written by code of its own.
    Special,
}

/// A row of the table.
#[derive(Clone, Copy, Debug)]
pub struct Form {
    pub syntax: Syntax,
    pub takes: [Kind; 3],
    pub gives: Kind,
    /// Whether every operand is written as the result's type.
    pub is_uniform: bool,
}

impl Form {
    #[inline(always)]
    pub fn of(op: Op) -> &'static Self {
        static FORMS: [Form; Op::ALL.len()] = {
            let mut forms = [form(Op::Nop); Op::ALL.len()];
            let mut index = 0;
            while index < forms.len() {
                forms[index] = form(Op::ALL[index]);
                index += 1;
            }
            forms
        };
        &FORMS[op as usize]
    }
}

/// What an operation with a list takes at `position`.
#[inline]
pub fn list_kind(op: Op, position: usize) -> Kind {
    match op {
        Op::Vector | Op::Phi => Kind::Shared,
        Op::InsertField if position < 2 => Kind::Shared,
        Op::InsertField => Kind::Signed,
        _ => match op.read(position) {
            Read::Signed => Kind::Signed,
            Read::Float => Kind::Float,
            _ => Kind::Integer,
        },
    }
}

const fn infix(operator: &str, precedence: Precedence) -> Syntax {
    Syntax::Infix(Word::new(operator.as_bytes()), precedence)
}

const fn call(opening: &str) -> Syntax {
    Syntax::Call(Word::new(opening.as_bytes()), 1)
}

const fn nested_call(opening: &str) -> Syntax {
    Syntax::Call(Word::new(opening.as_bytes()), 2)
}

pub const fn form(op: Op) -> Form {
    use Kind::*;
    use Precedence::{Additive, Multiplicative, Shift};
    use Syntax::{Convert, Prefix, Special};
    const fn all(kind: Kind, syntax: Syntax) -> Form {
        Form { syntax, takes: [kind; 3], gives: kind, is_uniform: !matches!(syntax, Convert) }
    }
    const fn mixed(takes: [Kind; 3], gives: Kind, syntax: Syntax) -> Form {
        Form { syntax, takes, gives, is_uniform: false }
    }
    match op {
        Op::Select => mixed([Any, Shared, Shared], Shared, Special),
        Op::Vector | Op::InsertField | Op::Phi => all(Shared, Special),
        Op::ExtractDynamic => mixed([Any, Integer, Any], Any, Special),
        Op::Pack64 => mixed([Integer; 3], Any, Special),
        Op::PackHalves => mixed([Float; 3], Unsigned, nested_call("packFloat2x16(f16vec2(")),
        Op::UnpackHalf => mixed([Unsigned; 3], Float, Special),
        Op::PackFloatsAsHalves => mixed([Float; 3], Unsigned, nested_call("packHalf2x16(vec2(")),
        Op::UnpackHalvesAsFloats => mixed([Unsigned; 3], Float, call("unpackHalf2x16(")),

        Op::And => all(Any, infix(" && ", Precedence::And)),
        Op::Or => all(Any, infix(" || ", Precedence::Or)),

        Op::IAdd => all(Shared, infix(" + ", Additive)),
        Op::ISub => all(Shared, infix(" - ", Additive)),
        Op::IMul => all(Shared, infix(" * ", Multiplicative)),
        Op::UMulHigh => all(Unsigned, call("umul_high(")),
        Op::SMulHigh => all(Signed, call("imul_high(")),
        Op::UDiv => all(Unsigned, infix(" / ", Multiplicative)),
        Op::URem => all(Unsigned, infix(" % ", Multiplicative)),
        Op::INeg => all(Shared, Prefix(b'-')),
        Op::SAbs => all(Signed, call("abs(")),
        Op::UMin => all(Unsigned, call("min(")),
        Op::UMax => all(Unsigned, call("max(")),
        Op::SMin => all(Signed, call("min(")),
        Op::SMax => all(Signed, call("max(")),
        Op::BitNot => all(Shared, Prefix(b'~')),
        Op::BitAnd => all(Shared, infix(" & ", Precedence::BitAnd)),
        Op::BitOr => all(Shared, infix(" | ", Precedence::BitOr)),
        Op::BitXor => all(Shared, infix(" ^ ", Precedence::BitXor)),
        Op::Shl => mixed([Shared, Integer, Any], Shared, infix(" << ", Shift)),
        Op::UShr => mixed([Unsigned, Integer, Any], Unsigned, infix(" >> ", Shift)),
        Op::SShr => mixed([Signed, Integer, Any], Signed, infix(" >> ", Shift)),
        Op::UField => mixed([Unsigned, Signed, Signed], Unsigned, call("bitfieldExtract(")),
        Op::SField => all(Signed, call("bitfieldExtract(")),
        Op::BitReverse => all(Shared, call("bitfieldReverse(")),
        // NVIDIA's compiler gives these the signedness of their operand, whatever GLSL says.
        Op::BitCount => all(Signed, call("bitCount(")),
        Op::UHighestBit => all(Unsigned, call("find_msb(")),
        Op::SHighestBit => all(Signed, call("findMSB(")),
        Op::LowestBit => all(Signed, call("findLSB(")),
        Op::IEq | Op::INe => mixed([Integer; 3], Any, Special),
        Op::ULt | Op::ULe => mixed([Unsigned; 3], Any, Special),
        Op::SLt | Op::SLe => mixed([Signed; 3], Any, Special),

        Op::FAdd => all(Float, infix(" + ", Additive)),
        Op::FSub => all(Float, infix(" - ", Additive)),
        Op::FMul => all(Float, infix(" * ", Multiplicative)),
        Op::Fma => all(Float, call("fma(")),
        Op::FDiv => all(Float, infix(" / ", Multiplicative)),
        Op::FNeg => all(Float, Prefix(b'-')),
        Op::FAbs => all(Float, call("abs(")),
        Op::FMin => all(Float, call("min(")),
        Op::FMax => all(Float, call("max(")),
        Op::Saturate => all(Float, Special),
        Op::RoundEven => all(Float, call("roundEven(")),
        Op::Floor => all(Float, call("floor(")),
        Op::Ceil => all(Float, call("ceil(")),
        Op::Trunc => all(Float, call("trunc(")),
        Op::Sqrt => all(Float, call("sqrt(")),
        Op::InverseSqrt => all(Float, call("inversesqrt(")),
        Op::Exp2 => all(Float, call("exp2(")),
        Op::Log2 => all(Float, call("log2(")),
        Op::Sin => all(Float, call("sin(")),
        Op::Cos => all(Float, call("cos(")),
        Op::FCompare => mixed([Float; 3], Any, Special),
        Op::IsNan => mixed([Float; 3], Any, call("isnan(")),
        Op::DerivativeX => all(Float, call("dFdxFine(")),
        Op::DerivativeY => all(Float, call("dFdyFine(")),

        Op::FConvert => all(Float, Convert),
        Op::UConvert => all(Unsigned, Convert),
        Op::FloatToUnsigned => mixed([Float; 3], Unsigned, Convert),
        Op::FloatToSigned => mixed([Float; 3], Signed, Convert),
        Op::UnsignedToFloat => mixed([Unsigned; 3], Float, Convert),
        Op::SignedToFloat => mixed([Signed; 3], Float, Convert),

        Op::LoadInput | Op::LoadOutput | Op::Load | Op::InterpolateAtCentroid | Op::Switch => {
            mixed([Integer; 3], Any, Special)
        }
        Op::InterpolateAtSample => mixed([Integer, Signed, Any], Any, Special),
        Op::InterpolateAtOffset => mixed([Integer, Float, Any], Any, Special),
        Op::BufferWords | Op::TextureSize | Op::TextureLevels | Op::TextureSamples => {
            all(Signed, Special)
        }
        Op::TextureLod => all(Float, Special),
        Op::Clock => all(Unsigned, call("clock2x32ARB(")),
        Op::SubgroupShuffle => mixed([Shared, Unsigned, Any], Shared, call("subgroupShuffle(")),
        Op::SubgroupQuadBroadcast | Op::SubgroupQuadSwap => all(Shared, Special),
        Op::Store | Op::Atomic | Op::CompareSwap => mixed([Integer, Shared, Shared], Any, Special),
        Op::StoreOutput => mixed([Integer, Integer, Shared], Any, Special),
        Op::Return => mixed([Shared; 3], Any, Special),
        _ => all(Any, Special),
    }
}
