//! A guest made of C callbacks.

use std::ffi::c_void;

use crate::boundary::{Growable, give, read, required};
use crate::enums::{Mirrored, ProgramKind, Stage};
use crate::error::{Error, guard};
use crate::state::{ConstantAddress, PipelineState};

/// Some bits of a texture handle: `(word << shift) & mask`, of a constant buffer word. A part whose
/// mask is 0 reads no word, and is the constant `address.offset << shift`.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct HandlePart {
    /// Where the word is.
    pub address: ConstantAddress,
    /// How far left it is shifted.
    pub shift: u8,
    /// The bits that count, after the shift.
    pub mask: u32,
}

/// Where the guest keeps a texture handle, which is the two parts ORed: the texture's index in
/// bits 0-19, the sampler's in 20-31.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct HandleLocation {
    /// The first part. That of an array's element `n` lies `n` strides on.
    pub first: HandlePart,
    /// The second part, which is all zeros if there is none.
    pub second: HandlePart,
}

impl From<heaviside::HandleLocation> for HandleLocation {
    #[inline]
    fn from(location: heaviside::HandleLocation) -> Self {
        let part = |heaviside::HandlePart { address, shift, mask }| HandlePart {
            address: address.into(),
            shift,
            mask,
        };
        Self { first: part(location.first), second: location.second.map(part).unwrap_or_default() }
    }
}

/// What the guest's descriptor says of a texture or an image. It starts as zeros, and may grow.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct TextureInfo {
    /// An `HvDimension`.
    pub dimension: u32,
    /// An `HvFormat`.
    pub format: u32,
    /// Whether coordinates count texels instead of running from 0 to 1.
    pub unnormalized: bool,
    /// Whether it has several samples for each texel.
    pub multisample: bool,
}

/// How the library asks about guest memory. Each is called only on the thread that passed the guest
/// in, before that call returns, and must not call the library.
#[repr(C)]
pub struct GuestCallbacks {
    /// The size of this struct.
    pub size: usize,
    /// The first argument of each callback.
    pub user: *mut c_void,
    /// Copies `length` bytes from `address` in the code region, and says how many: fewer only where
    /// memory ends. It is asked for bytes past a program's end. It must not be null.
    pub read_code: Option<
        unsafe extern "C" fn(
            user: *mut c_void,
            program: ProgramKind,
            address: u32,
            buffer: *mut u8,
            length: usize,
        ) -> usize,
    >,
    /// Gives a word of a constant buffer, or false if it is not known. Only jump tables and the
    /// literal bank are asked for.
    pub constant: Option<
        unsafe extern "C" fn(
            user: *mut c_void,
            stage: Stage,
            bank: u8,
            offset: u32,
            word: *mut u32,
        ) -> bool,
    >,
    /// Describes the texture or image whose handle lies there, or gives false if it is not known.
    /// A description with a number that is out of range counts as not known.
    pub texture: Option<
        unsafe extern "C" fn(
            user: *mut c_void,
            stage: Stage,
            handle: *const HandleLocation,
            texture: *mut TextureInfo,
        ) -> bool,
    >,
}

// SAFETY: raw pointers and optional functions, after the size.
unsafe impl Growable for GuestCallbacks {}

/// The guest GPU: its callbacks, bound programs and state. Keep one, and update it as they change.
pub struct Guest {
    callbacks: GuestCallbacks,
    programs: [Option<u32>; heaviside::ProgramKind::ALL.len()],
    state: heaviside::PipelineState,
}

impl heaviside::Guest for Guest {
    #[inline]
    fn program_address(&self, program: heaviside::ProgramKind) -> Option<u32> {
        self.programs[program as usize]
    }

    fn read_code(&self, program: heaviside::ProgramKind, offset: u32, buffer: &mut [u8]) -> usize {
        let address = self.program_address(program).and_then(|start| start.checked_add(offset));
        let Some((read_code, address)) = self.callbacks.read_code.zip(address) else { return 0 };
        let (start, length) = (buffer.as_mut_ptr(), buffer.len());
        // SAFETY: the embedder's callback takes these arguments, and the buffer has that length.
        unsafe { read_code(self.callbacks.user, program.into(), address, start, length) }
    }

    #[inline]
    fn constant(&self, stage: heaviside::Stage, bank: u8, offset: u32) -> Option<u32> {
        let (constant, mut word) = (self.callbacks.constant?, 0);
        // SAFETY: the embedder's callback takes these arguments.
        unsafe { constant(self.callbacks.user, stage.into(), bank, offset, &mut word) }
            .then_some(word)
    }

    #[inline]
    fn texture(
        &self,
        stage: heaviside::Stage,
        handle: &heaviside::HandleLocation,
    ) -> Option<heaviside::TextureInfo> {
        let (texture, mut info) = (self.callbacks.texture?, TextureInfo::default());
        // SAFETY: the embedder's callback takes these arguments.
        unsafe { texture(self.callbacks.user, stage.into(), &(*handle).into(), &mut info) }
            .then_some(())?;
        Some(
            heaviside::TextureInfo::new(
                Mirrored::from_c(info.dimension).ok()?,
                Mirrored::from_c(info.format).ok()?,
            )
            .with_unnormalized(info.unnormalized)
            .with_multisample(info.multisample),
        )
    }

    #[inline]
    fn state(&self) -> &heaviside::PipelineState {
        &self.state
    }
}

/// Makes a guest with no programs. Free it with `hv_guest_free`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hv_guest_new(
    callbacks: *const GuestCallbacks,
    guest: *mut Option<Box<Guest>>,
) -> Option<Box<Error>> {
    // SAFETY: the pointers follow the header's rules.
    guard(|| unsafe {
        let callbacks = read(callbacks)?;
        required(callbacks.read_code)?;
        let (programs, state) = Default::default();
        give(guest, Some(Box::new(Guest { callbacks, programs, state })))
    })
}

/// Binds the `HvProgramKind` that starts at an address of the code region, from which absolute
/// jumps count too. A graphics program starts with its header.
#[unsafe(no_mangle)]
pub extern "C" fn hv_guest_bind_program(
    guest: Option<&mut Guest>,
    program: u32,
    address: u32,
) -> Option<Box<Error>> {
    guard(|| {
        let program = heaviside::ProgramKind::from_c(program)?;
        required(guest)?.programs[program as usize] = Some(address);
        Ok(())
    })
}

/// Unbinds every program. A guest has compute or graphics programs, never both.
#[unsafe(no_mangle)]
pub extern "C" fn hv_guest_unbind_programs(guest: Option<&mut Guest>) {
    guest.into_iter().for_each(|guest| guest.programs.fill(None));
}

/// Replaces the state with a copy of this one. After an error, the state is as it was.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hv_guest_set_state(
    guest: Option<&mut Guest>,
    state: *const PipelineState,
) -> Option<Box<Error>> {
    guard(|| {
        // SAFETY: the pointer, and those in the struct, follow the header's rules.
        required(guest)?.state = unsafe { read(state)?.to_rust()? };
        Ok(())
    })
}

/// Frees a guest.
#[unsafe(no_mangle)]
pub extern "C" fn hv_guest_free(guest: Option<Box<Guest>>) {
    drop(guest);
}
