//! The values of a stage's support block.

use heaviside::{ConstantAddress, DrawValues, HandleLocation, Stage, SupportBlock, SupportValue};
use heaviside_dumps::case::{Draw, Topology};

use super::Planner;

struct Values<'a> {
    planner: &'a Planner<'a>,
    stage: Stage,
    draw: &'a Draw,
}

impl Planner<'_> {
    pub fn support_word(&self, stage: Stage, value: SupportValue) -> u32 {
        self.support_words(stage, &SupportBlock { push_constant_offset: None, values: vec![value] })
            [0]
    }

    pub fn support_words(&self, stage: Stage, block: &SupportBlock) -> Vec<u32> {
        let no_draw = Draw::new(Topology::Points, 0, [1; 3]);
        let draw = self.case.description().draw.as_ref().unwrap_or(&no_draw);
        block.fill(&Values { planner: self, stage, draw }).collect()
    }
}

impl DrawValues for Values<'_> {
    fn storage_remainder(&self, descriptor: ConstantAddress) -> u32 {
        self.planner.remainder(self.stage, descriptor) as u32
    }

    fn render_area(&self) -> [f32; 2] {
        self.draw.render_area()
    }

    fn alpha_reference(&self) -> f32 {
        self.draw.alpha_reference
    }

    fn point_size(&self) -> f32 {
        self.draw.point_size
    }

    fn texture_scale(&self, texture: &HandleLocation) -> f32 {
        let case = self.planner.case;
        let handle = texture.resolve(0, |bank, offset| case.word(self.stage, bank, offset));
        case.texture_of(handle).map_or(1.0, |texture| texture.scale)
    }

    fn render_scale(&self) -> f32 {
        self.draw.scale
    }

    fn base_instance(&self) -> u32 {
        self.draw.first_instance
    }

    fn tessellation_level(&self, level: u8) -> f32 {
        self.draw.tessellation_levels.map_or(1.0, |levels| levels[usize::from(level)])
    }

    fn sample_count(&self) -> u32 {
        self.draw.samples
    }

    fn drawn_layer(&self) -> u32 {
        self.planner.repeat.layer
    }

    fn drawn_viewport(&self) -> u32 {
        self.planner.repeat.viewport
    }
}
