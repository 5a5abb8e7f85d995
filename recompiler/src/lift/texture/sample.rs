//! Filtered samples, whichever instruction asks for them.

use heaviside_ir::{Builder, Dimension, Op, Stage, Texture, TextureId, Type, Value};

use super::resolve::{Choice, Handle, Target};
use crate::ErrorKind;
use crate::lift::{Lifted, Lifter};
use crate::texture::{
    Level, Lookup, TextureQuestion, TextureUse, View, implicit_gradients, is_uniform, loose_op,
};

pub(super) fn filter_question(lookup: &Lookup, gathers: bool) -> TextureQuestion {
    let usage = TextureUse::Filter { gathers, compares: lookup.reference != Value::NONE };
    TextureQuestion { usage, dimension: lookup.dimension }
}

/// All that decides how a bound texture is declared for a sample, in one word.
#[inline]
fn plain_key(handle: Handle, lookup: &Lookup) -> Option<u32> {
    let Handle::Bound(word) = handle else { return None };
    let compares = lookup.reference != Value::NONE;
    Some(u32::from(word) << 16 | (lookup.dimension as u32) << 1 | u32::from(compares))
}

impl Lifter<'_> {
    /// Four components, or one with a depth reference. `lowest` is the level below which none is used.
    #[inline]
    pub(super) fn sample(
        &mut self,
        handle: Handle,
        mut lookup: Lookup,
        mut level: Level,
        lowest: Value,
    ) -> Lifted<Value> {
        if matches!(level, Level::Implicit(_)) && self.stage != Stage::Fragment {
            level = Level::ZERO;
        }
        if !matches!(level, Level::Gradients(_)) {
            self.undo_cube_normalisation(&mut lookup);
        }
        if lookup.dimension.is_array() {
            lookup.layer = self.float_layer(lookup.layer);
        }
        let key = plain_key(handle, &lookup).filter(|_| lowest == Value::NONE);
        match key.and_then(|key| self.plain_texture(key)) {
            Some(id) => Ok(self.accessor(View::whole(id)).sample(&lookup, &level)),
            None => self.resolve_and_sample(handle, lookup, level, lowest, key),
        }
    }

    /// The declaration of a bound texture, if a sample like this one has needed nothing special of it.
    #[inline]
    fn plain_texture(&self, key: u32) -> Option<TextureId> {
        let plain = &self.scratch.texture.plain;
        Some(plain[plain.binary_search_by_key(&key, |&(known, _)| known).ok()?].1)
    }

    #[inline(never)]
    fn resolve_and_sample(
        &mut self,
        handle: Handle,
        lookup: Lookup,
        mut level: Level,
        lowest: Value,
        plain_key: Option<u32>,
    ) -> Lifted<Value> {
        if lookup.reference != Value::NONE && lookup.dimension == Dimension::D3 {
            return Err(ErrorKind::Invalid("a 3D texture has no depth to compare"));
        }
        let choice = self.resolve(handle, filter_question(&lookup, false))?;
        if let (Choice::Switch(selector), Level::Implicit(bias)) = (choice, level)
            && !is_uniform(self.b, selector)
        {
            // The lanes of a quad may part ways in the switch.
            level = implicit_gradients(self.b, &lookup, bias);
        }
        self.access_chosen(choice, |lifter, target| {
            let is_plain =
                !target.traits.unnormalized && target.traits.dimension == lookup.dimension;
            let (mut lookup, mut level) = (lookup, level);
            let view = lifter.filtered_view(target, &mut lookup, &mut level)?;
            if let Some(key) = plain_key.filter(|_| is_plain) {
                let plain = &mut lifter.scratch.texture.plain;
                plain.insert(plain.partition_point(|&(known, _)| known < key), (key, view.id));
            }
            let mut texture = lifter.accessor(view);
            if lowest != Value::NONE {
                level = texture.raise_level(&lookup, level, lowest);
            }
            Ok(texture.sample(&lookup, &level))
        })
    }

    /// Declares a target for an access through its sampler, and fits the operands to it.
    pub(super) fn filtered_view(
        &mut self,
        target: &Target,
        lookup: &mut Lookup,
        level: &mut Level,
    ) -> Lifted<View> {
        let texture = Texture { shadow: lookup.reference != Value::NONE, ..target.texture() };
        let view = self.view(target, texture)?;
        lookup.reshape(texture.dimension, level);
        if target.traits.unnormalized {
            self.normalise(view, lookup, level);
        }
        Ok(view)
    }

    /// Makes coordinates that count texels run from 0 to 1, as those of the IR do.
    fn normalise(&mut self, view: View, lookup: &mut Lookup, level: &mut Level) {
        let size = self.guest_size(view, Builder::ZERO);
        for (axis, texels) in size.into_iter().enumerate().take(lookup.dimension.coordinates()) {
            let texels = self.b.convert(Op::UnsignedToFloat, Type::F32, texels);
            let mut divide =
                |value: &mut Value| *value = loose_op(self.b, Op::FDiv, [*value, texels]);
            divide(&mut lookup.coordinates[axis]);
            if let Level::Gradients(gradients) = level {
                gradients.iter_mut().for_each(|gradient| divide(&mut gradient[axis]));
            }
        }
    }
}
