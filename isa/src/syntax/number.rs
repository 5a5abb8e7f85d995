//! Numbers in each [`Notation`], as nvdisasm writes them.

use super::Scanner;
use crate::field::{Field, Notation};

const QUAD_OPERATIONS: [&str; 4] = ["PP", "NP", "PN", "ZP"];
const HALF_SIGN: u16 = 0x8000;
const HALF_INFINITY: u16 = 0x7c00;
const HALF_NAN: u16 = 0x7e00;
const DOUBLE_QUIET: u64 = 1 << 51;

pub(super) fn print(field: &Field, value: u32) -> String {
    match field.notation {
        Notation::Unsigned | Notation::Magnitude => unsigned(field, value),
        Notation::Signed => signed(value as i32),
        Notation::Half => real(half_value(value as u16)),
        Notation::HalfPair => format!(
            "{}, {}",
            real(half_value((value >> 16) as u16)),
            real(half_value(value as u16))
        ),
        Notation::Float => real(widen(f32::from_bits(value))),
        Notation::Double => real(f64::from_bits(u64::from(value) << 32)),
        Notation::Channels => letters("RGBA", value),
        Notation::Lanes => letters("XYZW", value),
        Notation::Set => {
            let members = (0..u32::BITS).rev().filter(|bit| value >> bit & 1 != 0);
            format!("{{{}}}", members.map(|bit| bit.to_string()).collect::<Vec<_>>().join(","))
        }
        Notation::QuadOperations => {
            (0..4).rev().map(|lane| QUAD_OPERATIONS[value as usize >> (2 * lane) & 3]).collect()
        }
    }
}

/// Where a float is wanted, a hexadecimal number gives its bits.
pub(super) fn parse(field: &Field, text: &mut Scanner) -> Option<u32> {
    text.attempt(|text| match field.notation {
        Notation::Unsigned | Notation::Magnitude => parse_unsigned(field, text),
        Notation::Signed => text.integer(),
        Notation::Half => parse_half(text).map(|half| half << 16 | half),
        Notation::HalfPair => {
            let high = parse_half(text)?;
            text.expect(",")?;
            Some(high << 16 | parse_half(text)?)
        }
        Notation::Float => parse_bits(text).or_else(|| Some(parse_real::<f32>(text)?.to_bits())),
        Notation::Double => parse_bits(text).or_else(|| {
            let bits = parse_real::<f64>(text)?.to_bits();
            // A value with bits in its low word must not fit, rather than be cut short.
            Some((bits >> 32) as u32 | u32::from(bits as u32 != 0))
        }),
        Notation::Channels => parse_letters("RGBA", text),
        Notation::Lanes => parse_letters("XYZW", text),
        Notation::Set => {
            text.expect("{")?;
            let mut mask = 0;
            while !text.eat("}") {
                mask |= 1u32.checked_shl(text.integer()?)?;
                text.eat(",");
            }
            Some(mask)
        }
        Notation::QuadOperations => (0..4).try_fold(0, |mask, _| {
            Some(
                mask << 2
                    | QUAD_OPERATIONS.iter().position(|operation| text.eat(operation))? as u32,
            )
        }),
    })
}

/// What [`parse`] takes, for a message.
pub(super) fn describe(notation: Notation) -> &'static str {
    match notation {
        Notation::Unsigned | Notation::Signed | Notation::Magnitude => "an integer",
        Notation::Half | Notation::Float | Notation::Double => "a float",
        Notation::HalfPair => "two floats",
        Notation::Channels => "letters of RGBA",
        Notation::Lanes => "letters of XYZW",
        Notation::Set => "a set such as {2,0}",
        Notation::QuadOperations => "four of PP, NP, PN and ZP",
    }
}

pub(super) fn signed(value: i32) -> String {
    format!("{}{:#x}", if value < 0 { "-" } else { "" }, value.unsigned_abs())
}

/// The value without its sign extension.
pub(super) fn unsigned(field: &Field, value: u32) -> String {
    format!(
        "{:#x}",
        if field.extend(value) == value && (value as i32) < 0 {
            value & field.ones()
        } else {
            value
        }
    )
}

/// The reverse of [`unsigned`].
pub(super) fn parse_unsigned(field: &Field, text: &mut Scanner) -> Option<u32> {
    text.integer().map(|value| if value <= field.ones() { field.extend(value) } else { value })
}

