//! Programs past each limit are refused, within caps on memory and on processor time.

use std::process::Command;
use std::{env, thread};

use heaviside::{Bindings, Compiler, ErrorKind, Profile, ProgramKind, ProgramSnapshot, Snapshot};
use heaviside_isa::assemble;
use heaviside_tests::{Shape, assert_as_good_as_new, on_small_stack};

/// Whether this process is under the caps. If not, the calling test has passed in one that was.
/// The cap on time is for unoptimised builds on slow machines; quadratic work would exceed it.
fn is_capped() -> bool {
    const MARK: &str = "HEAVISIDE_IS_CAPPED";
    if env::var_os(MARK).is_some() {
        return true;
    }
    let mut shell = Command::new("sh");
    shell.args(["-c", r#"ulimit -t 60 && ulimit -d 524288 && exec "$0" --exact "$1""#]);
    shell.arg(env::current_exe().unwrap()).arg(thread::current().name().unwrap()).env(MARK, "");
    let output = shell.output().unwrap();
    let report = String::from_utf8_lossy(&output.stdout);
    assert!(report.contains(" 1 passed"), "{}\n{report}", output.status);
    false
}

pub fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|index| line(index) + "\n").collect()
}

/// The code of a multiple of three instructions, which can be joined to other such code.
pub fn code(text: &str) -> Vec<u8> {
    assemble(text).unwrap().code
}

pub fn compute(code: Vec<u8>) -> Snapshot {
    let mut guest = Snapshot::default();
    guest.programs.insert(ProgramKind::Compute, ProgramSnapshot { address: 0, code });
    guest.state.workgroup_size = [64, 1, 1];
    guest
}

fn translate(guest: &Snapshot, profile: Profile) -> Result<(), ErrorKind> {
    let mut compiler = Compiler::new();
    let outcome = on_small_stack(|| compiler.translate(guest, &profile, &mut Bindings::default()));
    if outcome.is_err() {
        assert_as_good_as_new(&mut compiler);
    }
    outcome.map(drop).map_err(|error| error.kind)
}

#[track_caller]
fn assert_too_many(expected: &str, guest: &Snapshot, profile: Profile) {
    let outcome = translate(guest, profile);
    assert!(
        matches!(outcome, Err(ErrorKind::Limit { what, .. }) if what == expected),
        "{outcome:?}"
    );
}

pub const START: &str = "S2R R0, SR_TID.X; MOV R8, c[0][0x140]; MOV R9, c[0][0x144];";
pub const END: &str = "STG.E [R8], R0; EXIT; NOP;";

/// Each test's program is refused for having too many of something.
macro_rules! refusals {
    ($($name:ident: $what:literal, $profile:ident, $guest:expr;)*) => {$(
        #[test]
        fn $name() {
            if is_capped() {
                assert_too_many($what, &$guest, Profile::$profile());
            }
        }
    )*};
}

refusals! {
    code_without_end: "bytes of code", vulkan_full, compute(code("NOP; NOP; NOP").repeat(1 << 18));
    pushes_without_pops: "entries on the control stack", vulkan,
        compute(code(&(lines(4097, |_| "SSY end".into()) + "end: EXIT")));
    a_copy_for_each_of_a_billion_stacks: "words of code, after copying", vulkan_full, {
        let forks = lines(30, |index| format!("@P0 BRA s{index}; SSY e{index}; s{index}:"));
        let ends = lines(30, |index| format!("e{index}: NOP"));
        compute(code(&(forks + &ends + &"NOP;".repeat(100) + "EXIT")))
    };
    deep_loops: "nested constructs", vulkan_full, nest(1001, "");
    loops_that_lowering_deepens: "nested constructs", vulkan_minimal, nest(1000, "STG.E.U8 [R8], R0;");
    a_long_jump_table: "cases in one jump", vulkan_full, compute(code(
        "S2R R0, SR_TID.X; IMNMX.U32 R0, R0, 16000, PT; SHL R0, R0, 0x2; LDC R0, c[1][R0]; BRX R0 0x0"
    ));
    a_loop_with_many_entries: "cases in one jump", vulkan_full, {
        // Each block may jump to the one before it, and control enters at both ends.
        let block = code("IADD R0, R0, R0; ISETP.EQ.AND P0, PT, R0, R8, PT; x: @P0 BRA x");
        let blocks = retarget(block, -64).repeat(16_100);
        let entry = code("S2R R0, SR_TID.X; ISETP.EQ.AND P0, PT, R0, RZ, PT; x: @P0 BRA x");
        compute([retarget(entry, blocks.len() as i32), code("NOP; NOP; NOP"), blocks, code(END)].concat())
    };
    many_edges_into_one_join: "edges into one join", vulkan_full, breaks(33_000, 0);
    many_registers_on_many_edges: "phi operands", vulkan_full, breaks(60_000, 254);
    many_textures: "textures and images", vulkan_full, compute(code(
        &(lines(1025, |handle| format!("TEXS.LZ RZ, R0, R0, R0, {handle}, 2D, R")) + END)
    ));
    many_storage_buffers: "storage buffers", vulkan_minimal, compute(code(&(lines(17, |index| {
        format!("MOV R8, c[0][{}]; MOV R9, c[0][{}]; STG.E [R8], RZ", 16 * index, 16 * index + 4)
    }) + "EXIT")));
    spills_on_many_edges: "phi operands", vulkan_full, {
        // The pass that promotes spills is refused halfway, with a second loop still to come.
        let body = code("@P0 BRK; @P0 BRK; @P0 BRK").repeat(45_000);
        let top = code("x: PCNT x; IADD R0, R0, R8; ISETP.EQ.AND P0, PT, R0, R9, PT");
        let push = code("STL [0x0], R0; STL [0x1fc], R0; x: PBK x");
        let push = retarget(push, (top.len() + body.len() + 32) as i32);
        let after = code(&format!("x: LDL R1, [0x1fc]; IADD R0, R0, R1; @P1 BRA x; {END}"));
        let mut guest = compute([code(START), push, top, body, code("NOP; NOP; CONT"), after].concat());
        guest.state.local_memory_size = 512;
        guest
    };
    emulated_shuffles_between_many_breaks: "IR instructions", vulkan_minimal, {
        let live = || 10..250;
        let body = lines(live().len(), |at| format!(
            "SHFL.IDX PT, R4, R{}, R0, 0x1f; IADD R{}, R4, R0; ISETP.EQ.AND P0, PT, R4, R8, PT;
             @P0 BRK; NOP; NOP", 10 + (7 * at + 1) % 240, 10 + at
        ));
        let (body, top) = (code(&body).repeat(100), code("x: PCNT x; NOP; NOP"));
        let push = retarget(code("NOP; NOP; x: PBK x"), (top.len() + body.len() + 32) as i32);
        let sum = code(&String::from_iter(live().map(|it| format!("IADD R0, R0, R{it};"))));
        compute([code(START), push, top, body, code("NOP; NOP; CONT"), sum, code(END)].concat())
    };
    much_shared_memory: "bytes of shared memory", vulkan_full, {
        let mut guest = compute(code("STS [R0], R0; EXIT"));
        guest.state.shared_memory_size = (96 << 10) + 1;
        guest
    };
    much_local_memory: "bytes of local memory", vulkan_full, {
        let mut guest = compute(code("STL [R0], R0; EXIT"));
        guest.state.local_memory_size = u32::MAX;
        guest
    };
}

