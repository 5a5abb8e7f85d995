//! Questions about a texture: its size, and the level that a sample would use.

use heaviside_ir::{
    Builder, Dimension, Op, Source, Stage, Texture, TextureKind, TextureOperands, Type, Value,
};
use heaviside_isa::{TextureQuery, op};

use super::arguments::{Arguments, dimension_of, position_count};
use super::instructions::LEVEL_STEPS;
use super::resolve::{Choice, Handle, Target};
use super::sample::filter_question;
use crate::lift::{Lifted, Lifter};
use crate::texture::{Level, TextureQuestion, TextureUse, View, loose_op};

impl Lifter<'_> {
    pub(in crate::lift) fn txq(&mut self, op: op::Txq) -> Lifted {
        let mut arguments = Arguments::new(op.a, usize::MAX, op.a);
        let handle = self.handle_argument(op.handle, &mut arguments);
        let level = self.argument(&mut arguments);
        let answers = match op.query {
            TextureQuery::Dimension | TextureQuery::TextureType => {
                let choice = self.resolve_query(handle)?;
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
        let (handle, mut lookup) =
            self.lookup_arguments(op.handle, dimension, dimension.is_array(), &mut arguments);
        if op.mask > 0b11 {
            self.approximate("the anisotropy that TMML gives reads as zero");
        }
        let mut answers = [Builder::ZERO; 4];
        // Other stages have no derivatives, and sample the first level.
        if self.stage == Stage::Fragment {
            self.undo_cube_normalisation(&mut lookup);
            let choice = self.resolve(handle, filter_question(&lookup, false))?;
            let levels = self.access_chosen(choice, |lifter, target| {
                let mut lookup = lookup;
                let view = lifter.filtered_view(target, &mut lookup, &mut { Level::ZERO })?;
                Ok(lifter.accessor(view).implicit_levels(&lookup))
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
        let steps = loose_op(self.b, Op::FMul, [level, scale]);
        let steps = loose_op(self.b, Op::RoundEven, [steps]);
        let steps = loose_op(self.b, Op::FMax, [steps, lowest]);
        let steps = loose_op(self.b, Op::FMin, [steps, highest]);
        self.b.convert(Op::FloatToSigned, Type::U32, steps)
    }

    /// The instruction does not say what the texture is. Where the guest does not either, it is
    /// what an earlier instruction took it for, or else 2D.
    fn resolve_query(&mut self, handle: Handle) -> Lifted<Choice> {
        let source = self.likely_source(handle);
        let (dimension, multisample) = self
            .sampled_declarations(source)
            .next()
            .map_or((Dimension::D2, false), |known| (known.dimension, known.multisample));
        self.resolve(
            handle,
            TextureQuestion { usage: TextureUse::Query { multisample }, dimension },
        )
    }

    fn sampled_declarations(&self, source: Source) -> impl Iterator<Item = Texture> {
        let near = self.scratch.texture.declarations.near(source).map(|id| self.program[id]);
        near.filter(move |known| known.source == source && known.kind == TextureKind::Combined)
    }

    /// A declaration that samples the texture serves, if there is one.
    fn query_view(&mut self, target: &Target) -> Lifted<View> {
        let own = target.texture();
        let known = self.sampled_declarations(own.source).find(|known| {
            (known.dimension, known.multisample, known.component_type, known.count)
                == (own.dimension, own.multisample, own.component_type, own.count)
        });
        self.view(target, known.unwrap_or(own))
    }

    /// An axis that the texture lacks reads zero, and so does every axis of a level that it lacks.
    fn size_and_levels(&mut self, view: View, level: Value, mask: u8) -> [Value; 4] {
        let levels = self.accessor(view).levels();
        let mut size = [Builder::ZERO; 3];
        if mask & 0b111 != 0 {
            size = self.guest_size(view, level);
            if self.accessor(view).has_levels() && self.b.as_constant(level) != Some(0) {
                let exists = self.b.ult(level, levels);
                size = size.map(|texels| self.b.select(exists, texels, Builder::ZERO));
            }
        }
        let [width, height, depth] = size;
        [width, height, depth, levels]
    }

    fn sample_count(&mut self, view: View, mask: u8) -> [Value; 4] {
        if mask & !0b100 != 0 {
            self.approximate("of a texture's type, all but the number of samples reads as zero");
        }
        let samples = if self.program[view.id].multisample {
            self.accessor(view).op(Op::TextureSamples, Type::U32, TextureOperands::default())
        } else {
            self.b.constant(1)
        };
        [Builder::ZERO, Builder::ZERO, samples, Builder::ZERO]
    }
}
