//! Reads each support value where the renderer keeps it, or builds it in.

use std::convert::Infallible;

use heaviside_ir::{
    Api, BindingKind, Bound, BufferId, Builder, FloatMode, HandleLocation, Inst, Op, Profile,
    Program, Resource, Source, Stage, SupportValue, Type, Value, refill,
};
use heaviside_profile::{BlockWord, RendererBlock, Supply, TextureScales};

use super::Binder;
use super::numbers::support_buffer;
use crate::bind::list_textures;
use crate::key::Recorder;
use crate::{Bindings, ErrorKind};

const ROW_BYTES: u32 = 16;

/// What stands for one support value. Offsets are bytes in the renderer's block.
#[derive(Clone, Copy, Debug)]
pub(super) enum Reading {
    Constant(u32),
    Word(BlockWord),
    /// `scale` if the word has the bit, and otherwise 1.
    ScaleBit {
        offset: u32,
        mask: u32,
        scale: u32,
    },
    /// The magnitude of the float that starts a row. The word at `skipped` moves it on, up to `last`.
    ScaleRow {
        row: u32,
        skipped: Option<u16>,
        last: u32,
    },
}

impl Reading {
    fn build(self, b: &mut Builder, block: BufferId) -> Value {
        match self {
            Self::Constant(bits) => b.constant(bits),
            Self::Word(BlockWord { offset, numerator }) => {
                let word = b.uniform(block, offset.into());
                let Some(numerator) = numerator else { return word };
                let numerator = b.float(numerator.into());
                b.float_op(Op::FDiv, FloatMode::PRECISE, [numerator, word])
            }
            Self::ScaleBit { offset, mask, scale } => {
                let word = b.uniform(block, offset);
                let (is_scaled, scale, one) =
                    (b.has_bits(word, mask), b.constant(scale), b.float(1.0));
                b.select(is_scaled, scale, one)
            }
            Self::ScaleRow { row, skipped, last } => {
                let scale = if let Some(skipped) = skipped {
                    let skipped = b.uniform(block, skipped.into());
                    let row = b.iadd_imm(skipped, row);
                    let row = b.umin_imm(row, last);
                    let words =
                        b.number(Inst::new(Op::Load, Type::U32x4, [row]).with_buffer(block));
                    b.extract(words, 0)
                } else {
                    b.uniform(block, ROW_BYTES * row)
                };
                b.bit_and_imm(scale, u32::MAX >> 1)
            }
        }
    }
}

impl Binder {
    /// Turns the program's support block into the renderer's. [`Program::support`] then lists the
    /// values that are read from there.
    pub(super) fn place_values(
        &mut self,
        guest: &mut Recorder<'_>,
        program: &mut Program,
        profile: &Profile,
        block: &RendererBlock,
        bindings: &Bindings,
    ) -> Result<(), ErrorKind> {
        let Some(buffer) = support_buffer(program) else { return Ok(()) };
        let word_of = |inst: &Inst| {
            (inst.op == Op::Uniform && inst.buffer() == buffer)
                .then(|| inst.uniform_offset() as usize / 4)
        };
        let Self { builder, rewriter, cleanup, readings } = self;
        refill(readings, program.support.len(), None);
        // Each word that is read gets its true reading below.
        for word in program.instructions().filter_map(word_of) {
            readings[word] = Some(Reading::Constant(0));
        }
        program.bound.clear();
        list_textures(program);
        program.bound.sort_unstable();
        let block =
            if can_read(block, program.stage, profile) { block } else { &Default::default() };
        for (word, reading) in readings.iter_mut().enumerate().filter(|it| it.1.is_some()) {
            *reading = Some(match program.support[word] {
                SupportValue::TextureScale(handle) => {
                    match find_scale(guest, program, block, bindings, handle)? {
                        Some(reading) => reading,
                        None => forbid_scaling(program, profile, handle)?,
                    }
                }
                value => find_value(guest, block, program.stage, value)?,
            });
        }
        for function in program.functions_mut() {
            let mut body = function.take_body();
            // Simplifying could bring back what a workaround has removed.
            rewriter.start(builder, &body, false);
            let whole = 0..body.insts.len() as u32;
            let Ok(()) = rewriter.replace_in::<Infallible>(builder, &body, whole, |b, inst| {
                Ok(word_of(&inst).and_then(|word| readings[word]).map(|it| it.build(b, buffer)))
            });
            builder.finish(&mut body);
            function.swap_body(&mut body);
        }
        let mut readings = readings.iter();
        program
            .support
            .retain(|_| !matches!(readings.next(), Some(None | Some(Reading::Constant(_)))));
        program[buffer].bytes = u32::from(block.bytes).next_multiple_of(ROW_BYTES);
        cleanup.run(program, profile.features.descriptor_aliasing);
        Ok(())
    }
}

