//! The keys of yuzu's graphics pipelines, which hold the state of the draw.

use heaviside::{Api, AttributeType, FeedbackBuffer, InputTopology};
use heaviside_registers::{Primitive, decode};

use super::layout::Layout;
use crate::Result;
use crate::bytes::{Fields, bits};
use crate::draft::Draft;

/// The program hashes, and the word of flags that follows them.
pub(super) const KEY_HEAD_BYTES: usize = 52;

impl Layout {
    /// The length of the graphics key that starts so.
    pub(super) fn key_bytes(self, head: &[u8]) -> Result<u64> {
        let flags = head.u32(48)?;
        let (has_feedback, has_dynamic_input) = (is_set(flags, 6), is_set(flags, 5));
        // A short key ends before the state that the host sets dynamically.
        Ok(match self.has_short_keys && !has_feedback {
            false => self.whole_key_bytes,
            true if has_dynamic_input && is_set(flags, 3) => self.shifted(112),
            true if has_dynamic_input => self.shifted(152),
            true if is_set(flags, 0) => self.shifted(408),
            true => self.shifted(472),
        })
    }

    pub(super) fn read_graphics_key(self, key: &[u8], draft: &mut Draft) -> Result<()> {
        let first = key.u32(48)?;
        let (topology, tessellation, feedback) = match self.api {
            Api::OpenGl => {
                draft.state.early_fragment_tests = is_set(first, 1);
                (bits(first, 2, 4), bits(first, 6, 5), is_set(first, 0).then_some(64))
            }
            Api::Vulkan => {
                self.read_vulkan_state(key, draft)?;
                let feedback = is_set(first, 6).then_some(self.shifted(472));
                (bits(first, 24, 4), bits(first, 10, 5), feedback)
            }
        };
        draft.input_topology = Primitive::decode(topology)?.input_topology();
        if draft.input_topology.is_none() {
            let (primitive, spacing) = (bits(tessellation, 0, 2), bits(tessellation, 2, 2));
            // The hardware's winding is for a domain whose origin is at the top.
            let clockwise = !is_set(tessellation, 4);
            draft.tessellation =
                Some(decode::tessellation_of_fields(primitive, spacing, clockwise)?);
        }
        if let Some(offset) = feedback {
            draft.state.transform_feedback = feedback_buffers(key.after(offset)?)?;
        }
        // The key does not say where the point size comes from, but the programs do.
        let mut headers = draft.programs.iter().filter_map(|program| program.header);
        draft.state.fixed_point_size = draft.input_topology == Some(InputTopology::Points)
            && !headers.any(|header| header.writes_attribute(0x6c));
        Ok(())
    }

    /// An offset in yuzu's Vulkan key, past the place where later keys have the driver's version.
    fn shifted(self, offset: u64) -> u64 {
        offset + if self.has_driver_version { 8 } else { 0 }
    }

    fn read_vulkan_state(self, key: &[u8], draft: &mut Draft) -> Result<()> {
        let (first, second, formats) = (key.u32(48)?, key.u32(52)?, key.array::<8>(56)?);
        let state = &mut draft.state;
        state.depth_from_minus_one = is_set(first, 7);
        state.dual_source_blending = self.has_driver_version && is_set(first, 21);
        state.alpha_test = decode::alpha_test(decode::OPENGL_NEVER + bits(second, 1, 3))?;
        state.early_fragment_tests = is_set(second, 4);
        state.y_negate = is_set(second, 11);
        state.bgra_targets = (formats.iter().rev())
            .fold(0, |mask, &format| mask << 1 | u8::from(decode::is_bgra_target(format)));
        draft.target_types = Some(formats.map(decode::target_type));

        use AttributeType::*;
        let (is_dynamic, dynamic_types) = (is_set(first, 5), key.u64(self.shifted(104))?);
        let types = draft.attribute_types.insert([Disabled; 32]);
        for (index, attribute_type) in (0..).zip(types) {
            let word = if is_dynamic { 0 } else { key.u32(self.shifted(152) + 4 * index)? };
            *attribute_type = if is_dynamic {
                [Disabled, Float, Sint, Uint][(dynamic_types >> (2 * index) & 3) as usize]
            } else if is_set(word, 0) {
                decode::attribute_type(bits(word, 20, 3))
            } else {
                Disabled
            };
        }
        Ok(())
    }
}

fn is_set(word: u32, bit: u32) -> bool {
    bits(word, bit, 1) == 1
}

fn feedback_buffers(state: &[u8]) -> Result<Vec<FeedbackBuffer>> {
    let buffer = |index: u64| {
        let [stream, count, stride] = state.triple(12 * index)?;
        Ok(decode::feedback_buffer(stream, stride, count, state.range(48 + 128 * index, 128_u32)?))
    };
    (0..4).map(buffer).collect()
}