/// The letters of `alphabet` whose bits are set in `mask`.
pub(crate) fn letters(alphabet: &str, mask: u32) -> String {
    alphabet
        .chars()
        .zip(0..)
        .filter(|(_, bit)| mask >> bit & 1 != 0)
        .map(|(letter, _)| letter)
        .collect()
}

/// The reverse of [`letters`], for a mask that is not empty.
pub(crate) fn parse_letters(alphabet: &str, text: &mut Scanner) -> Option<u32> {
    text.attempt(|text| {
        let mut word = Scanner(text.word()?);
        let mask =
            (0..alphabet.len()).map(|bit| u32::from(word.eat(&alphabet[bit..=bit])) << bit).sum();
        word.is_empty().then_some(mask)
    })
}

/// C's `%.20g` below 10^9, and `%.20e` from there up.
fn real(value: f64) -> String {
    let sign = if value.is_sign_negative() { '-' } else { '+' };
    if !value.is_finite() {
        let quiet = value.to_bits() & DOUBLE_QUIET != 0;
        return format!(
            "{sign}{}",
            if value.is_infinite() {
                "INF"
            } else if quiet {
                "QNAN"
            } else {
                "SNAN"
            }
        );
    }
    if value == 0.0 {
        return if sign == '-' { "-0.0" } else { "0" }.to_owned();
    }
    let large = value.abs() >= 1e9;
    let scientific = format!("{value:.*e}", if large { 20 } else { 19 });
    let (digits, exponent) = scientific.split_once('e').unwrap_or_default();
    let trim = |digits: &str| digits.trim_end_matches('0').trim_end_matches('.').to_owned();
    match exponent.parse::<i32>().unwrap_or_default() {
        exponent if large => format!("{digits}e{exponent:+03}"),
        exponent @ ..-4 => format!("{}e{exponent:+03}", trim(digits)),
        exponent => trim(&format!("{value:.*}", (19 - exponent) as usize)),
    }
}

/// Unlike a cast, this gives every NaN the same bits on every machine.
fn widen(value: f32) -> f64 {
    let magnitude = if value.is_nan() { f64::NAN } else { f64::from(value) };
    magnitude.copysign(if value.is_sign_negative() { -1.0 } else { 1.0 })
}

fn half_value(bits: u16) -> f64 {
    let (exponent, fraction) = (i32::from(bits >> 10 & 31), f64::from(bits & 0x3ff));
    let magnitude = match exponent {
        0 => fraction * 2f64.powi(-24),
        31 if fraction == 0.0 => f64::INFINITY,
        31 => f64::NAN,
        _ => (1024.0 + fraction) * 2f64.powi(exponent - 25),
    };
    magnitude.copysign(if bits & HALF_SIGN != 0 { -1.0 } else { 1.0 })
}

/// The nearest half, ties to even.
fn half_bits(value: f64) -> u16 {
    let sign = if value.is_sign_negative() { HALF_SIGN } else { 0 };
    if value.is_nan() {
        return sign | HALF_NAN;
    }
    let exponent = ((value.to_bits() >> 52 & 0x7ff) as i32 - 1023).clamp(-14, 16);
    let steps = (value.abs() * 2f64.powi(10 - exponent)).round_ties_even();
    sign | (f64::from((exponent + 14) << 10) + steps).min(f64::from(HALF_INFINITY)) as u16
}

fn parse_half(text: &mut Scanner) -> Option<u32> {
    match parse_bits(text) {
        Some(bits) => u16::try_from(bits).ok().map(u32::from),
        None => Some(half_bits(parse_real(text)?).into()),
    }
}

fn parse_bits(text: &mut Scanner) -> Option<u32> {
    { *text }.expect("0x").and_then(|()| text.integer())
}

pub(super) fn parse_real<T: std::str::FromStr + std::ops::Neg<Output = T>>(
    text: &mut Scanner,
) -> Option<T> {
    let negative = text.negative();
    let literal = if text.eat("QNAN") || text.eat("SNAN") || text.eat("NAN") {
        "NaN"
    } else if text.eat("INF") {
        "inf"
    } else {
        let start = text.rest();
        let digits =
            |text: &mut Scanner| text.take(|character| character.is_ascii_digit()).map(drop);
        digits(text)?;
        text.attempt(|text| text.expect(".").and_then(|()| digits(text)));
        text.attempt(|text| {
            text.expect("e")?;
            text.negative();
            digits(text)
        });
        &start[..start.len() - text.0.len()]
    };
    literal.parse().ok().map(|value: T| if negative { -value } else { value })
}
