//! What a guest of registers binds for a shader.

use std::ffi::c_void;

use heaviside::{Profile, Shader, Source};

use crate::boundary::{Growable, element, give, read, required};
use crate::error::{Error, guard};
use crate::guest::Guest;

/// A range of the GPU's virtual memory. Where it is empty or not mapped, any buffer will do.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Span {
    /// Its first address.
    pub address: u64,
    /// Its size, or `UINT64_MAX` if it runs to the end of its mapping.
    pub bytes: u64,
}

impl From<heaviside_registers::Span> for Span {
    fn from(heaviside_registers::Span { address, bytes }: heaviside_registers::Span) -> Self {
        Self { address, bytes }
    }
}

/// An entry of each pool. Both are `UINT32_MAX` if the memory that holds the handle is not mapped.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Handle {
    /// The index of the texture header.
    pub texture: u32,
    /// The index of the sampler.
    pub sampler: u32,
}

/// The values of a support block that only the renderer knows.
#[repr(C)]
pub struct HostValues {
    /// The size of this struct.
    pub size: usize,
    /// The argument of the callback.
    pub user: *mut c_void,
    /// The host size of the texture at an index of the pool, divided by the guest's. Null gives 1.
    pub texture_scale: Option<unsafe extern "C" fn(user: *mut c_void, texture: u32) -> f32>,
    /// The same for the render targets. 0 is taken for 1.
    pub render_scale: f32,
    /// The first instance of the host's draw.
    pub base_instance: u32,
    /// The layer that is attached, in a draw that is repeated for each.
    pub drawn_layer: u32,
    /// The guest's viewport that stands in viewport 0, in a draw that is repeated for each.
    pub drawn_viewport: u32,
}

// SAFETY: a raw pointer, an optional function and numbers, after the size.
unsafe impl Growable for HostValues {}

/// Gives the memory for a shader's binding whose source is a bank, a descriptor or a pointer. A
/// storage range starts early enough for the profile's alignment.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hv_guest_buffer(
    guest: Option<&Guest>,
    profile: Option<&Profile>,
    shader: Option<&Shader>,
    binding: usize,
    span: *mut Span,
) -> Option<Box<Error>> {
    guard(|| {
        let (guest, resources) =
            (required(guest)?.hardware()?.guest(), &required(shader)?.resources);
        let source = element(&resources.bindings, binding)?.source;
        let found = guest.buffer(
            resources.guest_stage(),
            source,
            required(profile)?.limits.storage_alignment,
        );
        let found =
            found.ok_or_else(|| Error::argument("the binding's source is not guest memory"))?;
        // SAFETY: the pointer follows the header's rules.
        unsafe { give(span, found.into()) }
    })
}

/// Gives the pools' entries for one element of a shader's binding whose source is a handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hv_guest_handle(
    guest: Option<&Guest>,
    shader: Option<&Shader>,
    binding: usize,
    array_element: u32,
    handle: *mut Handle,
) -> Option<Box<Error>> {
    guard(|| {
        let (guest, resources) =
            (required(guest)?.hardware()?.guest(), &required(shader)?.resources);
        let Source::Handle { location, stride } = element(&resources.bindings, binding)?.source
        else {
            return Err(Error::argument("the binding's source is not a handle"));
        };
        let displacement = array_element.saturating_mul(stride.into());
        let found = guest.handle(resources.guest_stage(), &location, displacement);
        let (texture, sampler) = found.map_or((u32::MAX, u32::MAX), |it| (it.texture, it.sampler));
        // SAFETY: the pointer follows the header's rules.
        unsafe { give(handle, Handle { texture, sampler }) }
    })
}

/// Fills `words`, which has room for `count`, with a shader's support block.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hv_guest_fill_support(
    guest: Option<&Guest>,
    profile: Option<&Profile>,
    shader: Option<&Shader>,
    host: *const HostValues,
    words: *mut u32,
    count: usize,
) -> Option<Box<Error>> {
    // SAFETY: the pointers follow the header's rules, the callback takes these arguments, and the
    // caller has room for that many words.
    guard(|| unsafe {
        let (guest, resources) =
            (required(guest)?.hardware()?.guest(), &required(shader)?.resources);
        let Some(block) = &resources.support else { return Ok(()) };
        if count < block.values.len() {
            return Err(Error::argument(format!("the block has {} words", block.values.len())));
        }
        let given = read(host)?;
        let texture_scale = |texture| given.texture_scale.map_or(1.0, |it| it(given.user, texture));
        let mut host =
            heaviside_registers::HostValues::new(required(profile)?, given.base_instance);
        host.texture_scale = &texture_scale;
        host.render_scale = if given.render_scale == 0.0 { 1.0 } else { given.render_scale };
        (host.drawn_layer, host.drawn_viewport) = (given.drawn_layer, given.drawn_viewport);
        let values = guest.support_values(resources.guest_stage(), host);
        block
            .fill(&values)
            .enumerate()
            .try_for_each(|(at, word)| give(words.wrapping_add(at), word))
    })
}
