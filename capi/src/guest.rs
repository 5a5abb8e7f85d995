//! A guest, and the kind that is made of the embedder's answers.

use std::ffi::c_void;

use heaviside::Changes;

use crate::boundary::{Growable, give, read, required};
use crate::enums::{Mirrored, ProgramKind, Stage};
use crate::error::{Error, guard};
use crate::registers::Hardware;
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
    /// Whether `multisample` says nothing, so that the instruction decides.
    pub samples_unknown: bool,
}

impl From<heaviside::TextureInfo> for TextureInfo {
    fn from(info: heaviside::TextureInfo) -> Self {
        let heaviside::TextureInfo { unnormalized, multisample, samples_unknown, .. } = info;
        let dimension = crate::Dimension::from(info.dimension) as u32;
        let format = crate::Format::from(info.format) as u32;
        Self { dimension, format, unnormalized, multisample, samples_unknown }
    }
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
    /// memory ends. Without `read_ahead`, it is asked for bytes past a program's end. It must not be null.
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
    /// As `read_code`, for bytes that are asked for in advance and may lie past the program's end.
    /// It may copy fewer, or none. `read_code` then gets only the rest, up to a byte that control may reach.
    pub read_ahead: Option<
        unsafe extern "C" fn(
            user: *mut c_void,
            program: ProgramKind,
            address: u32,
            buffer: *mut u8,
            length: usize,
        ) -> usize,
    >,
}

// SAFETY: raw pointers and optional functions, after the size.
unsafe impl Growable for GuestCallbacks {}

/// The guest GPU. Keep one for each engine, and update it as its state changes.
pub struct Guest(Kind);

#[allow(clippy::large_enum_variant, reason = "a guest is boxed whole")]
enum Kind {
    Answers(Answers),
    Hardware(Hardware),
}

impl Guest {
    pub(crate) fn of_hardware(hardware: Hardware) -> Self {
        Self(Kind::Hardware(hardware))
    }

    #[inline]
    pub(crate) fn hardware(&self) -> Result<&Hardware, Error> {
        let Kind::Hardware(hardware) = &self.0 else {
            return Err(wrong_kind("hv_guest_of_registers"));
        };
        Ok(hardware)
    }

    #[inline]
    pub(crate) fn hardware_mut(&mut self) -> Result<&mut Hardware, Error> {
        let Kind::Hardware(hardware) = &mut self.0 else {
            return Err(wrong_kind("hv_guest_of_registers"));
        };
        Ok(hardware)
    }

    fn answers_mut(&mut self) -> Result<&mut Answers, Error> {
        let Kind::Answers(answers) = &mut self.0 else { return Err(wrong_kind("hv_guest_new")) };
        Ok(answers)
    }

    #[inline]
    pub(crate) fn take_changes(&mut self) -> Changes {
        match &mut self.0 {
            Kind::Answers(answers) => std::mem::take(&mut answers.changes),
            Kind::Hardware(hardware) => hardware.engine.take_changes(),
        }
    }
}

fn wrong_kind(maker: &str) -> Error {
    Error::argument(format!("this function takes a guest that {maker} made"))
}

macro_rules! forward {
    ($($method:ident($($argument:ident: $type:ty),*) -> $answer:ty;)*) => {$(
        #[inline]
        fn $method(&self, $($argument: $type),*) -> $answer {
            match &self.0 {
                Kind::Answers(answers) => answers.$method($($argument),*),
                Kind::Hardware(hardware) => hardware.guest().$method($($argument),*),
            }
        }
    )*};
}

impl heaviside::Guest for Guest {
    forward! {
        program_address(program: heaviside::ProgramKind) -> Option<u32>;
        read_code(program: heaviside::ProgramKind, offset: u32, buffer: &mut [u8]) -> usize;
        read_ahead(program: heaviside::ProgramKind, offset: u32, buffer: &mut [u8]) -> usize;
        constant(stage: heaviside::Stage, bank: u8, offset: u32) -> Option<u32>;
        texture(stage: heaviside::Stage, handle: &heaviside::HandleLocation) -> Option<heaviside::TextureInfo>;
    }

