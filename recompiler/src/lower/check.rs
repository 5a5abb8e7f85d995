//! The check after the last pass: nothing is left that the profile forbids.
//!
//! A later pass, or the builder's rules, can bring back what an earlier pass took out. The shader
//! would then work on most drivers and fail on the one that the workaround is for, so it is refused.
//! Features are checked when the resource table is made, which lists those that the program uses.

use heaviside_ir::{Inst, Interpolation, Language, Op, Profile, Program, Workaround};

use super::{Context, loops, signed_atomics, unsigned_conversions};
use crate::ErrorKind;

/// The workarounds that leave no operation of some kind at all.
const BANS: &[(Workaround, Op)] = &[
    (Workaround::AvoidNegation, Op::FNeg),
    (Workaround::AvoidExtendedProducts, Op::UMulHigh),
    (Workaround::AvoidExtendedProducts, Op::SMulHigh),
    (Workaround::AvoidDynamicVectorIndex, Op::ExtractDynamic),
    (Workaround::OmitFences, Op::Fence),
];

pub(super) fn run(context: &mut Context<'_>, program: &mut Program) -> Result<bool, ErrorKind> {
    check(program, context.profile).map(|()| false)
}

fn check(program: &Program, profile: &Profile) -> Result<(), ErrorKind> {
    let ops = &program.usage.ops;
    let left = |op: Op, why: &dyn std::fmt::Display| {
        Err(ErrorKind::internal(format_args!("{op:?} is left after the last pass, despite {why}")))
    };
    if let Some(&op) = Op::GUEST_ONLY.iter().find(|&&op| ops.contains(op)) {
        return left(op, &"having no spelling on any host");
    }
    if profile.language == Language::Glsl
        && ops.contains(Op::Atomic)
        && program.instructions().any(signed_atomics::is_signed)
    {
        return left(Op::Atomic, &"a sign that GLSL cannot give it");
    }
    match broken_workaround(program, profile) {
        Some((workaround, op)) => left(op, &format_args!("`{workaround}`")),
        None => Ok(()),
    }
}

fn broken_workaround(program: &Program, profile: &Profile) -> Option<(Workaround, Op)> {
    let applies =
        |workaround, op| profile.workarounds[workaround] && program.usage.ops.contains(op);
    // The others forbid an operation only in some forms, which takes a look at the code.
    let forbids = |workaround, op, is_left: fn(&Program) -> bool| {
        (applies(workaround, op) && is_left(program)).then_some((workaround, op))
    };
    use Workaround::*;
    (BANS.iter().copied().find(|&(workaround, op)| applies(workaround, op)))
        .or_else(|| {
            forbids(AvoidOffsetInterpolation, Op::InterpolateAtOffset, offsets_with_perspective)
        })
        .or_else(|| {
            forbids(AvoidLoopBooleans, Op::Loop, |it| it.functions().any(loops::carries_boolean))
        })
        .or_else(|| {
            unsigned_conversions::PAIRS.into_iter().find_map(|[unsigned, signed]| {
                let is_left = applies(AvoidUnsignedConversions, signed)
                    && unsigned_conversions::holds_replaceable(program, unsigned);
                is_left.then_some((AvoidUnsignedConversions, unsigned))
            })
        })
}

fn offsets_with_perspective(program: &Program) -> bool {
    program.instructions().any(|inst: &Inst| {
        inst.op == Op::InterpolateAtOffset
            && program[inst.place().variable].interpolation == Interpolation::Perspective
    })
}

#[cfg(test)]
mod tests {
    use heaviside_ir::{Cleanup, Workarounds};

    use super::*;

    /// What the check says of a fragment program whose `body` makes `%result` from `%word`.
    fn verdict(body: &str, profile: &Profile) -> Result<(), String> {
        let text = format!(
            "stage fragment
             variable @input {{direction: input, semantic: {{location: {{location: 0, component: 0}}}}}}
             buffer @data {{space: storage, source: {{descriptor: {{bank: 0, offset: 0}}}}}}
             main\n%word = Load u32 @data 0\n{body}\nStore u32 @data 1, %result\nReturn"
        );
        let mut program: Program = text.parse().unwrap();
        heaviside_ir::verify(&program).unwrap();
        Cleanup::default().run(&mut program, false);
        check(&program, profile).map_err(|error| error.to_string())
    }

    fn without_workarounds(mut profile: Profile) -> Profile {
        profile.workarounds = Workarounds::default();
        profile
    }

    #[test]
    fn what_a_workaround_forbids_is_refused_only_under_it() {
        use Workaround::*;
        let plain = without_workarounds(Profile::vulkan());
        for (workaround, body) in [
            (AvoidNegation, "%result = FNeg f32 %word"),
            (AvoidExtendedProducts, "%result = UMulHigh u32 %word, %word"),
            (AvoidExtendedProducts, "%result = SMulHigh u32 %word, %word"),
            (OmitFences, "Fence\n%result = INeg u32 %word"),
            (
                AvoidUnsignedConversions,
                "%signed = SignedToFloat f32 %word\n%result = UnsignedToFloat f32 %signed",
            ),
            (
                AvoidOffsetInterpolation,
                "%at = Vector f32x2 %word, %word\n%result = InterpolateAtOffset f32 @input.x _, %at",
            ),
            (
                AvoidLoopBooleans,
                "%first = IEq bool %word, 0\nLoop\n%flag = Phi bool %first, %next\n%next = Not bool %flag
                 If %flag\nBreak\nElse\nEndIf\nContinue\nEndLoop\n%result = INeg u32 %word",
            ),
        ] {
            assert_eq!(verdict(body, &plain), Ok(()));
            let error = verdict(body, &plain.with(workaround)).unwrap_err();
            assert!(error.contains(workaround.key()), "{error}");
        }
    }

    #[test]
    fn an_operation_of_the_guest_is_refused_on_any_profile() {
        let error = verdict("%result = WarpLane u32", &Profile::vulkan()).unwrap_err();
        assert!(error.contains("WarpLane is left"), "{error}");
    }

    #[test]
    fn a_signed_atomic_is_refused_only_for_glsl() {
        let body = "%result = Atomic u32 @data #SMin 2, %word";
        assert_eq!(verdict(body, &Profile::vulkan()), Ok(()));
        assert!(verdict(body, &Profile::opengl()).is_err());
        assert_eq!(verdict(&body.replace("SMin", "UMin"), &Profile::opengl()), Ok(()));
    }
}
