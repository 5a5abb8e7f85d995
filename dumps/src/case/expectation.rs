//! The right results of a case.

use std::fmt;
use std::str::FromStr;

use serde::Deserialize;

use super::Blob;

/// The right contents of one output.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Expectation {
    /// The output.
    pub what: Output,
    /// Its bytes.
    pub data: Blob,
    /// How to read them.
    #[serde(rename = "as")]
    pub element: Element,
    /// The absolute tolerance.
    #[serde(default)]
    pub abs: f64,
    /// The relative tolerance.
    #[serde(default)]
    pub rel: f64,
    /// How many elements may miss.
    #[serde(default)]
    pub outliers: u32,
}

/// The type of the elements that are compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs, reason = "the names are the documentation")]
pub enum Element {
    U8,
    U32,
    F16,
    F32,
    F64,
}

/// Something that a case writes. It prints as `case.json` spells it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
pub enum Output {
    /// A colour target.
    Color(u32),
    /// The depth target.
    Depth,
    /// A transform feedback buffer.
    Feedback(u32),
    /// Four words: the bytes recorded in each of those buffers.
    FeedbackCounters,
    /// A region of memory, by its place in the list.
    Memory(u32),
    /// Level 0 of the texture with this index.
    Texture(u32),
}

impl TryFrom<String> for Output {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let (name, number) = text.split_at(text.trim_end_matches(char::is_numeric).len());
        match (name, u32::from_str(number)) {
            ("color", Ok(index)) => Ok(Self::Color(index)),
            ("depth", _) if number.is_empty() => Ok(Self::Depth),
            ("feedback", Ok(index)) => Ok(Self::Feedback(index)),
            ("feedback_counters", _) if number.is_empty() => Ok(Self::FeedbackCounters),
            ("memory", Ok(index)) => Ok(Self::Memory(index)),
            ("texture", Ok(index)) => Ok(Self::Texture(index)),
            _ => Err(format!(
                "`{text}` is none of colorN, depth, feedbackN, feedback_counters, memoryN and textureN"
            )),
        }
    }
}

impl fmt::Display for Output {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Color(index) => write!(formatter, "color{index}"),
            Self::Depth => formatter.write_str("depth"),
            Self::Feedback(index) => write!(formatter, "feedback{index}"),
            Self::FeedbackCounters => formatter.write_str("feedback_counters"),
            Self::Memory(index) => write!(formatter, "memory{index}"),
            Self::Texture(index) => write!(formatter, "texture{index}"),
        }
    }
}

impl Element {
    /// The size of one.
    pub const fn bytes(self) -> usize {
        match self {
            Self::U8 => 1,
            Self::F16 => 2,
            Self::U32 | Self::F32 => 4,
            Self::F64 => 8,
        }
    }

    /// The value of the element with these bytes.
    pub fn read(self, bytes: &[u8]) -> f64 {
        let bits = bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
        match self {
            Self::U8 | Self::U32 => bits as f64,
            Self::F16 => half::f16::from_bits(bits as u16).into(),
            Self::F32 => f32::from_bits(bits as u32).into(),
            Self::F64 => f64::from_bits(bits),
        }
    }

    /// A value of this type, for a message.
    pub fn spell(self, value: f64) -> String {
        match self {
            Self::U8 => format!("{value}"),
            Self::U32 => format!("{:#010x}", value as u32),
            Self::F16 | Self::F32 => format!("{:?}", value as f32),
            Self::F64 => format!("{value:?}"),
        }
    }
}
