//! The pass that places the global accesses that lifting could not.

use heaviside_ir::{BufferId, ConstantAddress, Feature, Op, Program, Source, Space, Value};

use super::pointer::LONG_SEARCH;
use super::trace::{Trace, Tracer};
use super::{Memory, Recent, Scratch, has_device_addresses, storage_limit, storage_room};
use crate::lower::Context;
use crate::memory::{Access, BANK_BYTES, BANKS, Wide, Words, displace, first_words};
use crate::{DescriptorTable, ErrorKind};

const DESCRIPTOR_BYTES: usize = 16;
/// The most buffers that are tested in turn where the memory map could be searched instead.
const SHORT_SEARCH: usize = 4;
/// How many descriptors are taken to follow one that is indexed, where the guest's table does not say.
const ARRAY_DESCRIPTORS: usize = 16;

/// Replaces each [`Op::GlobalLoad`] and [`Op::GlobalUpdate`] by accesses to the host's memory.
pub(crate) fn resolve_global(
    context: &mut Context<'_>,
    program: &mut Program,
) -> Result<bool, ErrorKind> {
    if !program.usage.ops.contains_any(&[Op::GlobalLoad, Op::GlobalUpdate]) {
        return Ok(false);
    }
    let mut scratch = std::mem::take(context.memory);
    let result = resolve(context, program, &mut scratch);
    *context.memory = scratch;
    result
}

fn resolve(
    context: &mut Context<'_>,
    program: &mut Program,
    scratch: &mut Scratch,
) -> Result<bool, ErrorKind> {
    let Scratch { tracer, searched, .. } = scratch;
    let (profile, table) = (context.profile, context.guest.storage_descriptors(program.stage));
    if table.is_some_and(|it| it.first.bank >= BANKS || !it.first.offset.is_multiple_of(8)) {
        return Err(ErrorKind::InvalidState("storage_descriptors"));
    }
    tracer.run(program);
    searched.clear();
    if !has_device_addresses(profile) && tracer.traces.iter().any(|trace| !trace.is_complete) {
        list_candidates(context, program, tracer, table, searched);
    }
    let (resolver, mut traces) = (Resolver { tracer, table, searched }, tracer.traces.iter());
    let recent = &mut Recent::default();
    context.rewrite(program, |b, program, inst| {
        let Some((access, &trace)) =
            Access::deferred(&inst).and_then(|access| Some((access, traces.next()?)))
        else {
            return Ok(None);
        };
        let operands = b.function().list(&inst);
        let address = ([operands[0], operands[1]], inst.immediate() as i32);
        let data = first_words(access.operand_words(), |word| operands[2 + word]);
        let words = resolver.access(
            &mut Memory { b, program, profile, recent },
            trace,
            address,
            access,
            data,
        )?;
        let count = access.result_words();
        Ok(Some(if count == 0 { Value::NONE } else { b.vector(&words[..count]) }))
    })
}

/// What is known of the program's addresses as a whole.
struct Resolver<'a> {
    tracer: &'a Tracer,
    table: Option<DescriptorTable>,
    /// The buffers that an untraced address is looked for in.
    searched: &'a [BufferId],
}

impl Resolver<'_> {
    /// Makes an access in the most direct way that its trace allows.
    fn access(
        &self,
        memory: &mut Memory<'_>,
        trace: Trace,
        (address, displacement): (Wide, i32),
        access: Access,
        data: Words,
    ) -> Result<Words, ErrorKind> {
        let mut room = [BufferId(0); LONG_SEARCH];
        let buffers = bind_all(memory, self.tracer, trace, self.table, &mut room);
        if let Some(&[buffer]) = buffers {
            let at = memory.locate(buffer, address[0]).displaced(displacement);
            return Ok(memory.access(at, access, data));
        }
        let address = displace(memory.b, address, displacement);
        match buffers {
            Some(buffers) => Ok(memory.access_by_search(buffers, true, address, access, data)),
            None if has_device_addresses(memory.profile) => {
                Ok(memory.access_by_map(address, access, data))
            }
            None if trace.is_complete => Err(ErrorKind::Limit {
                what: "storage buffers",
                limit: storage_limit(memory.profile).into(),
            }),
            None if self.searched.is_empty() => {
                Err(ErrorKind::MissingFeature(Feature::DeviceAddresses))
            }
            None => {
                let description = "an untraced address reaches only the bound buffers";
                memory.program.approximate(memory.b.address(), description);
                memory.program.fall_back(Feature::DeviceAddresses);
                Ok(memory.access_by_search(self.searched, false, address, access, data))
            }
        }
    }
}

