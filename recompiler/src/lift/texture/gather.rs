//! Reads of one component of the four texels that a filter would blend.

use heaviside_ir::{Dimension, Value};

use super::resolve::Handle;
use super::sample::filter_question;
use crate::ErrorKind;
use crate::lift::{Lifted, Lifter};
use crate::texture::{Level, Lookup, Triple};

impl Lifter<'_> {
    /// One component of four texels. With `offsets`, each texel has its own.
    pub(super) fn gather(
        &mut self,
        handle: Handle,
        mut lookup: Lookup,
        component: u32,
        offsets: Option<[Triple; 4]>,
    ) -> Lifted<Value> {
        if !matches!(lookup.dimension, Dimension::D2 | Dimension::D2Array) && !lookup.is_cube() {
            return Err(ErrorKind::Invalid("only 2D and cube textures can be gathered"));
        }
        self.undo_cube_normalisation(&mut lookup);
        if lookup.dimension.is_array() {
            lookup.layer = self.float_layer(lookup.layer);
        }
        let component = if lookup.reference == Value::NONE { component } else { 0 };
        let choice = self.resolve(handle, filter_question(&lookup, true))?;
        self.access_chosen(choice, |lifter, target| {
            let mut lookup = lookup;
            let view = lifter.filtered_view(target, &mut lookup, &mut { Level::ZERO })?;
            let mut texture = lifter.accessor(view);
            let Some(offsets) = offsets else { return Ok(texture.gather(&lookup, component)) };
            // The last texel of a footprint is the one at its origin.
            let texels = offsets.map(|offset| {
                let footprint = texture.gather(&Lookup { offset, ..lookup }, component);
                texture.b.extract(footprint, 3)
            });
            Ok(texture.b.vector(&texels))
        })
    }
}
