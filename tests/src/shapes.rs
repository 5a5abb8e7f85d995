//! Generated compute programs of any size, each of which stresses one part of the translator.

use std::fs;
use std::path::Path;

use heaviside_dumps::Case;

/// The instructions of each arm of a switch, and the bytes that they take with their scheduling words.
const ARM: (usize, u32) = (9, 96);

/// A family of programs that differ only in size.
#[derive(Clone, Copy)]
pub struct Shape {
    /// What it has a lot of.
    pub name: &'static str,
    /// About this many instructions of assembly, which read R0 to R3 and leave a result in R0.
    body: fn(usize) -> String,
}

impl Shape {
    /// Every shape.
    pub const ALL: [Self; 8] = [
        Self { name: "nesting", body: nesting },
        Self { name: "switch", body: switch },
        Self { name: "breaks", body: breaks },
        Self { name: "calls", body: calls },
        Self { name: "resources", body: resources },
        Self { name: "irreducible", body: irreducible },
        Self { name: "tangle", body: tangle },
        Self { name: "barriers", body: barriers },
    ];

    /// Writes a case of about this many instructions into a folder.
    pub fn write(self, instructions: usize, folder: &Path) {
        let body = (self.body)(instructions);
        let program = format!(
            "S2R R1, SR_TID.X; SHL R3, R1, 0x2; IADD R8.CC, R3, c[0x0][0x140];
             IADD.X R9, RZ, c[0x0][0x144]; LDG.E R0, [R8]; MOV R2, c[0x2][0x0];
             {body}
             STG.E [R8], R0; EXIT;"
        );
        let jump_table: Vec<_> = (0..(instructions / ARM.0) as u32)
            .flat_map(|arm| (arm * ARM.1).to_le_bytes())
            .collect();
        let description = format!(
            r#"{{"format": 1, "dispatch": {{"groups": [1, 1, 1]}}, "stages": [
                {{"stage": "compute", "file": "compute.s", "workgroup_size": [64, 1, 1],
                  "shared_memory_size": 512, "constant_buffers": {{"1": [0, {}]}}}}]}}"#,
            jump_table.len()
        );
        fs::create_dir_all(folder).unwrap();
        fs::write(folder.join("case.json"), description).unwrap();
        fs::write(folder.join("compute.s"), program).unwrap();
        fs::write(folder.join("data.bin"), jump_table).unwrap();
    }

    /// The case of about this many instructions.
    pub fn case(self, instructions: usize) -> Case {
        let folder = tempfile::tempdir().unwrap();
        self.write(instructions, folder.path());
        Case::load(folder.path()).unwrap_or_else(|error| panic!("{}: {error}", self.name))
    }
}

fn repeat(count: usize, piece: impl Fn(usize) -> String) -> String {
    (0..count).map(|index| piece(index) + "\n").collect()
}

/// Nests of branches and loops in turn, whose depth grows with the size: 800 at 100,000.
fn nesting(instructions: usize) -> String {
    let depth = instructions / 125;
    repeat(25, |nest| {
        let open = repeat(depth, |level| match level % 2 {
            0 => format!(
                "SSY n{nest}_{level}; ISETP.LT.AND P0, PT, R0, {level}, PT; @P0 SYNC; IADD R0, R0, R1;"
            ),
            _ => format!("n{nest}_{level}: LOP.XOR R0, R0, R2; IADD R2, R2, R1;"),
        });
        let close = repeat(depth, |outward| match depth - 1 - outward {
            level if level % 2 == 0 => format!("SYNC; n{nest}_{level}:"),
            level => format!(
                "IADD R0, R0, 0x3; ISETP.LT.AND P0, PT, R0, R2, PT; @P0 BRA n{nest}_{level};"
            ),
        });
        open + &close
    })
}

