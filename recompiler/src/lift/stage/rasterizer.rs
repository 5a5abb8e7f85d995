//! The built-in outputs of the last stage that makes vertices, and the engine state that alters them.

use heaviside_ir::{
    Builder, BuiltIn, Direction, Feature, FloatMode, Op, OutputTopology, Stage, SupportValue,
    Value, VariableId,
};
use heaviside_isa::ProgramHeader;

use super::words::{self, Word};
use crate::lift::{Lifted, Lifter};

/// The highest of the guest's sixteen viewports.
const LAST_VIEWPORT: u32 = 15;

/// How each vertex is altered on its way out. A variable is present only if it is altered.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Adjustments {
    position: Option<VariableId>,
    halves_depth: bool,
    is_in_pixels: bool,
    point_size: Option<VariableId>,
    is_size_fixed: bool,
    is_size_scaled: bool,
    /// The viewport index, where it stands in for the mask.
    viewport: Option<VariableId>,
}

/// Whether a program sets what only a geometry stage can, on a host without `vertex_layer_and_viewport`.
pub(crate) fn routes_primitives(header: &ProgramHeader) -> bool {
    let words = [words::LAYER, words::VIEWPORT_INDEX, words::VIEWPORT_MASK];
    words.iter().any(|&word| header.writes_attribute(4 * word as u32))
}

