//! What the instructions of the graphics stages show.

use std::ops::Range;

use heaviside_isa::{Interpolation, InterpolationMode, Operation, OutputMode, Register};

use super::{Evidence, GENERICS, Origin, POSITION};

const TESS_COORD: u32 = 0x2f0;
/// An indexed access is taken to reach up to here: 16 vectors, which every host has.
const INDEXED_END: u32 = GENERICS + 16 * 16;

impl Evidence {
    pub(super) fn observe_attributes(&mut self, operation: Operation) -> Option<Origin> {
        let span = |index: Register, offset: i32, count: u8| {
            let first = offset.max(0) as u32 & !3;
            let end = first + 4 * u32::from(count);
            if index.is_zero() { first..end } else { first..end.max(INDEXED_END) }
        };
        match operation {
            Operation::Ald(it) if it.patch => {
                self.signs.tess_control |= it.from_output;
                self.signs.tess_eval |= !it.from_output;
            }
            Operation::Ast(it) if it.patch => {
                self.signs.tess_control = true;
                self.patch_bytes = self.patch_bytes.max(span(it.index, it.offset, it.count).end);
            }
            Operation::Ald(it) if !it.physical => {
                let span = span(it.index, it.offset, it.count);
                let is_tess_coord = span.start & !7 == TESS_COORD;
                self.signs.tess_eval |= is_tess_coord;
                self.add_attributes(span.clone(), it.from_output, it.from_output);
                return Some(Origin::Attribute(span.start));
            }
            Operation::Ast(it) if !it.physical => {
                self.add_attributes(span(it.index, it.offset, it.count), true, false);
            }
            Operation::Al2p(it) => {
                let span = span(it.index, it.offset, it.count);
                self.has_indexed_attributes = true;
                self.add_attributes(
                    span.start.max(POSITION)..span.end,
                    it.from_output,
                    it.from_output,
                );
            }
            Operation::Ipa(it) => {
                self.signs.fragment = true;
                let address = span(it.index, it.offset, 1).start;
                let mode = match it.mode {
                    _ if it.indexed => return None,
                    InterpolationMode::Constant => Interpolation::Flat,
                    InterpolationMode::Pass => Interpolation::Linear,
                    _ => Interpolation::Perspective,
                };
                if mode != Interpolation::Linear || !self.inputs.contains_key(&address) {
                    self.inputs.insert(address, mode);
                }
                return (mode == Interpolation::Linear).then_some(Origin::Passed(address));
            }
            Operation::Out(it) => {
                self.emits += u32::from(it.mode != OutputMode::Cut);
                self.cuts += u32::from(it.mode != OutputMode::Emit);
            }
            Operation::Isberd(_) => self.signs.sees_primitive = true,
            Operation::Pixld(_) => self.signs.fragment = true,
            Operation::Kil(_) => self.kills = true,
            _ => {}
        }
        None
    }

    fn add_attributes(&mut self, span: Range<u32>, are_outputs: bool, are_read: bool) {
        for address in span.step_by(4) {
            if are_outputs {
                *self.outputs.entry(address).or_default() |= are_read;
            } else {
                self.inputs.entry(address).or_insert(Interpolation::Perspective);
            }
        }
    }
}