/// The buffers of a complete trace, if there are few enough and each gets a binding.
fn bind_all<'a>(
    memory: &mut Memory<'_>,
    tracer: &Tracer,
    trace: Trace,
    table: Option<DescriptorTable>,
    buffers: &'a mut [BufferId; LONG_SEARCH],
) -> Option<&'a [BufferId]> {
    let most = if has_device_addresses(memory.profile) { SHORT_SEARCH } else { LONG_SEARCH };
    let count = tracer.pointers(trace).count();
    if !trace.is_complete || count > most {
        return None;
    }
    for (buffer, pointer) in buffers.iter_mut().zip(tracer.pointers(trace)) {
        *buffer = memory.bind(pointer, table)?;
    }
    Some(&buffers[..count])
}

/// Binds what an untraced address may name, the likeliest first, while the host has room.
fn list_candidates(
    context: &mut Context<'_>,
    program: &mut Program,
    tracer: &Tracer,
    table: Option<DescriptorTable>,
    searched: &mut Vec<BufferId>,
) {
    let stage = program.stage;
    let is_wide_atomic = |access: Access| access.is_atomic() && access.bytes == 8;
    let may_need_lock = program.main.insts.iter().filter_map(Access::deferred).any(is_wide_atomic);
    let recent = &mut Recent::default();
    let mut memory = Memory { b: context.builder, program, profile: context.profile, recent };
    for &trace in tracer.traces.iter().filter(|trace| trace.is_complete) {
        bind_all(&mut memory, tracer, trace, table, &mut [BufferId(0); LONG_SEARCH]);
    }
    let traced = tracer.traces.iter().flat_map(|&trace| tracer.pointers(trace));
    let arrays = tracer
        .arrays
        .iter()
        .filter(|first| table.is_none_or(|table| table.first.bank != first.bank));
    let indexed = arrays.flat_map(|&first| {
        let end = context.guest.bank_size(stage, first.bank).unwrap_or(BANK_BYTES);
        descriptors(first, end).take(ARRAY_DESCRIPTORS)
    });
    let listed = table
        .into_iter()
        .flat_map(|table| descriptors(table.first, BANK_BYTES).take(table.count.into()));
    for pointer in traced.chain(indexed).chain(listed) {
        if storage_room(memory.program, memory.profile) > usize::from(may_need_lock) {
            memory.bind(pointer, table);
        }
    }
    let is_guest_memory = |id: &BufferId| {
        let buffer = &program[*id];
        buffer.space == Space::Storage
            && matches!(buffer.source, Source::Descriptor(_) | Source::Pointer(_))
    };
    searched.extend(
        (0..program.buffers.len() as u16).map(BufferId).filter(is_guest_memory).take(LONG_SEARCH),
    );
}

/// The places of descriptors from `first` on that start before the byte `end` of its bank.
fn descriptors(first: ConstantAddress, end: u32) -> impl Iterator<Item = ConstantAddress> {
    let offsets = (first.offset..=u16::MAX).step_by(DESCRIPTOR_BYTES);
    offsets
        .take_while(move |&offset| u32::from(offset) < end)
        .map(move |offset| ConstantAddress { offset, ..first })
}
