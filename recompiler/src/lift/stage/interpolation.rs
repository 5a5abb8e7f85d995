//! `IPA`: the attributes that a fragment stage reads.
//!
//! The guest interpolates a perspective attribute divided by w, and its code multiplies by the
//! reciprocal of the interpolated 1/w. Hosts do both, so the pair cancels wherever it is seen.

use heaviside_ir::{Builder, Inst, Interpolation, Op, Type, Value};
use heaviside_isa::{InterpolationMode, SampleLocation, op};

use crate::attribute::{self, Plane, Word, WordSet, listed_interpolation, words};
use crate::lift::{Lifted, Lifter};

/// An offset is two signed 16-bit counts of this many steps to the pixel.
pub(super) const OFFSET_STEPS: f32 = 4096.0;

#[derive(Debug, Default)]
pub(super) struct Interpolants {
    /// The values that are 1/w, in ascending order.
    inverse_ws: Vec<Value>,
    /// Whether some attribute was left divided by w, for arithmetic to multiply back.
    has_divided: bool,
    /// The offset that `PIXLD` last gave, and its sample.
    pub(super) sample_offset: Option<(Value, Value)>,
}

impl Interpolants {
    pub(super) fn clear(&mut self) {
        self.inverse_ws.clear();
        (self.has_divided, self.sample_offset) = (false, None);
    }
}

/// Where in the pixel an attribute is taken.
#[derive(Clone, Copy)]
enum Site {
    Center,
    Centroid,
    Sample(Value),
    Offset([Value; 2]),
}

