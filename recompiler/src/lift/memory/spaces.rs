//! Finds the host memory that a guest address names.

use heaviside_ir::{Buffer, BufferId, Builder, Source, Space, Stage, Value};
use heaviside_isa::Register;

use crate::ErrorKind;
use crate::lift::{Lifted, Lifter};
use crate::lower::memory::{Location, Memory, evident_pointer};
use crate::memory::{Access, Offset, Words, displace};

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

impl Lifter<'_> {
    /// Makes an access, and gives the words that it read.
    pub(super) fn access_memory(
        &mut self,
        address: Address,
        access: Access,
        data: Words,
    ) -> Lifted<Words> {
        let location = match address.space {
            GuestSpace::Shared | GuestSpace::Local => {
                let (buffer, base) = (self.array(address.space)?, self.register(address.register));
                Location::new(buffer, Offset::new(self.b, base, address.displacement))
            }
            _ => match self.evident_location(address) {
                Some(location) => location.displaced(address.displacement),
                None => return self.access_unplaced(address, access, data),
            },
        };
        Ok(self.memory().access(location, access, data))
    }

    fn high_word(&self, address: Address) -> Value {
        if address.is_wide { self.register(address.register.offset(1)) } else { Builder::ZERO }
    }

    /// Where in a storage buffer the registers of a global address plainly point.
    fn evident_location(&mut self, address: Address) -> Option<Location> {
        let words = [self.register(address.register), self.high_word(address)];
        self.scratch.memory.last_pointer.get(self.b, words).or_else(|| {
            let buffer = self.evident_buffer(address)?;
            let location = self.memory().locate(buffer, words[0]);
            Some(self.scratch.memory.last_pointer.set(self.b, words, location))
        })
    }

    /// The storage buffer that a global address plainly lies in.
    pub(super) fn evident_buffer(&mut self, address: Address) -> Option<BufferId> {
        let pointer = evident_pointer(self.program, self.b.function(), self.high_word(address))?;
        let table = *self
            .scratch
            .memory
            .table
            .get_or_insert_with(|| self.guest.storage_descriptors(self.stage));
        self.memory().bind(pointer, table)
    }

    /// Leaves a global access to the tracing pass, after testing a generic address against the windows.
    fn access_unplaced(&mut self, address: Address, access: Access, data: Words) -> Lifted<Words> {
        let words = [self.register(address.register), self.high_word(address)];
        let mut windows = [None; 2];
        if address.space == GuestSpace::Generic {
            windows[0] = self.window(GuestSpace::Shared)?;
            // Local memory has no atomics.
            windows[1] = if access.is_atomic() { None } else { self.window(GuestSpace::Local)? };
        }
        Ok(through_windows(&mut self.memory(), &windows, words, address.displacement, access, data))
    }

    /// The generic address of shared or local memory, and its array, if the program has any.
    fn window(&mut self, space: GuestSpace) -> Lifted<Option<(u32, BufferId)>> {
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
            _ => self.header.local_memory_size(),
        }
    }

    /// The array that stands for shared or local memory.
    fn array(&mut self, space: GuestSpace) -> Lifted<BufferId> {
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
        let bytes = bytes.max(1).next_multiple_of(WIDEST_BYTES);
        let buffer = self.program.add_buffer(Buffer::new(host_space, Source::Internal, bytes));
        let state = &mut self.scratch.memory;
        Ok(*if is_shared { &mut state.shared } else { &mut state.local }.insert(buffer))
    }
}

/// Makes an access in the first of the windows that holds the address, or else in global memory.
fn through_windows(
    memory: &mut Memory<'_>,
    windows: &[Option<(u32, BufferId)>],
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
    let Some((start, buffer)) = *window else { return elsewhere(memory) };
    let [low, high] = displace(memory.b, address, displacement);
    let offset = memory.b.iadd_imm(low, start.wrapping_neg());
    let (is_low, is_near) =
        (memory.b.ieq(high, Builder::ZERO), memory.b.ult_imm(offset, WINDOW_BYTES));
    let is_inside = memory.b.and(is_low, is_near);
    let offset = memory.b.bit_and_imm(offset, WINDOW_BYTES - 1);
    let at = Location::new(buffer, Offset::new(memory.b, offset, 0));
    memory.either(is_inside, |memory| memory.access(at, access, data), elsewhere)
}