/// One jump table.
fn switch(instructions: usize) -> String {
    let count = instructions / ARM.0;
    let arms = repeat(count, |arm| {
        let step = format!("IADD R0, R0, {arm}; LOP.XOR R0, R0, R2;");
        format!("{} BRK;", step.repeat(ARM.0 / 2))
    });
    format!(
        "PBK end; IMNMX.U32 R4, R0, {}, PT; SHL R4, R4, 0x2; LDC R4, c[0x1][R4]; BRX R4 arms;
         arms: {arms} end:",
        count - 1
    )
}

/// One loop with many ways out and many ways round.
fn breaks(instructions: usize) -> String {
    let body = repeat(instructions / 4, |index| {
        let jump = ["BRK", "CONT"][index % 2];
        format!(
            "IADD R0, R0, R2; LOP.XOR R2, R2, R0; ISETP.EQ.AND P0, PT, R0, {index}, PT; @P0 {jump};"
        )
    });
    format!("PBK end; top: PCNT top; {body} CONT; end:")
}

/// Subroutines that are each called twice, and all call one more.
fn calls(instructions: usize) -> String {
    let count = instructions / 8;
    let calls = repeat(2 * count, |call| format!("CAL s{};", call % count));
    let subroutines = repeat(count, |index| {
        format!(
            "s{index}: ISETP.LT.AND P0, PT, R0, {index}, PT; @P0 RET; IADD R0, R0, R2;
             CAL leaf; LOP.XOR R2, R2, R0; RET;"
        )
    });
    format!("{calls} BRA end; {subroutines} leaf: SHL R2, R2, 0x1; RET; end:")
}

/// Ever new constant words, storage buffers, and a texture for each 100 instructions.
fn resources(instructions: usize) -> String {
    repeat(instructions / 10, |index| {
        let (texture, descriptor) = (0x200 + index / 10, 0x140 + 16 * (index % 12));
        let (bank, offset) = (2 + index % 8, 8 * (index / 8));
        format!(
            "TEXS.LZ RZ, R4, R0, R2, {texture}, 2D, R; FFMA R0, R4, c[{bank}][{offset}], R0;
             FADD R2, R2, c[{bank}][{}]; IADD R6.CC, R3, c[0x0][{descriptor}];
             IADD.X R7, RZ, c[0x0][{}]; LDG.E R5, [R6+{offset}]; FMUL R5, R5, R0;
             STG.E [R6+{offset}], R5; FADD R0, R0, R5; FMUL R2, R2, R4;",
            offset + 4,
            descriptor + 4,
        )
    })
}

/// A chain of loops that each have two entries.
fn irreducible(instructions: usize) -> String {
    repeat(instructions / 6, |index| {
        format!(
            "ISETP.LT.AND P0, PT, R0, {index}, PT; @P0 BRA b{index}; a{index}: IADD R0, R0, R2;
             b{index}: LOP.XOR R0, R0, R1; ISETP.LT.AND P0, PT, R0, R2, PT; @P0 BRA a{index};"
        )
    })
}

/// One irreducible region, whose blocks jump all over it.
fn tangle(instructions: usize) -> String {
    let count = instructions / 10;
    repeat(count, |index| {
        format!(
            "b{index}: {} ISETP.LT.AND P0, PT, R0, {index}, PT; @P0 BRA b{};",
            "IADD R0, R0, R2; LOP.XOR R2, R2, R0;".repeat(4),
            (index * 7919 + count / 2) % count
        )
    })
}

/// Exchanges through shared memory, some of them in divergent branches.
fn barriers(instructions: usize) -> String {
    repeat(instructions / 10, |index| {
        format!(
            "STS [R3], R0; BAR.SYNC 0x0; LDS R4, [R3+{}]; SSY j{index};
             ISETP.LT.AND P0, PT, R4, R0, PT; @P0 SYNC; STS [R3+0x100], R4; SYNC;
             j{index}: IADD R0, R0, R4; BAR.SYNC 0x0;",
            4 * (index % 64)
        )
    })
}
