//! A guest that answers as an emulator's does: from flat constant buffers and a texture pool.

use std::ffi::c_void;

use heaviside::{
    AttributeType, Guest, HandleLocation, PipelineState, ProgramKind, Stage, TextureInfo, copy_code,
};
use heaviside_capi as c;
use heaviside_dumps::Case;

use crate::call::call;

/// Where each program lies from the guest's base.
const PROGRAM_STRIDE: u32 = 1 << 17;

pub struct Emulated {
    addresses: [Option<u32>; 7],
    code: [Vec<u8>; 7],
    banks: [[Vec<u32>; 18]; 6],
    pool: Vec<Option<(TextureInfo, c::TextureInfo)>>,
    state: PipelineState,
}

impl Emulated {
    pub fn new(case: &Case, base: u32) -> Self {
        let words =
            |bytes: &[u8]| bytes.as_chunks().0.iter().map(|it| u32::from_le_bytes(*it)).collect();
        let texture = |index| {
            let texture = case.texture_of(index)?;
            let dimension = c::Dimension::from(texture.dimension) as u32;
            let format = c::Format::from(texture.format) as u32;
            let for_c = c::TextureInfo { dimension, format, ..Default::default() };
            Some((TextureInfo::new(texture.dimension, texture.format), for_c))
        };
        let address = |kind| case.code(kind).map(|_| base + PROGRAM_STRIDE * kind as u32);
        Self {
            addresses: ProgramKind::ALL.map(address),
            code: ProgramKind::ALL.map(|kind| case.code(kind).unwrap_or_default().to_vec()),
            banks: Stage::ALL
                .map(|stage| std::array::from_fn(|it| words(case.bank(stage, it as u8)))),
            pool: (0..case.state().texture_pool_size).map(texture).collect(),
            state: case.state().clone(),
        }
    }

    fn word(&self, stage: usize, bank: u8, offset: u32) -> u32 {
        self.banks[stage][usize::from(bank)].get(offset as usize / 4).copied().unwrap_or(0)
    }

    fn pooled(&self, handle: u32) -> Option<&(TextureInfo, c::TextureInfo)> {
        self.pool.get(handle as usize & 0xf_ffff)?.as_ref()
    }

    /// The same guest for the C interface, which must not outlive this one.
    pub fn to_c(&self) -> Box<c::Guest> {
        let callbacks = c::GuestCallbacks {
            size: size_of::<c::GuestCallbacks>(),
            user: std::ptr::from_ref(self).cast_mut().cast(),
            read_code: Some(read_code),
            constant: Some(constant),
            texture: Some(texture),
            read_ahead: None,
        };
        let mut guest = None;
        call!(hv_guest_new(&callbacks, &mut guest));
        for (address, kind) in self.addresses.into_iter().zip(0..) {
            address
                .map(|address| call!(hv_guest_bind_program(guest.as_deref_mut(), kind, address)));
        }
        assert!(
            call!(hv_guest_set_state(guest.as_deref_mut(), &state_for_c(&self.state))).is_none()
        );
        guest.unwrap()
    }
}

/// The parts of the state that the game cases have.
fn state_for_c(state: &PipelineState) -> c::PipelineState {
    // SAFETY: all zeros are a valid state.
    let mut out: c::PipelineState = unsafe { std::mem::zeroed() };
    out.size = size_of_val(&out);
    (out.has_literal_bank, out.literal_bank) = (true, 1);
    (out.workgroup_size, out.shared_memory_size) = (state.workgroup_size, state.shared_memory_size);
    out.local_memory_size = state.local_memory_size;
    out.attribute_types =
        state.attribute_types.map(|it: AttributeType| c::AttributeType::from(it) as u32);
    out.input_topology = c::InputTopology::from(state.input_topology) as u32;
    out.tessellation_primitive =
        c::TessellationPrimitive::from(state.tessellation.primitive) as u32;
    out.bound_targets =
        state.target_types.iter().rev().fold(0, |all, it| all << 1 | u8::from(it.is_some()));
    out
}

impl Guest for Emulated {
    fn program_address(&self, program: ProgramKind) -> Option<u32> {
        self.addresses[program as usize]
    }

    fn read_code(&self, program: ProgramKind, offset: u32, buffer: &mut [u8]) -> usize {
        copy_code(&self.code[program as usize], offset, buffer)
    }

    fn constant(&self, stage: Stage, bank: u8, offset: u32) -> Option<u32> {
        Some(self.word(stage as usize, bank, offset))
    }

    fn texture(&self, stage: Stage, handle: &HandleLocation) -> Option<TextureInfo> {
        Some(
            self.pooled(handle.resolve(0, |bank, offset| self.word(stage as usize, bank, offset)))?
                .0,
        )
    }

    fn state(&self) -> &PipelineState {
        &self.state
    }
}

unsafe extern "C" fn read_code(
    user: *mut c_void,
    program: c::ProgramKind,
    address: u32,
    buffer: *mut u8,
    length: usize,
) -> usize {
    // SAFETY: `user` is the guest, and the library passes a buffer of that length.
    let (guest, buffer) =
        unsafe { (&*user.cast::<Emulated>(), std::slice::from_raw_parts_mut(buffer, length)) };
    copy_code(&guest.code[program as usize], address % PROGRAM_STRIDE, buffer)
}

unsafe extern "C" fn constant(
    user: *mut c_void,
    stage: c::Stage,
    bank: u8,
    offset: u32,
    word: *mut u32,
) -> bool {
    // SAFETY: `user` is the guest, and the library passes room for a word.
    unsafe { *word = (*user.cast::<Emulated>()).word(stage as usize, bank, offset) };
    true
}

unsafe extern "C" fn texture(
    user: *mut c_void,
    stage: c::Stage,
    handle: *const c::HandleLocation,
    texture: *mut c::TextureInfo,
) -> bool {
    // SAFETY: `user` is the guest, and the library passes a handle and room for a texture.
    let (guest, handle, texture) = unsafe { (&*user.cast::<Emulated>(), &*handle, &mut *texture) };
    let bits = |c::HandlePart { address, shift, mask }| match mask {
        0 => u32::from(address.offset) << shift,
        _ => guest.word(stage as usize, address.bank, address.offset.into()) << shift & mask,
    };
    guest.pooled(bits(handle.first) | bits(handle.second)).map(|found| *texture = found.1).is_some()
}
