//! The pass that gives each global access a place in the host's memory.

use heaviside_ir::{
    BufferId, Builder, BuiltIn, ConstantAddress, Feature, Inst, MemoryScope, Op, Program, Semantic,
    Source, Space, Type, Value,
};
use heaviside_profile::Supply;

use super::pointer::{Global, LONG_SEARCH, LastSteps, storage_of};
use super::search::Search;
use super::trace::{Trace, Tracer};
use super::{Scratch, has_device_addresses, storage_limit, storage_room};
use crate::key::Recorder;
use crate::lower::Context;
use crate::memory::{
    Access, Action, BANK_BYTES, BANKS, Memory, NO_WORDS, Wide, Words, displace, first_words,
};
use crate::{DescriptorTable, ErrorKind};

const DESCRIPTOR_BYTES: usize = 16;
/// The most buffers that an access tests in place. With more it calls a function, or searches the memory map.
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
    let Scratch { tracer, searched, recent, helper, .. } = scratch;
    let (profile, table) = (context.profile, context.guest.storage_descriptors(program.stage));
    if table.is_some_and(|it| it.first.bank >= BANKS || !it.first.offset.is_multiple_of(8)) {
        return Err(ErrorKind::InvalidState("storage_descriptors"));
    }
    tracer.run(program);
    searched.clear();
    recent.clear();
    let (storage, last) = (&storage_of(profile), &mut LastSteps::default());
    let mut search = None;
    let is_open =
        |&trace: &Trace| !trace.is_complete || tracer.pointers(trace).count() > SHORT_SEARCH;
    if !has_device_addresses(profile) && tracer.traces.iter().any(is_open) {
        let memory = Memory { b: context.builder, program, storage, recent };
        let global = &mut Global { memory, profile, last };
        list_candidates(global, &mut context.guest, tracer, table, searched);
        if searched.len() > SHORT_SEARCH {
            search = Some(Search::new(global, searched, helper.get_or_insert_default()));
        }
    }
    let (resolver, mut traces) =
        (Resolver { tracer, table, searched, search }, tracer.traces.iter());
    context.rewrite(program, |b, program, inst| {
        let Some((access, &trace)) =
            Access::deferred(&inst).and_then(|access| Some((access, traces.next()?)))
        else {
            bound_thread_id(b, program, &inst);
            return Ok(None);
        };
        let operands = b.function().list(&inst);
        let address = ([operands[0], operands[1]], inst.immediate() as i32);
        let data = first_words(access.operand_words(), |word| operands[2 + word]);
        let global = &mut Global { memory: Memory { b, program, storage, recent }, profile, last };
        let words = resolver.access(global, trace, address, access, data)?;
        let count = access.result_words();
        Ok(Some(if count == 0 { Value::NONE } else { b.vector(&words[..count]) }))
    })?;
    if let (Some(search), Some(helper)) = (search, helper) {
        for &operation in &recent.chosen_operations {
            search.add_operation(context.builder, program, operation, helper);
        }
    }
    Ok(true)
}

/// Tells the builder the range of a thread's id that is about to be copied. An offset that is known
/// to be small needs no division to become an index.
#[inline]
fn bound_thread_id(b: &mut Builder, program: &Program, inst: &Inst) {
    if inst.op == Op::Extract
        && let load @ Inst { op: Op::LoadInput, .. } = b.inst(inst.operand(0))
        && program[load.place().variable].semantic == Semantic::BuiltIn(BuiltIn::LocalInvocationId)
    {
        let threads = program.modes.workgroup_size[usize::from(inst.component())];
        b.assume_at_most(b.next_value(), threads.saturating_sub(1));
    }
}

/// What is known of the program's addresses as a whole.
struct Resolver<'a> {
    tracer: &'a Tracer,
    table: Option<DescriptorTable>,
    /// The buffers that an untraced address is looked for in.
    searched: &'a [BufferId],
    /// The function that does so, if they are many.
    search: Option<Search<'a>>,
}