impl Lifter<'_> {
    /// Whether the stage's vertices go to the rasteriser. Ask last: it may add to the key.
    pub(super) fn feeds_rasterizer(&mut self) -> bool {
        self.neighbours.is_linked
            || self.stage == Stage::Geometry
            || self.guest.feeds_rasterizer(self.stage)
    }

    pub(super) fn declare_rasterizer_outputs(&mut self) -> Lifted {
        self.declare_position();
        self.declare_point_size();
        self.declare_routing();
        self.declare_clip_distances()
    }

    fn add_built_in_output(&mut self, built_in: BuiltIn, word: Word) -> VariableId {
        let port = self.built_in_port(Direction::Output, built_in, word);
        self.scratch.stage.outputs.add(port);
        port.variable
    }

    fn declare_position(&mut self) {
        let position = self.add_built_in_output(BuiltIn::Position, words::POSITION);
        let halves_depth =
            !self.profile.features.depth_clip_control && self.guest.depth_from_minus_one();
        let is_in_pixels = self.guest.viewport_transform_off();
        if (halves_depth || is_in_pixels) && self.feeds_rasterizer() {
            let adjustments = &mut self.scratch.stage.adjustments;
            *adjustments = Adjustments {
                position: Some(position),
                halves_depth,
                is_in_pixels,
                ..*adjustments
            };
            if halves_depth {
                self.program.fall_back(Feature::DepthClipControl);
            }
        }
    }

    fn declare_point_size(&mut self) {
        let may_be_points = self.stage != Stage::Geometry
            || self.program.modes.output_topology == OutputTopology::Points;
        let is_size_fixed =
            may_be_points && self.guest.fixed_point_size() && self.feeds_rasterizer();
        if !is_size_fixed && !self.scratch.stage.outputs.listed.contains(words::POINT_SIZE) {
            return;
        }
        let variable = self.add_built_in_output(BuiltIn::PointSize, words::POINT_SIZE);
        let is_size_scaled = self.guest.resolution_scaling() && self.feeds_rasterizer();
        let point_size = (is_size_fixed || is_size_scaled).then_some(variable);
        let adjustments = &mut self.scratch.stage.adjustments;
        *adjustments = Adjustments { point_size, is_size_fixed, is_size_scaled, ..*adjustments };
    }

    /// Declares the layer and the viewport. Where the stage cannot have them, a geometry stage follows.
    fn declare_routing(&mut self) {
        let listed = self.scratch.stage.outputs.listed;
        if self.stage != Stage::Geometry && !self.profile.features.vertex_layer_and_viewport {
            return;
        }
        if listed.contains(words::LAYER) {
            self.add_built_in_output(BuiltIn::Layer, words::LAYER);
        }
        if listed.contains(words::VIEWPORT_MASK) && self.profile.features.viewport_mask {
            let port = self.element_port(
                Direction::Output,
                BuiltIn::ViewportMask,
                0,
                words::VIEWPORT_MASK,
            );
            self.scratch.stage.outputs.add(port);
        } else if listed.contains(words::VIEWPORT_MASK) {
            let viewport = self.add_built_in_output(BuiltIn::ViewportIndex, words::VIEWPORT_MASK);
            self.scratch.stage.adjustments.viewport = Some(viewport);
            self.program.fall_back(Feature::ViewportMask);
        } else if listed.contains(words::VIEWPORT_INDEX) {
            self.add_built_in_output(BuiltIn::ViewportIndex, words::VIEWPORT_INDEX);
        }
    }

    /// Vulkan clips by every distance that is declared, so those that are not enabled become zero.
    fn declare_clip_distances(&mut self) -> Lifted {
        let listed = self.scratch.stage.outputs.listed.clip_distances();
        let zeroes = self.profile.workarounds.zero_unwritten_outputs;
        if listed == 0 && !zeroes {
            return Ok(());
        }
        let enabled =
            self.guest.clip_distances().filter(|_| self.feeds_rasterizer()).unwrap_or(listed);
        if !self.profile.features.clip_distances {
            // A linked fragment stage has asked for them as varyings, and discards by them.
            return self.require(
                enabled & listed == 0 || self.neighbours.next.is_some(),
                Feature::ClipDistances,
            );
        }
        let declared = if zeroes { enabled } else { enabled & listed };
        for element in 0..(u8::BITS - declared.leading_zeros()) as usize {
            let word = if enabled >> element & 1 == 1 {
                words::CLIP_DISTANCES + element
            } else {
                words::NOWHERE
            };
            let port = self.clip_port(Direction::Output, declared, element, word);
            self.scratch.stage.outputs.add(port);
            if zeroes {
                self.scratch.stage.outputs.hold(word, Builder::ZERO);
            }
        }
        Ok(())
    }

    /// Completes the outputs of one vertex.
    pub(super) fn finish_vertex(&mut self) -> Lifted {
        self.hold_defaults();
        let adjustments = self.scratch.stage.adjustments;
        if let Some(variable) = adjustments.position {
            let position = self.adjusted_position(adjustments)?;
            self.store_port(variable, Value::NONE, &position);
        }
        if let Some(variable) = adjustments.point_size {
            let size = self.adjusted_point_size(adjustments)?;
            self.store_port(variable, Value::NONE, &[size]);
        }
        if let Some(variable) = adjustments.viewport {
            let mask = self.output_word(words::VIEWPORT_MASK, Value::NONE)?;
            if !self.b.as_constant(mask).is_some_and(u32::is_power_of_two) {
                self.approximate("a primitive goes only to the first viewport of its mask");
            }
            let first = self.b.lowest_bit(mask);
            let index = self.b.umin_imm(first, LAST_VIEWPORT);
            self.store_port(variable, Value::NONE, &[index]);
        }
        self.store_held_except(&[
            adjustments.position,
            adjustments.point_size,
            adjustments.viewport,
        ]);
        Ok(())
    }

    fn adjusted_position(&mut self, adjustments: Adjustments) -> Lifted<[Value; 4]> {
        let mut position = [Value::NONE; 4];
        for (word, component) in (words::POSITION..).zip(&mut position) {
            *component = self.output_word(word, Value::NONE)?;
        }
        let w = position[3];
        if adjustments.is_in_pixels {
            for (component, extent) in
                position.iter_mut().zip([SupportValue::RenderWidth, SupportValue::RenderHeight])
            {
                let extent = self.support(extent);
                let doubled =
                    self.b.float_op(Op::FAdd, FloatMode::PRECISE, [*component, *component]);
                let scaled = self.b.float_op(Op::FDiv, FloatMode::PRECISE, [doubled, extent]);
                *component = self.b.float_op(Op::FSub, FloatMode::PRECISE, [scaled, w]);
            }
        }
        if adjustments.halves_depth {
            let sum = self.b.float_op(Op::FAdd, FloatMode::PRECISE, [position[2], w]);
            let half = self.b.float(0.5);
            position[2] = self.b.float_op(Op::FMul, FloatMode::PRECISE, [sum, half]);
        }
        Ok(position)
    }

    fn adjusted_point_size(&mut self, adjustments: Adjustments) -> Lifted<Value> {
        let size = match adjustments.is_size_fixed {
            true => self.support(SupportValue::PointSize),
            false => self.output_word(words::POINT_SIZE, Value::NONE)?,
        };
        if !adjustments.is_size_scaled {
            return Ok(size);
        }
        let scale = self.support(SupportValue::RenderScale);
        Ok(self.b.float_op(Op::FMul, FloatMode::empty(), [size, scale]))
    }
}
