//! Translation without a cache.

use heaviside::{Compiler, Profile, Shader, Translation};

use crate::boundary::{Growable, give, read, required, write};
use crate::enums::Mirrored;
use crate::error::{Error, guard};
use crate::guest::Guest;

/// A descriptor set and a binding number. OpenGL has no sets.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Slot {
    /// The descriptor set.
    pub set: u32,
    /// The binding number.
    pub binding: u32,
}

/// What to translate, and the first free bindings. Start it with `hv_request_init`. Wherever one is
/// taken, null asks for all stages, linked, from the usual bindings.
#[repr(C)]
pub struct Request {
    /// The size of this struct.
    pub size: usize,
    /// Whether to translate `stage` alone, so that it works with any neighbours.
    pub is_alone: bool,
    /// An `HvStage`.
    pub stage: u32,
    /// For every kind of resource, in a unified scheme.
    pub unified: Slot,
    /// For uniform buffers, in a split scheme.
    pub uniform_buffers: Slot,
    /// For storage buffers, in a split scheme.
    pub storage_buffers: Slot,
    /// For textures, texture buffers and samplers, in a split scheme.
    pub textures: Slot,
    /// For images and image buffers, in a split scheme.
    pub images: Slot,
    /// The first free byte of the push constants.
    pub push_constant_offset: u32,
}

// SAFETY: integers and a flag, after the size.
unsafe impl Growable for Request {}

impl From<heaviside_cache::Request> for Request {
    fn from(heaviside_cache::Request { stage, bindings }: heaviside_cache::Request) -> Self {
        let slot = |heaviside::Slot { set, binding }| Slot { set, binding };
        Self {
            size: size_of::<Self>(),
            is_alone: stage.is_some(),
            stage: stage.map_or(0, |stage| crate::Stage::from(stage) as u32),
            unified: slot(bindings.unified),
            uniform_buffers: slot(bindings.uniform_buffers),
            storage_buffers: slot(bindings.storage_buffers),
            textures: slot(bindings.textures),
            images: slot(bindings.images),
            push_constant_offset: bindings.push_constant_offset,
        }
    }
}

impl Request {
    #[inline]
    pub(crate) unsafe fn read(request: *const Self) -> Result<heaviside_cache::Request, Error> {
        if request.is_null() {
            return Ok(Default::default());
        }
        // SAFETY: the pointer follows the header's rules.
        let request = unsafe { read(request)? };
        let slot = |Slot { set, binding }| heaviside::Slot { set, binding };
        let bindings = heaviside::Bindings {
            unified: slot(request.unified),
            uniform_buffers: slot(request.uniform_buffers),
            storage_buffers: slot(request.storage_buffers),
            textures: slot(request.textures),
            images: slot(request.images),
            push_constant_offset: request.push_constant_offset,
        };
        let stage = request.is_alone.then(|| Mirrored::from_c(request.stage)).transpose()?;
        Ok(heaviside_cache::Request { stage, bindings })
    }

    /// Moves a request past the bindings that have been taken.
    pub(crate) unsafe fn advance(
        request: *mut Self,
        bindings: heaviside::Bindings,
    ) -> Result<(), Error> {
        // SAFETY: the pointer follows the header's rules.
        unsafe {
            write(request, heaviside_cache::Request { bindings, ..Self::read(request)? }.into())
        }
    }
}

/// The addresses and the hash of a guest program.
#[repr(C)]
pub struct ProgramIdentity {
    /// Its first address in the code region.
    pub start: u32,
    /// The address after its last.
    pub end: u32,
    /// A hash of those bytes, the same in every version and on every machine.
    pub hash: Hash,
}

impl From<heaviside::ProgramIdentity> for ProgramIdentity {
    fn from(heaviside::ProgramIdentity { range, hash }: heaviside::ProgramIdentity) -> Self {
        Self { start: range.start, end: range.end, hash: hash.into() }
    }
}

/// A hash of 128 bits.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Hash {
    /// The low half.
    pub low: u64,
    /// The high half.
    pub high: u64,
}

impl From<u128> for Hash {
    fn from(hash: u128) -> Self {
        Self { low: hash as u64, high: (hash >> 64) as u64 }
    }
}

/// Sets a request, whose size is set, to all stages from the usual bindings: set 0 in a unified
/// scheme, sets 0 to 3 in a split one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hv_request_init(request: *mut Request) -> Option<Box<Error>> {
    // SAFETY: the pointer follows the header's rules.
    guard(|| unsafe { write(request, heaviside_cache::Request::default().into()) })
}

/// Makes a compiler. Keep one for each thread, and free it with `hv_compiler_free`.
#[unsafe(no_mangle)]
pub extern "C" fn hv_compiler_new() -> Box<Compiler> {
    Box::default()
}

/// Frees a compiler. Its translations live on.
#[unsafe(no_mangle)]
pub extern "C" fn hv_compiler_free(compiler: Option<Box<Compiler>>) {
    drop(compiler);
}

/// Finds the extent and the hash of an `HvProgramKind`, without translating it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hv_compiler_identify(
    compiler: Option<&mut Compiler>,
    guest: Option<&Guest>,
    program: u32,
    identity: *mut ProgramIdentity,
) -> Option<Box<Error>> {
    guard(|| {
        let found = required(compiler)?.identify(required(guest)?, Mirrored::from_c(program)?);
        // SAFETY: the pointer follows the header's rules.
        unsafe { give(identity, found.map_err(|error| Error::from(&error))?.into()) }
    })
}

/// Translates, and moves `request` past the bindings that it takes. Free the result with
/// `hv_translation_free`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hv_compiler_translate(
    compiler: Option<&mut Compiler>,
    guest: Option<&Guest>,
    profile: Option<&Profile>,
    request: *mut Request,
    translation: *mut Option<Box<Translation>>,
) -> Option<Box<Error>> {
    // SAFETY: the pointers follow the header's rules.
    guard(|| unsafe {
        let (compiler, guest, profile) =
            (required(compiler)?, required(guest)?, required(profile)?);
        let outcome = Request::read(request)?.translate(compiler, guest, profile);
        let (result, bindings) = outcome.map_err(|error| Error::from(&error))?;
        give(translation, Some(Box::new(result)))?;
        if request.is_null() { Ok(()) } else { Request::advance(request, bindings) }
    })
}

/// A host stage, which lives as long as the translation; null past the last. They are in the
/// order of its passes, and need not be one for each guest stage.
#[unsafe(no_mangle)]
pub extern "C" fn hv_translation_shader(
    translation: Option<&Translation>,
    index: usize,
) -> Option<&Shader> {
    translation?.shaders.get(index)
}

/// Whether the guest still gives all the answers that a translation of its programs used.
#[unsafe(no_mangle)]
pub extern "C" fn hv_translation_holds(
    translation: Option<&Translation>,
    guest: Option<&Guest>,
) -> bool {
    let mut holds = false;
    guard(|| {
        holds = required(translation)?.key.holds(required(guest)?);
        Ok(())
    });
    holds
}

/// Frees a translation and its shaders.
#[unsafe(no_mangle)]
pub extern "C" fn hv_translation_free(translation: Option<Box<Translation>>) {
    drop(translation);
}
