//! Declares what a fragment stage gives: colours, the sample mask and the depth.

use heaviside_ir::{BuiltIn, ComponentType, Direction, Semantic, Variable};
use heaviside_isa::ProgramHeader;

use super::Linker;
use super::ports::Port;
use crate::attribute::Word;
use crate::attribute::words::fragment::{DEPTH, SAMPLE_MASK, TARGETS};

impl Linker<'_> {
    pub(super) fn declare_targets(&mut self) {
        self.declare_colors();
        if self.neighbours.header.writes_sample_mask() {
            let port = self.element_port(Direction::Output, BuiltIn::SampleMask, 0, SAMPLE_MASK);
            self.scratch.outputs.add(port);
        }
        if self.neighbours.header.writes_depth() {
            self.add_built_in_output(BuiltIn::FragDepth, DEPTH);
        }
    }

    fn declare_colors(&mut self) {
        let header = &self.neighbours.header;
        let is_given = |color: u8| header.color_mask(color.into()) != 0;
        let at = |location| Semantic::Location { location, component: 0 };
        if is_given(1) && self.guest.dual_source_blending() {
            self.declare_color(0, at(0), ComponentType::Float);
            self.declare_color(1, Semantic::SecondBlendSource, ComponentType::Float);
            return;
        }
        let is_shared = !header.multiple_render_targets() && is_given(0);
        for target in 0..ProgramHeader::COLOR_TARGETS as u8 {
            let color = if is_shared { 0 } else { target };
            let component_type = match is_given(color) {
                // An output without a target does no harm, and alpha-to-coverage reads the first even then.
                true if color == target => Some(self.guest.output_type(target)),
                true => self.guest.target_type(target),
                false => None,
            };
            if let Some(component_type) = component_type {
                self.declare_color(color, at(target), component_type);
            }
        }
    }

    fn declare_color(&mut self, color: u8, semantic: Semantic, component_type: ComponentType) {
        let shape = Variable::at_location(Direction::Output, 0, component_type, 4);
        let variable = self.program.declare(Variable { semantic, ..shape });
        let first = TARGETS + 4 * Word::from(color);
        let components = (first..first + 4).collect();
        self.scratch.outputs.add(Port { variable, element: None, components });
    }
}
