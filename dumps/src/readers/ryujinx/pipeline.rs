//! One pipeline of Ryujinx's cache.

use std::io::Read;

use heaviside::{AttributeType, ComponentType, Dimension, ProgramKind};
use heaviside_registers::{Convention, Primitive, decode};

use super::Programs;
use crate::bytes::{Fields, Sequence, bits, pick};
use crate::draft::{Draft, TextureFacts};
use crate::limits::BANK_BYTES;
use crate::{Error, PipelineKey, Result};

const HAS_FEEDBACK: u32 = 0x08;
const HAS_BUFFER_LENGTHS: u32 = 0x10;
const HAS_POOL_LENGTHS: u32 = 0x20;
/// The handle names a place in the pool, and lies in no constant buffer.
const DIRECT_HANDLE: u32 = 4;

pub(super) fn read(stream: &mut dyn Read, programs: &mut Programs) -> Result<Draft<'static>> {
    let mut draft = Draft::default();
    let mask = stream.next_u32()?;
    if mask >= 1 << ProgramKind::Compute as u32 {
        return Err(Error::malformed("a pipeline's stage mask has unknown bits"));
    }
    let mask = if mask == 0 { 1 << ProgramKind::Compute as u32 } else { mask };
    for kind in ProgramKind::ALL.into_iter().filter(|&kind| mask >> kind as u32 & 1 == 1) {
        draft.programs.push(programs.read(stream.next_u32()?.into(), Some(kind))?);
    }
    let flags = stream.next_u32()?;
    let is_compute = stream.next_u8()? != 0;
    if is_compute {
        let sizes = record(stream, b"COMS", 24)?;
        draft.workgroup_size = Some(sizes.triple(0)?);
        draft.local_memory_size = Some(sizes.u32(12)?);
        draft.shared_memory_size = Some(sizes.u32(16)?);
    } else {
        read_graphics_state(&record(stream, b"GFXS", 80)?, &mut draft)?;
    }
    let stage = |number: u32| match is_compute {
        true => Ok(ProgramKind::Compute.stage()),
        false => pick(&heaviside::Stage::ALL[..5], number, "stage"),
    };

    let stages_with_masks = stream.next_u8()?;
    for number in (0..8).filter(|number| stages_with_masks >> number & 1 == 1) {
        let bound = stream.next_u32()?;
        let size = |bank| bits(bound, bank as u32, 1) * BANK_BYTES.most as u32;
        draft.state.bank_sizes[stage(number)? as usize] = Some(std::array::from_fn(size));
    }
    if stream.next_u8()? != 0 {
        draft.key = Some(PipelineKey { api: None, bytes: record(stream, b"PGPS", 0)? });
    }
    for _ in 0..count_if(stream, flags & HAS_FEEDBACK != 0)? {
        let buffer = record(stream, b"TFBD", 140)?;
        let [number, stride, count] = buffer.triple(0)?;
        let buffer = decode::feedback_buffer(number, stride, count, &buffer[12..140]);
        draft.state.transform_feedback.push(buffer);
    }
    for _ in 0..stream.next_u16()? {
        let [number, handle, slot] = record(stream, b"TEXK", 12)?.triple(0)?;
        let (stage, facts) = (stage(number)?, texture(&record(stream, b"TEXS", 12)?)?);
        let place = ((slot != u32::MAX).then_some(slot as u8), 4 * bits(handle, 0, 14) as u16);
        let user = draft.programs.iter_mut().find(|program| program.kind == Some(stage.into()));
        if let Some(program) = user.filter(|_| handle >> 28 != DIRECT_HANDLE) {
            program.textures.by_place.insert(place, facts);
        }
    }
    for _ in 0..count_if(stream, flags & HAS_BUFFER_LENGTHS != 0)? {
        let [number, _, slot] = record(stream, b"TEXK", 12)?.triple(0)?;
        let sizes = &mut draft.state.bank_sizes[stage(number)? as usize];
        let (sizes, handles) =
            (sizes.get_or_insert([BANK_BYTES.most as u32; _]), stream.next_u32()?);
        // Only NVN programs have such arrays, so the buffer of bound handles is NVN's.
        let bank =
            if slot == u32::MAX { crate::Driver::Nvn.texture_handle_bank() } else { slot as u8 };
        if let Some(size) = sizes.get_mut(usize::from(bank)) {
            *size = handles.saturating_mul(8);
        }
    }
    for _ in 0..count_if(stream, flags & HAS_POOL_LENGTHS != 0)? {
        let size = match record(stream, b"TEXK", 1)?.u8(0)? {
            0 => &mut draft.state.texture_pool_size,
            _ => &mut draft.state.sampler_pool_size,
        };
        *size = stream.next_u32()?;
    }
    Ok(draft)
}

fn count_if(stream: &mut dyn Read, is_present: bool) -> Result<u16> {
    if is_present { stream.next_u16() } else { Ok(0) }
}

/// A tagged record. They grow between versions, so fields that an older one lacks read as zero.
fn record(stream: &mut dyn Read, tag: &[u8; 4], least_bytes: usize) -> Result<Vec<u8>> {
    const MOST_BYTES: u32 = 1 << 12;
    let (found, size) = (stream.next_array()?, stream.next_u32()?);
    if found != *tag || size > MOST_BYTES {
        return Err(Error::malformed(format!("a {} record is damaged", tag.escape_ascii())));
    }
    let mut bytes = stream.next_bytes(size.into())?;
    bytes.resize(bytes.len().max(least_bytes), 0);
    Ok(bytes)
}

fn read_graphics_state(fields: &[u8], draft: &mut Draft) -> Result<()> {
    let flag = |offset| fields.u8(offset).map(|byte| byte != 0);
    let state = &mut draft.state;
    state.early_fragment_tests = flag(0)?;
    state.alpha_to_coverage_dither = flag(12)? && flag(13)?;
    state.viewport_transform_off = flag(14)?;
    state.depth_from_minus_one = flag(15)?;
    state.fixed_point_size = !flag(16)?;
    if flag(24)? {
        state.alpha_test = decode::alpha_test(fields.u32(28)?)?;
    }
    state.draw_parameters = if flag(68)? { Convention::NVN.draw_parameters } else { None };
    state.dual_source_blending = flag(78)?;
    state.y_negate = flag(79)?;

    draft.input_topology = Primitive::decode(fields.u32(4)?)?.input_topology();
    if draft.input_topology.is_none() {
        draft.tessellation = Some(decode::tessellation(fields.u32(8)?)?);
    }
    draft.attribute_types = Some(fields.array(36)?.map(|byte| match byte & 0x3f {
        1 => AttributeType::Sint,
        2 => AttributeType::Uint,
        3 => AttributeType::SignedScaled,
        4 => AttributeType::UnsignedScaled,
        _ => AttributeType::Float,
    }));
    // Float targets and absent ones are stored alike, and are translated alike.
    let types = fields.array(70)?.map(|byte| match byte {
        1 => Some(ComponentType::Sint),
        2 => Some(ComponentType::Uint),
        _ => None,
    });
    draft.target_types = Some(types);
    Ok(())
}

fn texture(fields: &[u8]) -> Result<TextureFacts> {
    use Dimension::*;
    let dimensions = [D1, D2, D3, Cube, D1Array, D2Array, Buffer, D2, CubeArray];
    let dimension = pick(&dimensions, fields.u8(9)?.into(), "texture type")?;
    Ok(TextureFacts {
        dimension: Some(dimension),
        format: decode::texture_format(fields.u32(4)?),
        unnormalized: fields.u8(10)? == 0 && dimension != Buffer,
    })
}