impl Lifter<'_> {
    pub(in crate::lift) fn ipa(&mut self, ipa: op::Ipa) -> Lifted {
        self.require_fragment()?;
        let site = match ipa.location {
            SampleLocation::Center => Site::Center,
            SampleLocation::Centroid => Site::Centroid,
            SampleLocation::Offset => self.offset_site(self.register(ipa.sample_offset)),
        };
        let multiplier = match (ipa.mode, self.predicate(ipa.predicate)) {
            (InterpolationMode::Pass | InterpolationMode::Constant, _) | (_, Builder::FALSE) => {
                Value::NONE
            }
            (_, Builder::TRUE) => self.register(ipa.multiplier),
            (_, multiplies) => {
                let one = self.b.float(1.0);
                self.b.select(multiplies, self.register(ipa.multiplier), one)
            }
        };
        let read = |lifter: &mut Self, word| lifter.interpolate(word, ipa.mode, site, multiplier);
        let address = self.attribute_address(ipa.index, ipa.offset, false);
        let mut value = match address.fixed() {
            Some(word) => read(self, word),
            None => {
                let listed = self.header.inputs().map(|address| address as Word / 4);
                let mut chosen = Builder::ZERO;
                self.for_each_named(
                    address,
                    WordSet::from_iter(listed),
                    |lifter, word, is_named| {
                        let value = read(lifter, word);
                        chosen = lifter.b.select(is_named, value, chosen);
                    },
                )?;
                chosen
            }
        };
        if ipa.saturate {
            value = self.b.push(Inst::new(Op::Saturate, Type::F32, [value]));
        }
        self.set_register(ipa.dest, value);
        Ok(())
    }

    fn offset_site(&mut self, packed: Value) -> Site {
        if let Some((_, sample)) =
            self.scratch.stage.interpolants.sample_offset.filter(|&(last, _)| last == packed)
        {
            return Site::Sample(sample);
        }
        Site::Offset([0, 16].map(|first_bit| {
            let steps = self.b.field(packed, first_bit, 16, true);
            if let Some(steps) = self.b.as_constant(steps) {
                return self.b.float(steps as i32 as f32 / OFFSET_STEPS);
            }
            let steps = self.b.convert(Op::SignedToFloat, Type::F32, steps);
            let step = self.b.float(OFFSET_STEPS.recip());
            self.b.pure(Inst::new(Op::FMul, Type::F32, [steps, step]))
        }))
    }

    fn interpolate(
        &mut self,
        word: Word,
        mode: InterpolationMode,
        site: Site,
        multiplier: Value,
    ) -> Value {
        let (mut value, interpolation) = match word {
            words::NOWHERE => (Builder::ZERO, Interpolation::Flat),
            ..words::POSITION | words::FRONT_FACING => {
                (self.input_word(word, Value::NONE), Interpolation::Flat)
            }
            words::POSITION..words::GENERICS | words::POINT_COORD..words::FOG => {
                (self.screen_value(word, site), Interpolation::Linear)
            }
            _ => self.varying_at(word, site),
        };
        // Flat or not, these come out as the host gives them.
        if matches!(mode, InterpolationMode::Constant | InterpolationMode::StateControlled) {
            return value;
        }
        if interpolation == Interpolation::Perspective {
            if self.is_w(multiplier) {
                return value;
            }
            let inverse_w = self.screen_value(words::POSITION + 3, site);
            value = self.b.push(Inst::new(Op::FMul, Type::F32, [value, inverse_w]));
            self.scratch.stage.interpolants.has_divided = true;
        }
        match multiplier {
            Value::NONE => value,
            _ => self.b.push(Inst::new(Op::FMul, Type::F32, [value, multiplier])),
        }
    }

    #[inline]
    fn varying_at(&mut self, word: Word, site: Site) -> (Value, Interpolation) {
        let interpolation = listed_interpolation(&self.header, word).unwrap_or_default();
        let operands = match if interpolation == Interpolation::Flat { Site::Center } else { site }
        {
            Site::Center => return (self.input_word(word, Value::NONE), interpolation),
            Site::Centroid => [Value::NONE; 2],
            Site::Sample(sample) => [sample, Value::NONE],
            Site::Offset(offset) => [Value::NONE, self.b.vector(&offset)],
        };
        // It depends on its operands alone, so the other components can share it.
        let access = attribute::vector_access(Op::InterpolateAttribute, word, operands);
        self.accessing(|lifter| {
            let vector = lifter.b.number(access);
            (attribute::component(lifter.b, vector, word), interpolation)
        })
    }

    /// A built-in that is linear on the screen. Hosts give it only at the centre, so an offset follows its slope.
    fn screen_value(&mut self, word: Word, site: Site) -> Value {
        let center = self.input_word(word, Value::NONE);
        if word < words::POSITION + 2 {
            // No pixel's coordinate comes near this, at any render scale.
            const FURTHEST: f32 = (1 << 24) as f32;
            let is_flipped = word == words::POSITION + 1 && self.guest.y_negate();
            self.b.assume_between(center, if is_flipped { -FURTHEST } else { 0.0 }, FURTHEST);
        }
        let value = match site {
            Site::Offset(offset) => Plane::through(self.b, center).at(self.b, offset),
            _ => center,
        };
        let known = &mut self.scratch.stage.interpolants.inverse_ws;
        if word == words::POSITION + 3 && known.last().is_none_or(|&last| last < value) {
            known.push(value);
        }
        value
    }

    fn is_inverse_w(&self, value: Value) -> bool {
        self.scratch.stage.interpolants.inverse_ws.binary_search(&value).is_ok()
    }

    /// Whether a value is the reciprocal of 1/w.
    fn is_w(&self, value: Value) -> bool {
        self.b.as_binary(value, Op::FDiv).is_some_and(|(dividend, divisor)| {
            self.b.as_constant(dividend) == Some(1f32.to_bits()) && self.is_inverse_w(divisor)
        })
    }

    /// The attribute that a product restores, if its factors are w and an attribute divided by w.
    #[inline(always)]
    pub(in crate::lift) fn restored_attribute(&self, a: Value, b: Value) -> Option<Value> {
        if !self.scratch.stage.interpolants.has_divided {
            return None;
        }
        self.attribute_times_w(a, b)
    }

    #[inline(never)]
    fn attribute_times_w(&self, a: Value, b: Value) -> Option<Value> {
        [(a, b), (b, a)].into_iter().find_map(|(divided, w)| {
            let (attribute, inverse_w) = self.b.as_binary(divided, Op::FMul)?;
            (self.is_inverse_w(inverse_w) && self.is_w(w)).then_some(attribute)
        })
    }
}
