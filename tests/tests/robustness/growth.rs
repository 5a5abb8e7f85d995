//! Output and memory stay in proportion to the program, where one instruction can cost much.

use allocation_counter::measure;
use heaviside::{
    Bindings, Code, Compiler, ConstantAddress, DescriptorTable, Profile, ProgramKind,
    ProgramSnapshot, Snapshot, Stage,
};
use heaviside_isa::assemble;

use crate::limits::{END, START, code, compute, lines};

/// The bytes of the first shader, and the most that were allocated at once.
fn cost(guest: &Snapshot, profile: Profile) -> [u64; 2] {
    let mut bytes = 0;
    let allocated = measure(|| {
        let mut compiler = Compiler::new().without_verification();
        let translation = compiler.translate(guest, &profile, &mut Bindings::default()).unwrap();
        bytes = match &translation.shaders[0].code {
            Code::Spirv(words) => 4 * words.len(),
            Code::Glsl(text) => text.len(),
        };
    });
    [bytes as u64, allocated.bytes_max]
}

/// Quadratic growth would make a program of four times the size cost sixteen times as much.
#[track_caller]
fn assert_linear(guest: impl Fn(usize) -> Snapshot) {
    let [small, large] = [256, 1024].map(|count| cost(&guest(count), Profile::vulkan_full()));
    assert!(large[0] < 6 * small[0] && large[1] < 6 * small[1], "{small:?}, then {large:?}");
}

#[test]
fn a_costly_instruction_in_a_tree_of_calls_is_not_copied() {
    let generics = Vec::from_iter((0..16).map(|index| format!("generic{index}"))).join(", ");
    let levels = lines(12, |level| format!("s{level}: CAL s{0}; CAL s{0}; RET", level + 1));
    let text = format!(
        ".stage vertex; .input {generics}; .output position;
         ALD R0, a[0x80]; CAL s0; AST a[0x70], R0; EXIT; {levels}
         s12: AL2P R4, R0, 0x80; ALD.PHYS.128 R4, a[R4]; IADD3 R0, R4, R5, R6; RET"
    );
    let mut guest = Snapshot::default();
    let code = assemble(&text).unwrap().to_bytes();
    guest.programs.insert(ProgramKind::Vertex, ProgramSnapshot { address: 0, code });
    for profile in [Profile::vulkan_full(), Profile::opengl()] {
        let [output, memory] = cost(&guest, profile);
        assert!(output < 100 << 10 && memory < 32 << 20, "{output} bytes, from {memory}");
    }
}

#[test]
fn calls_through_a_pointer_grow_linearly() {
    assert_linear(|count| {
        let calls = lines(count, |call| format!("PRET c{call}; JMX R4 0x0; c{call}:"));
        let subroutines = lines(count, |number| format!("IADD R0, R0, {number}; RET"));
        compute(code(&format!("{START} LDG.E R4, [R8]; {calls} {END} {subroutines} end: BRA end")))
    });
}

#[test]
fn jumps_over_one_table_grow_linearly() {
    assert_linear(|count| {
        // Six instructions take 64 bytes, and the first handler follows three.
        let handlers = lines(count, |number| {
            format!(
                "IADD R0, R0, {number}; IMNMX.U32 R4, R0, {count}, PT; SHL R4, R4, 0x2;
                 LDC R4, c[0x1][R4]; NOP; JMX R4 0x0"
            )
        });
        let mut guest = compute(code(&format!("{START} {handlers} {END}")));
        let entry =
            |number| (ConstantAddress { bank: 1, offset: 4 * number }, 32 + 64 * u32::from(number));
        guest.stages.entry(Stage::Compute).or_default().constants =
            (0..=count as u16).map(entry).collect();
        guest
    });
}

#[test]
fn accesses_that_search_many_buffers_share_the_search() {
    let chase = code("LDG.E.64 R8, [R8+0x8]; STG.E.U8 [R8], R0; RED.E.ADD [R8], R0").repeat(300);
    let mut guest = compute([code(START), chase, code(END)].concat());
    let [few, many] = [5, 16].map(|count| {
        let first = ConstantAddress { bank: 0, offset: 0x140 };
        guest.state.storage_descriptors[Stage::Compute as usize] =
            Some(DescriptorTable { first, count });
        cost(&guest, Profile::vulkan_minimal())[0]
    });
    assert!(many < 900 * 1024 && many < few + few / 10, "{few} bytes, then {many}");
}