fn can_read(block: &RendererBlock, stage: Stage, profile: &Profile) -> bool {
    let can_push = profile.api == Api::Vulkan
        && profile.features.push_constants
        && u32::from(block.bytes) <= profile.limits.push_constant_bytes;
    let is_middle = matches!(stage, Stage::TessControl | Stage::TessEval | Stage::Geometry);
    (block.buffer.is_some() || can_push) && !(block.hidden_from_middle_stages && is_middle)
}

fn find_value(
    guest: &mut Recorder<'_>,
    block: &RendererBlock,
    stage: Stage,
    value: SupportValue,
) -> Result<Reading, ErrorKind> {
    use SupportValue::*;
    let lacks = ErrorKind::NotInLayout;
    let place = match value {
        RenderScale => block.render_scale,
        RenderWidth => block.render_width,
        RenderHeight if stage == Stage::Fragment => block.flip_height,
        RenderHeight => block.render_height,
        AlphaReference => block.alpha_reference,
        PointSize => block.point_size,
        BaseInstance => block.base_instance.map(BlockWord::at),
        SampleCount => block.sample_count.map(BlockWord::at),
        TessellationLevel(level) => {
            block.tessellation_levels.map(|first| BlockWord::at(first + 4 * u16::from(level)))
        }
        DrawnLayer => Some(BlockWord::at(block.drawn_layer.ok_or(lacks("drawn_layer"))?)),
        DrawnViewport => Some(BlockWord::at(block.drawn_viewport.ok_or(lacks("drawn_viewport"))?)),
        StorageRemainder(_) | TextureScale(_) => {
            return Err(ErrorKind::internal("a resource's value has no word of its own"));
        }
    };
    match place {
        // To read it would make the renderer write it over bits that some stage may need.
        Some(word) if !(block.has_scale_bits_at(word.offset) && guest.resolution_scaling()) => {
            Ok(Reading::Word(word))
        }
        _ => guest.draw_constant(value).map(Reading::Constant).map_err(ErrorKind::MissingState),
    }
}

/// Where the renderer keeps a texture's scale, if anywhere.
fn find_scale(
    guest: &mut Recorder<'_>,
    program: &Program,
    block: &RendererBlock,
    bindings: &Bindings,
    handle: HandleLocation,
) -> Result<Option<Reading>, ErrorKind> {
    use BindingKind::*;
    let texture = |bound: &Bound| match bound.resource() {
        Resource::Texture(id) => &program[id],
        Resource::Buffer(_) => unreachable!("only textures are listed"),
    };
    let is_wanted =
        |bound: &Bound| texture(bound).source == Source::Handle { location: handle, stride: 0 };
    let of_kind = |kind| program.bound.iter().filter(move |bound| bound.kind() == kind);
    Ok(match block.texture_scales {
        Some(TextureScales::Bits { texture_offset, texture_bits, image_offset, image_bits }) => {
            let find = |kind, before: u32, first: u16, bits: u16| {
                let bit = before.saturating_add(of_kind(kind).position(is_wanted)? as u32);
                (bit < bits.into()).then(|| (u32::from(first) + 4 * (bit / 32), 1 << (bit % 32)))
            };
            let found = find(Texture, bindings.textures.binding, texture_offset, texture_bits)
                .or_else(|| find(Image, bindings.images.binding, image_offset, image_bits));
            let Some((offset, mask)) = found else { return Ok(None) };
            let scale = guest.draw_constant(SupportValue::TextureScale(handle));
            Some(Reading::ScaleBit { offset, mask, scale: scale.map_err(ErrorKind::MissingState)? })
        }
        Some(TextureScales::Rows { first_row, rows, fragment_rows })
            if matches!(program.stage, Stage::Vertex | Stage::Fragment | Stage::Compute) =>
        {
            let listed = [TextureBuffer, Texture, ImageBuffer, Image].into_iter().flat_map(of_kind);
            let index = listed.filter(|bound| texture(bound).count == 1).position(is_wanted);
            let first = u32::from(first_row) / ROW_BYTES;
            index.filter(|&index| index < rows.into()).map(|index| Reading::ScaleRow {
                row: first + index as u32,
                skipped: (program.stage == Stage::Vertex).then_some(fragment_rows),
                last: first + u32::from(rows) - 1,
            })
        }
        _ => None,
    })
}

/// Asks for a texture at the guest's resolution.
fn forbid_scaling(
    program: &mut Program,
    profile: &Profile,
    handle: HandleLocation,
) -> Result<Reading, ErrorKind> {
    if !profile.supplies(Supply::UnscaledTextures) {
        return Err(ErrorKind::NotInLayout("texture_scales"));
    }
    for texture in &mut program.textures {
        texture.rescalable &= texture.source != Source::Handle { location: handle, stride: 0 };
    }
    Ok(Reading::Constant(1.0_f32.to_bits()))
}
