//! Transform feedback. The guest records any words in any order, which the next stage need not
//! read, so each run of recorded words gets outputs of its own.

use heaviside_ir::{Capture, ComponentType, Direction, Feature, OutputTopology, Stage};

use super::{Linked, Linker, require};
use crate::ErrorKind;
use crate::attribute::STREAMS;

const BUFFERS: usize = 4;
/// Far more than the 128 words that the guest records of a vertex.
const WIDEST_STRIDE: u16 = 2048;
/// Either number, in place of an attribute's, leaves a word of the buffer as it is.
const SKIPS: [u8; 2] = [0, 0xff];

impl Linker<'_> {
    pub(super) fn declare_feedback(&mut self) -> Linked {
        let buffers = self.guest.transform_feedback();
        if buffers.is_empty() || !self.neighbours.feeds_rasterizer(&mut self.guest) {
            return Ok(());
        }
        require(self.profile.features.transform_feedback, Feature::TransformFeedback)?;
        for (index, buffer) in buffers.iter().enumerate() {
            let fits = 4 * buffer.attributes.len() <= buffer.stride.into()
                && buffer.stride % 4 == 0
                && buffer.stride <= WIDEST_STRIDE;
            if index >= BUFFERS || buffer.stream >= STREAMS || !fits {
                return Err(ErrorKind::InvalidState("transform_feedback"));
            }
            if buffer.stream != 0 {
                // Only a geometry stage that emits points can reach the other streams.
                if self.stage != Stage::Geometry
                    || self.program.modes.output_topology != OutputTopology::Points
                {
                    continue;
                }
                require(self.profile.features.geometry_streams, Feature::GeometryStreams)?;
            }
            self.scratch.recorded_streams |= 1 << buffer.stream;
            let mut offset = 0;
            for run in buffer.attributes.split(|word| SKIPS.contains(word)) {
                for vector in run.chunks(4) {
                    let components = vector.iter().map(|&word| word.into()).collect();
                    let port = self.varying_port(
                        Direction::Output,
                        None,
                        components,
                        ComponentType::Uint,
                    )?;
                    let variable = &mut self.program[port.variable];
                    variable.capture =
                        Some(Capture { buffer: index as u8, stride: buffer.stride, offset });
                    (variable.stream, variable.required) = (buffer.stream, true);
                    self.scratch.outputs.add(port);
                    offset += 4 * vector.len() as u16;
                }
                offset = offset.saturating_add(4);
            }
        }
        Ok(())
    }
}
