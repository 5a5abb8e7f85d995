//! Questions about a texture: its size, and the level that a sample would use.

use heaviside_ir::{
    Builder, Dimension, Op, Stage, Texture, TextureKind, TextureOperands, Type, Value,
};
use heaviside_isa::{TextureQuery, op};

use super::arguments::{Arguments, dimension_of, position_count};
use super::declare::{Target, View};
use super::instructions::LEVEL_STEPS;
use super::resolve::Wanted;
use super::sample::Level;
use crate::lift::{Lifted, Lifter};

impl Lifter<'_> {
    pub(in crate::lift) fn txq(&mut self, op: op::Txq) -> Lifted {
        let mut arguments = Arguments::new(op.a, usize::MAX, op.a);
        let handle = self.handle_argument(op.handle, &mut arguments);
        let level = self.argument(&mut arguments);
        let answers = match op.query {
            TextureQuery::Dimension | TextureQuery::TextureType => {
                let choice = self.resolve(handle, Wanted { dimension: None, is_image: false })?;
                self.access_chosen(choice, |lifter, target| {
                    let view = lifter.query_view(target)?;
                    let answers = match op.query {
                        TextureQuery::Dimension => lifter.size_and_levels(view, level, op.mask),
                        _ => lifter.sample_count(view, op.mask),
                    };
                    Ok(lifter.b.vector(&answers))
                })?
            }
            _ => self.unknown_answers("sample positions and the state of a sampler read as zero"),
        };
        self.set_texel(op.dest, op.mask, answers);
        Ok(())
    }

    /// Gives the level computed, which has a sign, and then the level accessed.
    pub(in crate::lift) fn tmml(&mut self, op: op::Tmml) -> Lifted {
        let dimension = dimension_of(op.dimension)?;
        let mut arguments = Arguments::new(op.a, position_count(dimension), op.b);
        let mut lookup =
            self.lookup_arguments(op.handle, dimension, dimension.is_array(), &mut arguments);
        if op.mask > 0b11 {
            self.approximate("the anisotropy that TMML gives reads as zero");
        }
        let mut answers = [Builder::ZERO; 4];
        // Other stages have no derivatives, and sample the first level.
        if self.stage == Stage::Fragment {
            self.undo_cube_normalisation(&mut lookup);
            let choice = self.resolve(lookup.handle, Wanted::texture(dimension))?;
            let levels = self.access_chosen(choice, |lifter, target| {
                let (view, mut lookup) = (lifter.sampling_view(target, &lookup)?, lookup);
                lifter.normalise(view, &mut lookup, &mut { Level::ZERO });
                Ok(lifter.implicit_levels(view, &lookup))
            })?;
            for (answer, position) in answers.iter_mut().zip([1, 0]) {
                let level = self.b.extract(levels, position);
                *answer = self.fixed_point_level(level);
            }
        }
        let answers = self.b.vector(&answers);
        self.set_texel(op.dest, op.mask, answers);
        Ok(())
    }

    pub(in crate::lift) fn txa(&mut self, op: op::Txa) {
        let answers =
            self.unknown_answers("TXA reads as zero: no host keeps virtual coverage samples");
        self.set_texel(op.dest, op.mask, answers);
    }

    fn unknown_answers(&mut self, approximation: &'static str) -> Value {
        self.approximate(approximation);
        self.b.vector(&[Builder::ZERO; 4])
    }

    /// The level in 16 bits. Without derivatives it is minus infinity, so it must be bounded.
    fn fixed_point_level(&mut self, level: Value) -> Value {
        let [scale, lowest, highest] =
            [LEVEL_STEPS, i16::MIN.into(), i16::MAX.into()].map(|float| self.b.float(float));
        let steps = self.loose_op(Op::FMul, [level, scale]);
        let steps = self.loose_op(Op::RoundEven, [steps]);
        let steps = self.loose_op(Op::FMax, [steps, lowest]);
        let steps = self.loose_op(Op::FMin, [steps, highest]);
        self.b.convert(Op::FloatToSigned, Type::U32, steps)
    }

    /// The instruction does not say what the texture is. A declaration that samples it serves, if there is one.
    fn query_view<'t>(&mut self, target: &'t Target) -> Lifted<View<'t>> {
        let plain = target.texture(Dimension::D2);
        let is_sampled =
            |known: &&Texture| known.source == plain.source && known.kind == TextureKind::Combined;
        let mut known = self.program.textures.iter().filter(is_sampled).copied();
        let texture = match target.shape {
            Some(shape) => {
                let multisample = shape.multisample && shape.dimension.coordinates() == 2;
                let own = Texture { dimension: shape.dimension, multisample, ..plain };
                known
                    .find(|known| {
                        (known.dimension, known.multisample) == (own.dimension, multisample)
                    })
                    .unwrap_or(own)
            }
            None => known.next().unwrap_or(plain),
        };
        self.view(target, texture)
    }

    fn size_and_levels(&mut self, view: View<'_>, level: Value, mask: u8) -> [Value; 4] {
        let Texture { dimension, multisample, .. } = self.program[view.id];
        let [width, height, depth] =
            if mask & 0b111 == 0 { [Builder::ZERO; 3] } else { self.guest_size(view, level) };
        let levels = if multisample || dimension == Dimension::Buffer {
            self.b.constant(1)
        } else {
            self.texture_op(Op::TextureLevels, Type::U32, view, TextureOperands::default())
        };
        [width, height, depth, levels]
    }

    fn sample_count(&mut self, view: View<'_>, mask: u8) -> [Value; 4] {
        if mask & !0b100 != 0 {
            self.approximate("of a texture's type, all but the number of samples reads as zero");
        }
        let samples = if self.program[view.id].multisample {
            self.texture_op(Op::TextureSamples, Type::U32, view, TextureOperands::default())
        } else {
            self.b.constant(1)
        };
        [Builder::ZERO, Builder::ZERO, samples, Builder::ZERO]
    }
}
