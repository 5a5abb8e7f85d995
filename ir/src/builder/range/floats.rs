//! Cheap bounds on the value of a float, which make the guards of a conversion needless.

use crate::{Builder, Op, Value};

/// How many definitions deep a question looks, which keeps its cost constant.
const DEPTH: u32 = 5;

/// The values that a float can have, whatever the rounding, and whether or not denormals are flushed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FloatRange {
    /// No value is less.
    pub low: f32,
    /// No value is greater.
    pub high: f32,
    /// Whether it may be NaN instead.
    pub may_be_nan: bool,
}

impl FloatRange {
    /// Nothing is known.
    pub const ANY: Self = Self { low: f32::NEG_INFINITY, high: f32::INFINITY, may_be_nan: true };

    const fn between(low: f32, high: f32) -> Self {
        Self { low, high, may_be_nan: false }
    }

    /// Around results that were rounded to nearest here, but may be rounded otherwise or flushed.
    fn around(low: f32, high: f32) -> Self {
        let below = |bound: f32| match bound {
            0.0..=f32::MIN_POSITIVE => 0.0,
            _ => bound.next_down(),
        };
        Self::between(below(low), -below(-high))
    }

    fn finite(self) -> Option<Self> {
        (!self.may_be_nan && self.low.is_finite() && self.high.is_finite()).then_some(self)
    }

    fn negated(self) -> Self {
        Self { low: -self.high, high: -self.low, ..self }
    }

    fn union(self, other: Self) -> Self {
        Self {
            low: self.low.min(other.low),
            high: self.high.max(other.high),
            may_be_nan: self.may_be_nan || other.may_be_nan,
        }
    }

    /// The range of a maximum that prefers the operand that is not NaN.
    fn max(self, other: Self) -> Self {
        let floor = |range: Self| if range.may_be_nan { f32::NEG_INFINITY } else { range.low };
        Self {
            low: floor(self).max(floor(other)),
            high: self.high.max(other.high),
            may_be_nan: self.may_be_nan && other.may_be_nan,
        }
    }

    fn plus(self, other: Self) -> Self {
        Self::around(self.low + other.low, self.high + other.high)
    }

    fn times(self, other: Self) -> Self {
        let corners = [self.low, self.high].map(|a| [a * other.low, a * other.high]);
        let corners = corners.as_flattened().iter().copied();
        let low = corners.clone().fold(f32::INFINITY, f32::min);
        let high = corners.fold(f32::NEG_INFINITY, f32::max);
        let mut product = Self::around(low, high);
        // A product that vanished here may be a denormal of either sign when rounded away from zero.
        if self.low < 0.0 || other.low < 0.0 {
            product.low = product.low.min(-f32::MIN_POSITIVE);
        }
        product.high = product.high.max(f32::MIN_POSITIVE);
        product
    }
}

impl Builder {
    /// Bounds on a word that is read as a float.
    pub fn float_range(&self, value: Value) -> FloatRange {
        let is_analysed = self.optimize && self.ty(value).is_words();
        is_analysed.then(|| self.range(value, DEPTH)).flatten().unwrap_or(FloatRange::ANY)
    }

    /// Says that a float just made is a number from `low` to `high`.
    pub fn assume_between(&mut self, float: Value, low: f32, high: f32) {
        if self.assumed_ranges.last().is_none_or(|&(last, _)| last < float) {
            self.assumed_ranges.push((float, FloatRange::between(low, high)));
        }
    }

    fn range(&self, value: Value, depth: u32) -> Option<FloatRange> {
        let (inst, depth) = (self.inst(value), depth.checked_sub(1)?);
        if let Ok(position) = self.assumed_ranges.binary_search_by_key(&value, |&(float, _)| float)
        {
            return Some(self.assumed_ranges[position].1);
        }
        let any = |position| self.range(inst.operand(position), depth).unwrap_or(FloatRange::ANY);
        let finite = |position| any(position).finite();
        Some(match inst.op {
            Op::Const => {
                let constant = f32::from_bits(inst.word());
                let flushed = if constant.is_subnormal() { 0.0 } else { constant };
                FloatRange::between(constant.min(flushed), constant.max(flushed)).finite()?
            }
            Op::Saturate => FloatRange::between(0.0, 1.0),
            Op::UnsignedToFloat | Op::SignedToFloat if self.ty(inst.operand(0)).is_words() => {
                match self.upper_bound(inst.operand(0)) {
                    bound if inst.op == Op::SignedToFloat && (bound as i32) < 0 => {
                        FloatRange::between(i32::MIN as f32, i32::MAX as f32)
                    }
                    bound => FloatRange::around(0.0, bound as f32),
                }
            }
            Op::Floor | Op::Ceil | Op::Trunc | Op::RoundEven => {
                let range = any(0);
                FloatRange { low: range.low.floor(), high: range.high.ceil(), ..range }
            }
            Op::FNeg => any(0).negated(),
            Op::FAbs => {
                let range = any(0);
                FloatRange { low: 0.0, high: range.high.max(-range.low), ..range }
            }
            Op::FMax => any(0).max(any(1)),
            Op::FMin => any(0).negated().max(any(1).negated()).negated(),
            Op::Select => any(1).union(any(2)),
            Op::FAdd => finite(0)?.plus(finite(1)?),
            Op::FSub => finite(0)?.plus(finite(1)?.negated()),
            Op::FMul => finite(0)?.times(finite(1)?),
            Op::Fma => finite(0)?.times(finite(1)?).finite()?.plus(finite(2)?),
            _ => return None,
        })
    }
}
