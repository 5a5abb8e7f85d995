//! What a fragment stage gives: the registers at `EXIT`, after the tests that hosts no longer have.

use heaviside_ir::{
    Builder, BuiltIn, ComponentType, Direction, Feature, FloatMode, Inst, Op, Relations, Semantic,
    Stage, SupportValue, Type, Value, Variable,
};
use heaviside_isa::{ProgramHeader, Register, op};

use super::words;
use crate::lift::{Lifted, Lifter};
use crate::{Comparison, ErrorKind};

/// Red, green, blue and alpha; [`Value::NONE`] for one that is not given.
type Color = [Value; 4];

impl Lifter<'_> {
    /// Clips by discarding, on a host without clip distances.
    pub(super) fn begin_fragment(&mut self) -> Lifted {
        let provided = self.scratch.stage.inputs.provided.clip_distances();
        if self.profile.features.clip_distances
            || self.neighbours.previous.is_none()
            || provided == 0
        {
            return Ok(());
        }
        let enabled = self.guest.clip_distances().unwrap_or(provided) & provided;
        let mut is_clipped = Builder::FALSE;
        for element in (0..8).filter(|element| enabled >> element & 1 == 1) {
            let distance = self.input_word(words::CLIP_DISTANCES + element, Value::NONE)?;
            let is_outside = self.b.fcompare(Relations::LESS, distance, Builder::ZERO);
            is_clipped = self.b.or(is_clipped, is_outside);
        }
        if enabled != 0 {
            self.program.fall_back(Feature::ClipDistances);
        }
        self.demote_if(is_clipped);
        Ok(())
    }

    pub(in crate::lift) fn kil(&mut self, kil: op::Kil) -> Lifted {
        self.require_fragment()?;
        let condition = self.condition(kil.condition);
        self.demote_if(condition);
        Ok(())
    }

    pub(super) fn require_fragment(&self) -> Lifted {
        match self.stage {
            Stage::Fragment => Ok(()),
            _ => Err(ErrorKind::Invalid("only a fragment program has pixels")),
        }
    }

    fn demote_if(&mut self, condition: Value) {
        let demote = |builder: &mut Builder| {
            builder.push(Inst::new(Op::Demote, Type::Void, []));
        };
        match condition {
            Builder::FALSE => {}
            Builder::TRUE => demote(self.b),
            _ => self.b.if_then(condition, demote),
        }
    }

    /// Each target in the header takes four registers. The sample mask and the depth have the next two.
    pub(super) fn finish_fragment(&mut self) {
        let mut next = Register(0);
        let mut colors = [[Value::NONE; 4]; ProgramHeader::COLOR_TARGETS as usize];
        for (target, color) in (0..).zip(&mut colors) {
            let mask = self.header.color_mask(target);
            if mask != 0 {
                let registers: Color = self.registers(next);
                *color = std::array::from_fn(|at| {
                    if mask >> at & 1 == 1 { registers[at] } else { Value::NONE }
                });
                next = next.offset(4);
            }
        }
        if let Some(alpha) = colors[0][3].present() {
            self.test_alpha(alpha);
        }
        self.store_colors(colors);
        if self.header.writes_sample_mask() {
            let mask =
                self.program.declare(Variable::built_in(Direction::Output, BuiltIn::SampleMask));
            self.store_port(mask, Builder::ZERO, &[self.register(next)]);
        }
        if self.header.writes_depth() {
            let depth =
                self.program.declare(Variable::built_in(Direction::Output, BuiltIn::FragDepth));
            self.store_port(depth, Value::NONE, &[self.register(next.offset(1))]);
        }
    }

    fn store_colors(&mut self, colors: [Color; 8]) {
        let is_given = |color: &Color| *color != [Value::NONE; 4];
        let zeroes = self.profile.workarounds.zero_unwritten_outputs;
        if (is_given(&colors[1]) || zeroes) && self.guest.dual_source_blending() {
            let second = colors[1]
                .map(|value| if zeroes { value.present().unwrap_or(Builder::ZERO) } else { value });
            let first = Semantic::Location { location: 0, component: 0 };
            self.store_color(0, first, ComponentType::Float, colors[0]);
            self.store_color(0, Semantic::SecondBlendSource, ComponentType::Float, second);
            return;
        }
        let is_shared = !self.header.multiple_render_targets() && is_given(&colors[0]);
        for target in 0..colors.len() as u8 {
            let color = colors[if is_shared { 0 } else { target.into() }];
            if !is_given(&color) {
                continue;
            }
            // An output without a target does no harm, and alpha-to-coverage reads the first even then.
            let unbound = (!is_shared || target == 0).then_some(ComponentType::Float);
            if let Some(component_type) = self.guest.target_type(target).or(unbound) {
                self.store_color(
                    target,
                    Semantic::Location { location: target, component: 0 },
                    component_type,
                    color,
                );
            }
        }
    }

    fn store_color(
        &mut self,
        target: u8,
        semantic: Semantic,
        component_type: ComponentType,
        mut color: Color,
    ) {
        if !self.profile.features.bgra_targets && self.guest.target_is_bgra(target) {
            self.program.fall_back(Feature::BgraTargets);
            color.swap(0, 2);
        }
        let variable = Variable {
            semantic,
            ..Variable::at_location(Direction::Output, target, component_type, 4)
        };
        let variable = self.program.declare(variable);
        self.store_port(variable, Value::NONE, &color);
    }

    /// The alpha test, and the dithering of alpha into coverage. Integer targets have neither.
    fn test_alpha(&mut self, alpha: Value) {
        if self
            .guest
            .target_type(0)
            .is_some_and(|component_type| component_type != ComponentType::Float)
        {
            return;
        }
        let mut fails = Builder::FALSE;
        if let Some(comparison) = self.guest.alpha_test() {
            let reference = self.support(SupportValue::AlphaReference);
            fails = self.b.fcompare(passing_relations(comparison).complement(), alpha, reference);
        }
        if self.guest.alpha_to_coverage_dither() {
            self.approximate("alpha is dithered over whole pixels, not over samples");
            let threshold = self.dither_threshold();
            let is_uncovered =
                self.b.fcompare(Relations::LESS | Relations::UNORDERED, alpha, threshold);
            fails = self.b.or(fails, is_uncovered);
        }
        self.demote_if(fails);
    }

    /// The pixel's entry in a two-by-two Bayer matrix: 1, 5, 7 and 3 eighths.
    fn dither_threshold(&mut self) -> Value {
        let position = self.built_in(BuiltIn::FragCoord);
        let [x, y] = [0, 1].map(|component| {
            let coordinate = self.b.extract(position, component);
            let pixel = self.b.convert(Op::FloatToUnsigned, Type::U32, coordinate);
            self.b.bit_and_imm(pixel, 1)
        });
        let diagonal = self.b.bit_xor(x, y);
        let high = self.b.shl_imm(diagonal, 1);
        let rank = self.b.bit_or(high, y);
        let operands = [
            self.b.convert(Op::UnsignedToFloat, Type::F32, rank),
            self.b.float(0.25),
            self.b.float(0.125),
        ];
        self.b.float_op(Op::Fma, FloatMode::empty(), operands)
    }
}

fn passing_relations(comparison: Comparison) -> Relations {
    match comparison {
        Comparison::Never => Relations::empty(),
        Comparison::Less => Relations::LESS,
        Comparison::Equal => Relations::EQUAL,
        Comparison::LessEqual => Relations::LESS | Relations::EQUAL,
        Comparison::Greater => Relations::GREATER,
        Comparison::NotEqual => Relations::EQUAL.complement(),
        Comparison::GreaterEqual => Relations::GREATER | Relations::EQUAL,
        Comparison::Always => Relations::all(),
    }
}
