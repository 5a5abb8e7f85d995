//! Reads of one component of the four texels that a filter would blend.

use heaviside_ir::{Builder, Dimension, Feature, Op, Value};

use super::declare::View;
use super::resolve::Wanted;
use super::sample::{Level, Lookup, Triple};
use crate::ErrorKind;
use crate::lift::{Lifted, Lifter};

/// What `nudge_gathers` adds to the coordinates, in texels: half of the finest step of filtering.
const GATHER_NUDGE: f32 = 1.0 / 512.0;

impl Lifter<'_> {
    /// One component of four texels. With `offsets`, each texel has its own.
    pub(super) fn gather(
        &mut self,
        mut lookup: Lookup,
        component: u32,
        offsets: Option<[Triple; 4]>,
    ) -> Lifted<Value> {
        if !matches!(lookup.dimension, Dimension::D2 | Dimension::D2Array) && !lookup.is_cube() {
            return Err(ErrorKind::Invalid("only 2D and cube textures can be gathered"));
        }
        self.undo_cube_normalisation(&mut lookup);
        let choice = self.resolve(lookup.handle, Wanted::texture(lookup.dimension))?;
        self.access_chosen(choice, |lifter, target| {
            let mut lookup = lookup;
            let view = lifter.sampling_view(target, &lookup)?;
            lifter.normalise(view, &mut lookup, &mut { Level::ZERO });
            if lifter.profile.workarounds.nudge_gathers && !lookup.is_cube() {
                let nudge = lifter.b.float(GATHER_NUDGE);
                lifter.move_by_texels(view, &mut lookup, [nudge; 3], Builder::ZERO);
            }
            let Some(offsets) = offsets else {
                return Ok(lifter.gather_view(view, lookup, component));
            };
            // The last texel of a footprint is the one at its origin.
            let texels = offsets.map(|offset| {
                let footprint = lifter.gather_view(view, Lookup { offset, ..lookup }, component);
                lifter.b.extract(footprint, 3)
            });
            Ok(lifter.b.vector(&texels))
        })
    }

    fn gather_view(&mut self, view: View<'_>, mut lookup: Lookup, component: u32) -> Value {
        if lookup.has_offset() && !self.has_portable_offset(&lookup) {
            let is_constant =
                lookup.offset[..2].iter().all(|&offset| self.b.as_constant(offset).is_some());
            if is_constant || !self.profile.features.dynamic_gather_offsets {
                if !is_constant {
                    self.program.fall_back(Feature::DynamicGatherOffsets);
                }
                self.apply_offset(view, &mut lookup, Builder::ZERO);
            }
        }
        let component = if lookup.reference == Value::NONE { component } else { 0 };
        let operands = self.sampling_operands(&lookup);
        let ty = self.program[view.id].component_type.ir_type(4);
        self.texture_op_with(Op::Gather, ty, view, operands, component)
    }
}
