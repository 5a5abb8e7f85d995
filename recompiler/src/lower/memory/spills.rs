//! Turns private memory that is only accessed at fixed places into values.

use std::ops::Range;

use heaviside_ir::{BufferId, Builder, Inst, Op, Program, Space, Value, Var};

use crate::ErrorKind;
use crate::lower::Context;
use crate::memory::Offset;

/// The most words that are promoted: every branch costs time in proportion to them.
const MOST_WORDS: i32 = u128::BITS as i32;

/// Promotes each private array that is short enough and has no run-time index.
pub(crate) fn promote_spills(
    context: &mut Context<'_>,
    program: &mut Program,
) -> Result<bool, ErrorKind> {
    let mut has_changed = false;
    for (index, id) in (0..program.buffers.len()).zip((0..).map(BufferId)) {
        let is_used =
            program[id].space == Space::Private && program.usage.buffers[index].access.used;
        if is_used
            && context.profile.optimize
            && let Some(frame) = frame(program, id)
        {
            has_changed |= promote(context, program, id, frame.start)?;
        }
    }
    Ok(has_changed)
}

fn accesses(inst: &Inst, buffer: BufferId) -> bool {
    matches!(inst.op, Op::Load | Op::Store) && inst.buffer() == buffer
}

/// The base of an access, and its distance from that in words.
fn place(program: &Program, access: &Inst) -> (Value, i32) {
    let last_vector = (program[access.buffer()].bytes / 4).saturating_sub(4);
    Offset::of_index(&program.main, access.operand(0), last_vector)
}

/// The words that the accesses reach, if all count from the start or from one constant buffer
/// word, as they do from a stack pointer.
fn frame(program: &Program, buffer: BufferId) -> Option<Range<i32>> {
    let (function, mut known) = (&program.main, None);
    for inst in function.insts.iter().filter(|inst| accesses(inst, buffer)) {
        let (base, word) = place(program, inst);
        let pointer = match function[base] {
            _ if base == Value::NONE => None,
            shift @ Inst { op: Op::SShr, .. } if function.constant(shift.operand(1)) == Some(2) => {
                Some(program.constant_address(&function[shift.operand(0)])?)
            }
            _ => return None,
        };
        let (first_pointer, words) = known.get_or_insert((pointer, word..word));
        *words = words.start.min(word)..words.end.max(word.checked_add(1)?);
        if *first_pointer != pointer || words.end.checked_sub(words.start)? > MOST_WORDS {
            return None;
        }
    }
    known.map(|(_, words)| words)
}

fn promote(
    context: &mut Context<'_>,
    program: &mut Program,
    buffer: BufferId,
    first: i32,
) -> Result<bool, ErrorKind> {
    let Context { rewriter, memory, .. } = context;
    let mut variables = std::mem::take(&mut memory.variables);
    variables.clear();
    memory.open_loops.clear();
    for inst in &program.main.insts {
        let stored = match inst.op {
            Op::Loop => {
                memory.open_loops.push(rewriter.carried.len());
                rewriter.carried.push(0);
                0
            }
            Op::EndLoop => memory.open_loops.pop().map_or(0, |inner| rewriter.carried[inner]),
            _ if accesses(inst, buffer) => {
                let var = (place(program, inst).1 - first) as u32;
                variables.push(Var(var));
                u128::from(inst.op == Op::Store) << var
            }
            _ => continue,
        };
        if let Some(&open) = memory.open_loops.last() {
            rewriter.carried[open] |= stored;
        }
    }
    let mut remaining = variables.iter();
    let result = context.rewrite(program, |b, _, inst| {
        Ok(accesses(&inst, buffer).then(|| remaining.next()).flatten().map(|&var| {
            if inst.op == Op::Store {
                b.set(var, inst.operand(1));
            }
            b.get(var).present().unwrap_or(Builder::ZERO)
        }))
    });
    context.memory.variables = variables;
    result
}
