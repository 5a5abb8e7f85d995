//! Loads and stores of images that take no notice of the format.
//!
//! They go through a view of unsigned integers of the same size, which is exact and makes no variant
//! for each format.

use heaviside_ir::{Builder, Format, Inst, Op, TextureOperands, Type, Value};
use heaviside_isa::AccessSize;

use super::image::Surface;
use super::resolve::Target;
use crate::lift::{Lifted, Lifter};
use crate::texture::{NO_IMAGE_FORMAT, View};

/// The unsigned format whose texels have so many bytes.
fn raw_format(bytes: u32) -> Lifted<Format> {
    Ok(match bytes {
        1 => Format::R8Uint,
        2 => Format::R16Uint,
        4 => Format::R32Uint,
        8 => Format::Rg32Uint,
        16 => Format::Rgba32Uint,
        _ => return Err(NO_IMAGE_FORMAT),
    })
}

impl Lifter<'_> {
    /// The bytes of the texels that a raw access goes through, and the column of the first.
    pub(super) fn raw_texels(
        &mut self,
        surface: &Surface,
        target: &Target,
        bytes: u32,
    ) -> (u32, Value) {
        let x = surface.lookup.coordinates[0];
        match target.traits.texel_bytes {
            Some(texel_bytes) => (texel_bytes.into(), self.b.sshr_imm(x, texel_bytes.ilog2())),
            None => (bytes, x),
        }
    }

    pub(super) fn load_raw(
        &mut self,
        surface: &Surface,
        target: &Target,
        size: AccessSize,
    ) -> Lifted<Value> {
        let bytes = u32::from(size.bytes());
        let (texel_bytes, column) = self.raw_texels(surface, target, bytes);
        let view = self.view(target, surface.image(target, Some(raw_format(texel_bytes)?)))?;
        let mut words = [Builder::ZERO; 4];
        // The access is made of pieces, each of which lies in one word of one texel.
        let piece_bytes = bytes.min(texel_bytes).min(4);
        let mut texel = Value::NONE;
        for start in (0..bytes).step_by(piece_bytes as usize) {
            if start % texel_bytes == 0 {
                let column = self.b.iadd_imm(column, start / texel_bytes);
                let address = self.texel_address(surface, view, column);
                texel = self.accessor(view).load_texel(address);
            }
            let piece = if bytes < texel_bytes {
                let (word, shift) = self.place_in_texel(surface, texel_bytes, bytes, start);
                let word = self.b.pure(Inst::new(Op::ExtractDynamic, Type::U32, [texel, word]));
                self.b.ushr(word, shift)
            } else {
                self.b.extract(texel, (start % texel_bytes / 4) as usize)
            };
            let piece = self.b.shl_imm(piece, 8 * (start % 4));
            let word = &mut words[start as usize / 4];
            *word = self.b.bit_or(piece, *word);
        }
        if bytes < 4 {
            words[0] = self.b.field(words[0], 0, 8 * bytes, size.is_signed());
        }
        Ok(self.b.vector(&words))
    }

    pub(super) fn store_raw(
        &mut self,
        surface: &Surface,
        target: &Target,
        size: AccessSize,
        data: [Value; 4],
    ) -> Lifted {
        let bytes = u32::from(size.bytes());
        let (texel_bytes, column) = self.raw_texels(surface, target, bytes);
        let view = self.view(target, surface.image(target, Some(raw_format(texel_bytes)?)))?;
        if bytes < texel_bytes {
            let address = self.texel_address(surface, view, column);
            let texel = self.merge_into_texel(surface, view, address, bytes, data);
            self.accessor(view).store_texel(address, texel);
            return Ok(());
        }
        for start in (0..bytes).step_by(texel_bytes as usize) {
            let column = self.b.iadd_imm(column, start / texel_bytes);
            let address = self.texel_address(surface, view, column);
            let mut texel = std::array::from_fn(|word| data[(start as usize / 4 + word) % 4]);
            texel[0] = self.b.field(texel[0], 8 * (start % 4), 8 * texel_bytes.min(4), false);
            self.accessor(view).store_texel(address, texel);
        }
        Ok(())
    }

    /// The texel at an address, with the bytes that a narrower store covers replaced.
    fn merge_into_texel(
        &mut self,
        surface: &Surface,
        view: View,
        address: TextureOperands,
        bytes: u32,
        data: [Value; 4],
    ) -> [Value; 4] {
        self.approximate(
            "a store to part of a texel may undo another lane's store to the same texel",
        );
        let texel_bytes = self.program[view.id].format.map_or(bytes, Format::bytes);
        let old = self.accessor(view).load_texel(address);
        let mut words = [0, 1, 2, 3].map(|word| self.b.extract(old, word));
        let width = self.b.constant(8 * bytes.min(4));
        for start in (0..bytes).step_by(4) {
            let (chosen, shift) = self.place_in_texel(surface, texel_bytes, bytes, start);
            for (position, word) in (0..).zip(&mut words) {
                let merged = self.b.insert_field(*word, data[start as usize / 4], shift, width);
                let is_chosen = self.b.ieq_imm(chosen, position);
                *word = self.b.select(is_chosen, merged, *word);
            }
        }
        words
    }

    /// The word of a texel, and the bit in it, at which byte `start` of a narrower access lies.
    fn place_in_texel(
        &mut self,
        surface: &Surface,
        texel_bytes: u32,
        bytes: u32,
        start: u32,
    ) -> (Value, Value) {
        let first = self.b.bit_and_imm(surface.lookup.coordinates[0], texel_bytes - bytes);
        let byte = self.b.iadd_imm(first, start);
        let in_word = self.b.bit_and_imm(byte, 3);
        (self.b.ushr_imm(byte, 2), self.b.shl_imm(in_word, 3))
    }
}
