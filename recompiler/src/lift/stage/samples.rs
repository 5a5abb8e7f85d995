//! `PIXLD`: the samples of a fragment's pixel.

use heaviside_ir::{
    Builder, BuiltIn, Direction, FloatMode, Inst, Op, Place, SupportValue, Type, Value, Variable,
};
use heaviside_isa::{PixelQuery, op};

use super::interpolation::OFFSET_STEPS;
use crate::lift::{Lifted, Lifter};

impl Lifter<'_> {
    pub(in crate::lift) fn pixld(&mut self, pixld: op::Pixld) -> Lifted {
        self.require_fragment()?;
        let sample = self.b.iadd_imm(self.register(pixld.index), pixld.offset as u32);
        let mut flag = Builder::FALSE;
        let value = match pixld.query {
            PixelQuery::SampleCount => self.support(SupportValue::SampleCount),
            PixelQuery::SampleIndex => self.built_in(BuiltIn::SampleId),
            PixelQuery::CoverageMask => self.coverage(),
            PixelQuery::Covered => {
                let (coverage, sample) =
                    (self.coverage(), self.b.bit_and_imm(sample, u32::BITS - 1));
                let shifted = self.b.ushr(coverage, sample);
                flag = self.b.has_bits(shifted, 1);
                self.b.bits_if(flag, u32::MAX)
            }
            PixelQuery::SampleOffset => self.sample_offset(sample),
            PixelQuery::CentroidOffset => {
                self.approximate("the centroid's offset reads as zero");
                Builder::ZERO
            }
        };
        self.set_register(pixld.dest, value);
        self.set_predicate(pixld.dest_predicate, flag);
        Ok(())
    }

    fn coverage(&mut self) -> Value {
        let mask = self.program.declare(Variable::built_in(Direction::Input, BuiltIn::SampleMask));
        let load = Inst::new(Op::LoadInput, Type::U32, [Value::NONE, Builder::ZERO]);
        self.b.number(load.with_place(Place::whole(mask)))
    }

    /// A sample's offset from the pixel's centre, packed as `IPA` takes it.
    fn sample_offset(&mut self, sample: Value) -> Value {
        if sample != self.built_in(BuiltIn::SampleId) {
            self.approximate("another sample's offset is exact only where IPA takes it");
        }
        let position = self.built_in(BuiltIn::SamplePosition);
        let [x, y] = [0, 1].map(|component| {
            let operands = [
                self.b.extract(position, component),
                self.b.float(OFFSET_STEPS),
                self.b.float(-OFFSET_STEPS / 2.0),
            ];
            let steps = self.b.float_op(Op::Fma, FloatMode::empty(), operands);
            self.b.convert(Op::FloatToSigned, Type::U32, steps)
        });
        let half = self.b.constant(16);
        let packed = self.b.insert_field(x, y, half, half);
        self.scratch.stage.interpolants.sample_offset = Some((packed, sample));
        packed
    }
}
