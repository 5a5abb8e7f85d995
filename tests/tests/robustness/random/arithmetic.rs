//! Random instructions that compute, drawn from every row of the table.

use std::sync::LazyLock;

use fastrand::Rng;
use heaviside_isa::Opcode::{self, *};
use heaviside_isa::{Instruction, assemble};
use regex::{Captures, Regex};

/// The registers and the predicates that they read and write, from zero up.
pub const REGISTERS: u32 = 8;
pub const PREDICATES: u32 = 4;
/// The bank that they read, and its words.
pub const BANK: (u8, u32) = (3, 16);

const INTEGERS: &[Opcode] = &[
    Iadd, Iadd3, Iscadd, Lea, Imul, Imad, Imadsp, Xmad, Idp, Imnmx, Iset, Isetp, Icmp, Lop, Lop3,
    Shl, Shr, Shf, Bfe, Bfi, Flo, Popc, Prmt, I2i, Sel, P2r, R2p, Pset, Psetp, Cset, Csetp,
];
const VIDEO: &[Opcode] = &[Vadd, Vabsdiff, Vabsdiff4, Vmad, Vmnmx, Vset, Vsetp, Vshl, Vshr];
/// With `exact_floats`, every bit of their results is specified.
const FLOATS: &[Opcode] = &[
    Fadd, Fmul, Ffma, Fmnmx, Fset, Fsetp, Fcmp, F2f, F2i, I2f, Hadd2, Hmul2, Hfma2, Hset2, Hsetp2,
    Dadd, Dmul, Dfma, Dmnmx, Dset, Dsetp,
];

/// A word that is often at the edge of a range, as an integer, a bit field or a float.
pub fn word(random: &mut Rng) -> u32 {
    match random.u8(..8) {
        0 => random.u32(..4),
        1 => random.u32(..66),
        2 => (1u32 << random.u32(..32)).wrapping_add(random.u32(..3)).wrapping_sub(1),
        3 => random.u32(..66).wrapping_neg(),
        4 => random.u32(..34) << 8 | random.u32(..34),
        5 => (random.i8(..) as f32 / 4.0).to_bits(),
        _ => random.u32(..),
    }
}

/// An instruction with no guard.
pub fn instruction(random: &mut Rng, has_floats: bool) -> String {
    let family = match random.u8(..10) {
        0 => VIDEO,
        1 | 2 if has_floats => FLOATS,
        _ => INTEGERS,
    };
    let rows = Vec::from_iter(random.choice(family).unwrap().encodings());
    loop {
        let row = random.choice(&rows).unwrap();
        // Sparse modifiers and small immediates are what the simplifier has rules for.
        let mut noise = random.u64(..);
        if random.bool() {
            noise = noise & random.u64(..) & !(0xffff_ffff << 20 & row.fields & 0x7f_ffff_ffff)
                | u64::from(word(random) & 0x7_ffff) << 20;
        }
        let unguarded = row.value | (noise & !0xf_0000 | 0x7_0000) & row.fields;
        let found = Instruction::decode(unguarded).filter(|it| it.operation().is_some());
        let text = found.map(|it| with_few_operands(&it.display(8).to_string(), random));
        if let Some(text) = text.filter(|text| assemble(text).is_ok()) {
            return text;
        }
    }
}

fn with_few_operands(text: &str, random: &mut Rng) -> String {
    static OPERAND: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?-u)\b(?:R(?:[0-9]+|Z)\b|P[0-6]\b|c\[\w*\] ?\[[-\w]*\])").unwrap()
    });
    let alignment = if text.starts_with('D') || text.contains("64") { 2 } else { 1 };
    let operand = |found: &Captures| match &found[0][..1] {
        "R" if random.u8(..12) == 0 => "RZ".to_owned(),
        "R" => format!("R{}", random.u32(..REGISTERS / alignment) * alignment),
        "P" => format!("P{}", random.u32(..PREDICATES)),
        _ => format!("c[{}][{}]", BANK.0, 4 * random.u32(..BANK.1 / alignment) * alignment),
    };
    OPERAND.replace_all(text, operand).into_owned()
}