impl Resolver<'_> {
    /// Makes an access in the most direct way that its trace allows.
    fn access(
        &self,
        global: &mut Global<'_>,
        trace: Trace,
        (address, displacement): (Wide, i32),
        access: Access,
        data: Words,
    ) -> Result<Words, ErrorKind> {
        let mut room = [BufferId(0); LONG_SEARCH];
        let buffers = bind_all(global, self.tracer, trace, self.table, &mut room);
        match (buffers, access.action) {
            (Some(buffers), Action::Invalidate) => {
                buffers.iter().for_each(|&buffer| global.note_caching(buffer, access.caching));
                return Ok(NO_WORDS);
            }
            (None, Action::Invalidate) => {
                let fence = Inst::new(Op::Fence, Type::Void, []);
                global.memory.b.push(fence.with_memory_scope(MemoryScope::Device));
                return Ok(NO_WORDS);
            }
            (Some(&[buffer]), _) => {
                let at = global.locate(buffer, address[0]).displaced(displacement);
                return Ok(global.access(at, access, data));
            }
            _ => {}
        }
        let address = displace(global.memory.b, address, displacement);
        let buffers = match buffers {
            Some(buffers) => buffers,
            None if has_device_addresses(global.profile) => {
                return Ok(global.access_by_map(address, access, data));
            }
            None if trace.is_complete => {
                let limit = storage_limit(global.profile).into();
                return Err(ErrorKind::Limit { what: "storage buffers", limit });
            }
            None if self.searched.is_empty() && !global.profile.supplies(Supply::MemoryMap) => {
                return Err(ErrorKind::NotInLayout(Supply::MemoryMap.key()));
            }
            None if self.searched.is_empty() => {
                return Err(ErrorKind::MissingFeature(Feature::DeviceAddresses));
            }
            None => {
                let Memory { b, program, .. } = &mut global.memory;
                program
                    .approximate(b.address(), "an untraced address reaches only the bound buffers");
                program.fall_back(Feature::DeviceAddresses);
                self.searched
            }
        };
        let is_searched = |buffer| self.searched.binary_search_by_key(&buffer, |it| it.0).is_ok();
        // These may become loops that ask for the lane's state, which only the entry point knows.
        let stays_in_place = matches!(access.action, Action::SignedMin | Action::SignedMax);
        let is_long = buffers.len() > SHORT_SEARCH && buffers.iter().all(|it| is_searched(it.0));
        Ok(match self.search.filter(|_| is_long && !stays_in_place) {
            Some(search) => search.access(global, address, access, data),
            None => global.access_by_search(buffers, trace.is_complete, address, access, data),
        })
    }
}

/// The buffers of a complete trace, if there are few enough and each gets a binding.
fn bind_all<'a>(
    global: &mut Global<'_>,
    tracer: &Tracer,
    trace: Trace,
    table: Option<DescriptorTable>,
    buffers: &'a mut [BufferId; LONG_SEARCH],
) -> Option<&'a [BufferId]> {
    let most = if has_device_addresses(global.profile) { SHORT_SEARCH } else { LONG_SEARCH };
    let count = tracer.pointers(trace).count();
    if !trace.is_complete || count > most {
        return None;
    }
    for (buffer, pointer) in buffers.iter_mut().zip(tracer.pointers(trace)) {
        *buffer = global.bind(pointer, table)?;
    }
    Some(&buffers[..count])
}

/// Binds what an untraced address may name, the likeliest first, while the host has room.
fn list_candidates(
    global: &mut Global<'_>,
    guest: &mut Recorder<'_>,
    tracer: &Tracer,
    table: Option<DescriptorTable>,
    searched: &mut Vec<BufferId>,
) {
    let program = &*global.memory.program;
    let stage = program.stage;
    let is_wide_atomic = |access: Access| access.is_atomic() && access.bytes == 8;
    let may_need_lock = program.main.insts.iter().filter_map(Access::deferred).any(is_wide_atomic);
    for &trace in tracer.traces.iter().filter(|trace| trace.is_complete) {
        bind_all(global, tracer, trace, table, &mut [BufferId(0); LONG_SEARCH]);
    }
    let traced = tracer.traces.iter().flat_map(|&trace| tracer.pointers(trace));
    let arrays = tracer
        .arrays
        .iter()
        .filter(|first| table.is_none_or(|table| table.first.bank != first.bank));
    let indexed = arrays.flat_map(|&first| {
        let end = guest.bank_size(stage, first.bank).unwrap_or(BANK_BYTES);
        descriptors(first, end).take(ARRAY_DESCRIPTORS)
    });
    let listed = table
        .into_iter()
        .flat_map(|table| descriptors(table.first, BANK_BYTES).take(table.count.into()));
    let has_untraced = tracer.traces.iter().any(|trace| !trace.is_complete);
    for pointer in traced.chain(indexed).chain(listed).take_while(|_| has_untraced) {
        if storage_room(global.memory.program, global.profile) > usize::from(may_need_lock) {
            global.bind(pointer, table);
        }
    }
    let program = &*global.memory.program;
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
