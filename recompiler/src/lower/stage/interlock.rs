//! Fragment interlock. A host must pass each end of the critical section exactly once, outside
//! control flow. If the guest's calls do not qualify, the critical section becomes the whole program.

use heaviside_ir::{Function, Inst, Language, Op, Program, Type, Value};

use crate::ErrorKind;
use crate::lower::Context;

const ENDS: [Op; 2] = [Op::BeginInterlock, Op::EndInterlock];

pub(crate) fn place_interlock(
    context: &mut Context<'_>,
    program: &mut Program,
) -> Result<bool, ErrorKind> {
    if !program.usage.ops.contains_any(&ENDS) {
        return Ok(false);
    }
    let has_interlock = context.profile.features.interlock;
    if has_interlock && is_as_hosts_need(&program.main) {
        return Ok(false);
    }
    let is_entered = has_interlock && program.usage.ops.contains(Op::BeginInterlock);
    // GLSL forbids the call inside control flow and after a return; ending the program ends the section.
    let is_left = is_entered
        && (context.profile.language == Language::Spirv
            || landmarks(&program.main).filter(|&(op, _)| op == Op::Return).eq([(Op::Return, 0)]));
    let b = context.begin_rewrite(program);
    if is_entered {
        b.push(Inst::new(Op::BeginInterlock, Type::Void, []));
    }
    context.finish_rewrite(program, |b, program, inst| {
        if inst.op == Op::Return && is_left {
            b.push(Inst::new(Op::EndInterlock, Type::Void, []));
        }
        let is_end = ENDS.contains(&inst.op);
        if is_end && !has_interlock {
            program.approximate(
                b.address(),
                "fragments of one pixel are not ordered, as the host has no interlock",
            );
        }
        Ok(is_end.then_some(Value::NONE))
    })
}

/// The ends of the section and the returns, each with the number of constructs around it.
fn landmarks(main: &Function) -> impl Iterator<Item = (Op, i32)> {
    let depths = main.insts.iter().scan(0, |depth, inst| {
        *depth += i32::from(matches!(inst.op, Op::If | Op::Loop | Op::Switch));
        *depth -= i32::from(matches!(inst.op, Op::EndIf | Op::EndLoop | Op::EndSwitch));
        Some((inst.op, *depth))
    });
    depths.filter(|(op, _)| *op == Op::Return || ENDS.contains(op))
}

/// Whether the section is entered once and left once, at the top level and before any return.
fn is_as_hosts_need(main: &Function) -> bool {
    let mut landmarks = landmarks(main);
    landmarks.by_ref().take(2).eq(ENDS.map(|op| (op, 0)))
        && landmarks.all(|(op, _)| op == Op::Return)
}
