//! Finds the memory that a guest address names. Global addresses are left to a pass.

use heaviside_ir::{Buffer, BufferId, Builder, Source, Space, Stage, Value};
use heaviside_isa::Register;

use crate::ErrorKind;
use crate::lift::{Lifted, Lifter};
use crate::memory::provenance::evident_pointer;
use crate::memory::{Access, Location, Memory, Offset, Words, displace};

/// The bytes of generic addresses at which shared memory appears, and likewise local memory.
const WINDOW_BYTES: u32 = 1 << 24;
/// The most shared memory that a workgroup can have on Maxwell.
const MOST_SHARED_BYTES: u32 = 96 << 10;
/// The most local memory that a thread can have on Maxwell.
const MOST_LOCAL_BYTES: u32 = 512 << 10;
/// The widest access, which every array has room for.
const WIDEST_BYTES: u32 = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum GuestSpace {
    Global,
    Shared,
    Local,
    /// Global memory, with windows on the other two.
    Generic,
}

/// An instruction's address operand.
#[derive(Clone, Copy, Debug)]
pub(super) struct Address {
    space: GuestSpace,
    register: Register,
    displacement: i32,
    /// Whether the next register holds a high word.
    is_wide: bool,
}

impl Address {
    pub(super) fn new(space: GuestSpace, register: Register, displacement: i32) -> Self {
        let is_window_offset =
            register.is_zero() && matches!(space, GuestSpace::Shared | GuestSpace::Local);
        let displacement =
            if is_window_offset { displacement & (WINDOW_BYTES as i32 - 1) } else { displacement };
        Self { space, register, displacement, is_wide: false }
    }

    pub(super) fn wide_if(self, is_wide: bool) -> Self {
        Self { is_wide, ..self }
    }
}

/// The array that stands for shared or local memory.
#[derive(Clone, Copy, Debug)]
pub(super) struct Array {
    buffer: BufferId,
    /// The bytes at the top of the window, where a stack grows down. They come first in the array.
    top_bytes: u32,
}

impl Array {
    fn locate(self, b: &mut Builder, base: Value, displacement: i32) -> Location {
        if self.top_bytes == 0 {
            return Location::new(self.buffer, Offset::new(b, base, displacement));
        }
        let moved = b.iadd_imm(base, self.top_bytes.wrapping_add_signed(displacement));
        let wrapped = b.bit_and_imm(moved, WINDOW_BYTES - 1);
        Location::new(self.buffer, Offset::new(b, wrapped, 0))
    }
}

impl Lifter<'_> {
    /// Makes an access, and gives the words that it read.
    pub(super) fn access_memory(
        &mut self,
        address: Address,
        access: Access,
        data: Words,
    ) -> Lifted<Words> {
        let words = self.address_words(address);
        let mut windows = [None; 2];
        match address.space {
            GuestSpace::Shared | GuestSpace::Local => {
                let at = self.array(address.space)?.locate(self.b, words[0], address.displacement);
                return Ok(self.memory().access(at, access, data));
            }
            GuestSpace::Generic
                if evident_pointer(self.program, self.b.function(), words[1]).is_none() =>
            {
                windows[0] = self.window(GuestSpace::Shared)?;
                // Local memory has no atomics.
                windows[1] =
                    if access.is_atomic() { None } else { self.window(GuestSpace::Local)? };
            }
            GuestSpace::Generic | GuestSpace::Global => {}
        }
        Ok(through_windows(&mut self.memory(), &windows, words, address.displacement, access, data))
    }

    /// The low and the high word of an address, before its displacement.
    pub(super) fn address_words(&self, address: Address) -> [Value; 2] {
        let high = if address.is_wide { address.register.offset(1) } else { Register::ZERO };
        [address.register, high].map(|register| self.register(register))
    }

    /// The generic address of shared or local memory, and its array, if the program has any.
    fn window(&mut self, space: GuestSpace) -> Lifted<Option<(u32, Array)>> {
        if self.array_bytes(space) == 0 {
            return Ok(None);
        }
        let start = if space == GuestSpace::Shared {
            self.guest.shared_window()
        } else {
            self.guest.local_window()
        };
        if start.is_none() {
            self.approximate(
                "a generic address is taken to be global, as the guest gave no window",
            );
        }
        start.map(|start| Ok((start, self.array(space)?))).transpose()
    }

    fn array_bytes(&mut self, space: GuestSpace) -> u32 {
        match (space, self.stage) {
            (GuestSpace::Shared, Stage::Compute) => self.guest.shared_memory_size(),
            (GuestSpace::Shared, _) => 0,
            (_, Stage::Compute) => self.guest.local_memory_size(),
            // Some programs keep words in what their header counts as the stack of calls.
            _ => {
                let declared = self.header.local_memory_size();
                declared
                    + self.header.call_stack_size().min(MOST_LOCAL_BYTES.saturating_sub(declared))
            }
        }
    }

    /// Declares the array when it is first used.
    fn array(&mut self, space: GuestSpace) -> Lifted<Array> {
        let (is_shared, state) = (space == GuestSpace::Shared, &self.scratch.memory);
        if let Some(known) = if is_shared { state.shared } else { state.local } {
            return Ok(known);
        }
        if is_shared && self.stage != Stage::Compute {
            return Err(ErrorKind::Invalid("only compute programs have shared memory"));
        }
        let (host_space, what, limit) = if is_shared {
            (Space::Shared, "bytes of shared memory", MOST_SHARED_BYTES)
        } else {
            (Space::Private, "bytes of local memory", MOST_LOCAL_BYTES)
        };
        let bytes = self.array_bytes(space);
        if bytes > limit {
            return Err(ErrorKind::Limit { what, limit: limit.into() });
        }
        let has_top = !is_shared && self.stage != Stage::Compute;
        let top_bytes = if has_top { self.header.local_memory_high() } else { 0 }
            .next_multiple_of(WIDEST_BYTES);
        // Accesses past the end of local memory go to spare words, and leave the others alone.
        let spare_bytes = if is_shared { 0 } else { WIDEST_BYTES };
        let bytes = top_bytes + bytes.max(1).next_multiple_of(WIDEST_BYTES) + spare_bytes;
        let buffer = self.program.add_buffer(Buffer::new(host_space, Source::Internal, bytes));
        let state = &mut self.scratch.memory;
        Ok(*if is_shared { &mut state.shared } else { &mut state.local }
            .insert(Array { buffer, top_bytes }))
    }
}

/// Makes an access in the first of the windows that holds the address, or else in global memory.
fn through_windows(
    memory: &mut Memory<'_>,
    windows: &[Option<(u32, Array)>],
    address: [Value; 2],
    displacement: i32,
    access: Access,
    data: Words,
) -> Words {
    let [window, rest @ ..] = windows else {
        return access.defer(memory.b, address, displacement, data);
    };
    let elsewhere = |memory: &mut Memory<'_>| {
        through_windows(memory, rest, address, displacement, access, data)
    };
    let Some((start, array)) = *window else { return elsewhere(memory) };
    let [low, high] = displace(memory.b, address, displacement);
    let offset = memory.b.iadd_imm(low, start.wrapping_neg());
    let (is_low, is_near) =
        (memory.b.ieq(high, Builder::ZERO), memory.b.ult_imm(offset, WINDOW_BYTES));
    let is_inside = memory.b.and(is_low, is_near);
    let offset = memory.b.bit_and_imm(offset, WINDOW_BYTES - 1);
    let at = array.locate(memory.b, offset, 0);
    memory.either(is_inside, |memory| memory.access(at, access, data), elsewhere)
}