    #[inline]
    fn state(&self) -> &heaviside::PipelineState {
        match &self.0 {
            Kind::Answers(answers) => &answers.state,
            Kind::Hardware(hardware) => hardware.engine.state(),
        }
    }
}

/// The embedder's callbacks, with the programs and the state that it has set.
struct Answers {
    callbacks: GuestCallbacks,
    programs: [Option<u32>; heaviside::ProgramKind::ALL.len()],
    state: heaviside::PipelineState,
    changes: Changes,
}

impl Answers {
    fn copy_code(
        &self,
        callback: Option<
            unsafe extern "C" fn(*mut c_void, ProgramKind, u32, *mut u8, usize) -> usize,
        >,
        program: heaviside::ProgramKind,
        offset: u32,
        buffer: &mut [u8],
    ) -> usize {
        let address = self.programs[program as usize].and_then(|start| start.checked_add(offset));
        let Some((callback, address)) = callback.zip(address) else { return 0 };
        let (start, length) = (buffer.as_mut_ptr(), buffer.len());
        // SAFETY: the embedder's callback takes these arguments, and the buffer has that length.
        unsafe { callback(self.callbacks.user, program.into(), address, start, length) }
    }
}

impl heaviside::Guest for Answers {
    #[inline]
    fn program_address(&self, program: heaviside::ProgramKind) -> Option<u32> {
        self.programs[program as usize]
    }

    fn read_code(&self, program: heaviside::ProgramKind, offset: u32, buffer: &mut [u8]) -> usize {
        self.copy_code(self.callbacks.read_code, program, offset, buffer)
    }

    fn read_ahead(&self, program: heaviside::ProgramKind, offset: u32, buffer: &mut [u8]) -> usize {
        self.copy_code(
            self.callbacks.read_ahead.or(self.callbacks.read_code),
            program,
            offset,
            buffer,
        )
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
        let (dimension, format) = (Mirrored::from_c(info.dimension), Mirrored::from_c(info.format));
        let known = heaviside::TextureInfo::new(dimension.ok()?, format.ok()?)
            .with_unnormalized(info.unnormalized)
            .with_multisample(info.multisample);
        Some(if info.samples_unknown { known.with_unknown_samples() } else { known })
    }

    #[inline]
    fn state(&self) -> &heaviside::PipelineState {
        &self.state
    }
}

/// Makes a guest with no programs, whose state the embedder decodes. Free it with `hv_guest_free`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hv_guest_new(
    callbacks: *const GuestCallbacks,
    guest: *mut Option<Box<Guest>>,
) -> Option<Box<Error>> {
    // SAFETY: the pointers follow the header's rules.
    guard(|| unsafe {
        let callbacks = read(callbacks)?;
        required(callbacks.read_code)?;
        let (programs, state, changes) = Default::default();
        let answers = Answers { callbacks, programs, state, changes };
        give(guest, Some(Box::new(Guest(Kind::Answers(answers)))))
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
        let answers = required(guest)?.answers_mut()?;
        answers.programs[program as usize] = Some(address);
        answers.changes |= Changes::PROGRAMS;
        Ok(())
    })
}

/// Unbinds every program that `hv_guest_bind_program` bound. A guest has compute or graphics programs, never both.
#[unsafe(no_mangle)]
pub extern "C" fn hv_guest_unbind_programs(guest: Option<&mut Guest>) {
    if let Some(Guest(Kind::Answers(answers))) = guest {
        answers.programs.fill(None);
        answers.changes |= Changes::PROGRAMS;
    }
}

/// Replaces the state with a copy of this one. After an error, the state is as it was.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hv_guest_set_state(
    guest: Option<&mut Guest>,
    state: *const PipelineState,
) -> Option<Box<Error>> {
    guard(|| {
        let answers = required(guest)?.answers_mut()?;
        // SAFETY: the pointer, and those in the struct, follow the header's rules.
        answers.state = unsafe { read(state)?.to_rust()? };
        answers.changes |= Changes::STATE;
        Ok(())
    })
}

/// Frees a guest.
#[unsafe(no_mangle)]
pub extern "C" fn hv_guest_free(guest: Option<Box<Guest>>) {
    drop(guest);
}
