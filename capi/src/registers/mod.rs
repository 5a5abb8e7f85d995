//! A guest made of the GPU's registers and memory.

mod bind;
mod draw;
mod pieces;

use std::ffi::c_void;

pub use bind::*;
pub use draw::*;
use heaviside_registers::{Compute, Engine, Graphics, Memory, Primitive, RegisterGuest};
pub use pieces::*;

use crate::boundary::{Growable, give, read, required, slice};
use crate::enums::Mirrored;
use crate::error::{Error, guard};
use crate::guest::Guest;

/// The 32-bit words of a launch descriptor.
pub const LAUNCH_WORDS: usize = 64;

/// The guest's driver, which decides where things lie in the constant buffers.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Convention {
    /// The one that keeps its texture handles where the registers say.
    Detect,
    /// NVIDIA's Switch driver, which retail games use.
    Nvn,
    /// The homebrew driver deko3d.
    Deko3d,
    /// Mesa's OpenGL driver.
    Mesa,
    /// CUDA.
    Cuda,
}

impl Mirrored for Option<&heaviside_registers::Convention> {
    fn from_c(number: u32) -> Result<Self, Error> {
        use heaviside_registers::Convention as Known;
        let known =
            [None, Some(&Known::NVN), Some(&Known::DEKO3D), Some(&Known::MESA), Some(&Known::CUDA)];
        known.get(number as usize).copied().ok_or_else(|| Error::unknown(number, "Convention"))
    }
}

/// How a guest of registers reads memory, and what it assumes. Each callback is called only on the
/// thread that passed the guest in, before that call returns, and must not call the library.
#[repr(C)]
pub struct RegisterOptions {
    /// The size of this struct.
    pub size: usize,
    /// The first argument of each callback.
    pub user: *mut c_void,
    /// Copies `length` bytes from a virtual address of the GPU, and says how many: fewer only where
    /// the mapping ends. It must not be null.
    pub read: Option<
        unsafe extern "C" fn(
            user: *mut c_void,
            address: u64,
            buffer: *mut u8,
            length: usize,
        ) -> usize,
    >,
    /// The same for code that is asked for in advance, and may lie past a program's end. It may copy
    /// fewer bytes, or none. If it is null, `read` is asked for those too.
    pub read_ahead: Option<
        unsafe extern "C" fn(
            user: *mut c_void,
            address: u64,
            buffer: *mut u8,
            length: usize,
        ) -> usize,
    >,
    /// An `HvConvention`.
    pub convention: u32,
    /// Whether targets and textures may be bound at another resolution than the guest's.
    pub resolution_scaling: bool,
    /// The scale of every texture that is scaled, for a layout that says only which ones are; 0 if unknown.
    pub texture_scale: f32,
}

// SAFETY: a raw pointer, optional functions, numbers and a flag, after the size.
unsafe impl Growable for RegisterOptions {}

impl Memory for &RegisterOptions {
    #[inline]
    fn read(&self, address: u64, buffer: &mut [u8]) -> usize {
        // SAFETY: the embedder's callback takes these arguments, and the buffer has that length.
        self.read.map_or(0, |read| unsafe {
            read(self.user, address, buffer.as_mut_ptr(), buffer.len())
        })
    }

    fn read_ahead(&self, address: u64, buffer: &mut [u8]) -> usize {
        let Some(read_ahead) = self.read_ahead else { return Memory::read(self, address, buffer) };
        // SAFETY: as above.
        unsafe { read_ahead(self.user, address, buffer.as_mut_ptr(), buffer.len()) }
    }
}

/// An engine, and the way to its memory.
pub(crate) struct Hardware {
    pub(crate) engine: Engine,
    memory: RegisterOptions,
}

impl Hardware {
    #[inline]
    pub(crate) fn guest(&self) -> RegisterGuest<'_, &RegisterOptions> {
        self.engine.guest(&self.memory)
    }
}

/// Makes a guest that decodes the GPU's registers. Keep one for the 3D engine and one for the compute
/// engine, and free each with `hv_guest_free`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hv_guest_of_registers(
    options: *const RegisterOptions,
    guest: *mut Option<Box<Guest>>,
) -> Option<Box<Error>> {
    // SAFETY: the pointers follow the header's rules.
    guard(|| unsafe {
        let (memory, mut engine) = (read(options)?, Engine::default());
        required(memory.read)?;
        engine.convention = Option::from_c(memory.convention)?.copied();
        engine.resolution_scaling = memory.resolution_scaling;
        engine.constants.texture_scale =
            (memory.texture_scale != 0.0).then_some(heaviside::FloatBits(memory.texture_scale));
        give(guest, Some(Box::new(Guest::of_hardware(Hardware { engine, memory }))))
    })
}

/// Binds a constant buffer of an `HvStage`, as the method `BIND_GROUP_CONSTANT_BUFFER` does. With 0
/// bytes, it is unbound.
#[unsafe(no_mangle)]
pub extern "C" fn hv_guest_bind_bank(
    guest: Option<&mut Guest>,
    stage: u32,
    bank: u8,
    address: u64,
    bytes: u64,
) -> Option<Box<Error>> {
    guard(|| {
        let span = heaviside_registers::Span { address, bytes };
        required(guest)?.hardware_mut()?.engine.bind_bank(Mirrored::from_c(stage)?, bank, span);
        Ok(())
    })
}

/// Decodes the `count` registers of the 3D engine, in which a method's number is the index.
/// `primitive` is the number that `BEGIN` takes. A draw is indirect if the host's GPU reads its
/// counts. The call is needed again when those two change, or a register of `hv_register_is_loaded`.
/// After an error, the guest is as it was.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hv_guest_load_graphics(
    guest: Option<&mut Guest>,
    registers: *const u32,
    count: usize,
    primitive: u32,
    is_indirect: bool,
) -> Option<Box<Error>> {
    guard(|| {
        // SAFETY: the caller passes that many words.
        let registers = Graphics::new(unsafe { slice(registers, count)? })?;
        let engine = &mut required(guest)?.hardware_mut()?.engine;
        Ok(engine.load_graphics(registers, Primitive::decode(primitive)?, is_indirect)?)
    })
}

/// Whether `hv_guest_load_graphics` reads the register at an index: for a table of dirty flags.
#[unsafe(no_mangle)]
pub extern "C" fn hv_register_is_loaded(index: usize) -> bool {
    Graphics::is_loaded(index)
}

/// Decodes the `count` registers of the compute engine and the `HvLAUNCH_WORDS` of a launch
/// descriptor, and binds its constant buffers.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hv_guest_load_compute(
    guest: Option<&mut Guest>,
    registers: *const u32,
    count: usize,
    launch: *const u32,
) -> Option<Box<Error>> {
    // SAFETY: the caller passes arrays of those lengths.
    guard(|| unsafe {
        let launch = required(launch.cast::<[u32; LAUNCH_WORDS]>().as_ref())?;
        let dispatch = Compute::new(slice(registers, count)?, launch)?;
        required(guest)?.hardware_mut()?.engine.load_compute(dispatch);
        Ok(())
    })
}