/// Gives the branch that ends a group of three instructions another distance.
fn retarget(mut group: Vec<u8>, distance: i32) -> Vec<u8> {
    let word = group.last_chunk_mut().unwrap();
    let field = 0xff_ffff << 20;
    *word = (u64::from_le_bytes(*word) & !field | (distance as u64) << 20 & field).to_le_bytes();
    group
}

fn nest(depth: usize, innermost: &str) -> Snapshot {
    let open = lines(depth - 1, |level| format!("l{level}: IADD R0, R0, R8"));
    let close = lines(depth - 1, |level| {
        format!("ISETP.LT.AND P0, PT, R0, {level}, PT; @P0 BRA l{}", depth - 2 - level)
    });
    compute(code(&format!("{START} {open} @P0 {} {close} {END}", innermost.to_owned() + "NOP;")))
}

/// A loop with many ways out, which writes one register and R0.
fn breaks(count: usize, register: u8) -> Snapshot {
    let body = code(&format!("IADD R0, R0, R8; ISETP.EQ.AND P0, PT, R0, R{register}, PT; @P0 BRK"));
    let (body, top) = (body.repeat(count), code(&format!("x: PCNT x; MOV R{register}, R9; NOP")));
    let push = retarget(code("NOP; NOP; x: PBK x"), (top.len() + body.len() + 32) as i32);
    compute([code(START), push, top, body, code("NOP; NOP; CONT"), code(END)].concat())
}

#[test]
fn calls_that_would_inline_a_trillion_times_are_shared() {
    if is_capped() {
        let levels = lines(40, |level| format!("s{level}: CAL s{0}; CAL s{0}; RET", level + 1));
        let guest =
            compute(code(&format!("{START} CAL s0; {END} {levels} s40: IADD R0, R0, R8; RET")));
        assert_eq!(translate(&guest, Profile::vulkan_full()), Ok(()));
    }
}

#[test]
fn a_workgroup_has_1_to_1024_threads() {
    let mut guest = compute(code("EXIT"));
    for size in [[0, 1, 1], [1025, 1, 1], [1 << 16, 1 << 16, 1], [u32::MAX; 3]] {
        guest.state.workgroup_size = size;
        assert_eq!(
            translate(&guest, Profile::vulkan_full()),
            Err(ErrorKind::InvalidState("workgroup_size"))
        );
    }
}

/// The harness translates the corpus on such a stack too.
#[test]
fn the_deepest_programs_need_no_more_than_a_small_stack() {
    let chain = |step: &str| compute([code(START), code(step).repeat(3000), code(END)].concat());
    let guests = [
        nest(1000, ""),
        chain("IMUL R0, R0, R8; LOP.XOR R0, R0, R9; FMUL R0, R0, R8"),
        chain("ISETP.LT.AND P0, PT, R0, R8, P0; @P0 IADD R0, R0, R9; SEL R0, R0, R8, P0"),
        chain("IADD R8.CC, R8, R0; IADD.X R9, R9, RZ; LDG.E R0, [R8]"),
    ];
    for profile in [Profile::vulkan_full(), Profile::opengl()] {
        guests.iter().for_each(|guest| assert_eq!(translate(guest, profile), Ok(())));
        for shape in Shape::ALL {
            let case = shape.case(3000);
            let translate = || Compiler::new().translate(&case, &profile, &mut Bindings::default());
            assert_eq!(on_small_stack(translate).err(), None, "{}", shape.name);
        }
    }
}
