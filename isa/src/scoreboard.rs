//! Scheduling that is safe on a real GPU.
//!
//! Maxwell does not wait for an operand. An instruction of fixed latency must stall until its
//! result is ready, and any other must name a scoreboard, for which later instructions wait. Here
//! every instruction takes the longest stall and waits for every scoreboard. That is slower than a
//! compiler's schedule, but it holds on every path through the program, whatever branches to it.

use crate::{Instruction, Opcode, Register, Source, Writes};

const LONGEST_STALL: u64 = 15;
const WRITE_SCOREBOARD_SHIFT: u32 = 5;
const READ_SCOREBOARD_SHIFT: u32 = 8;
const NO_SCOREBOARD: u64 = 7;
const WAIT_FOR_ALL: u64 = 0x3f << 11;

/// An instruction's bits of the scheduling word, without reuse flags.
pub(crate) fn safe_control(word: u64) -> u64 {
    let (mut write, mut read) = (NO_SCOREBOARD, NO_SCOREBOARD);
    if let Some(instruction) =
        Instruction::decode(word).filter(|it| it.opcode().has_variable_latency())
    {
        let Writes { registers, predicates, condition_codes } = instruction.writes();
        if registers.iter().any(|&(_, count)| count > 0) || predicates != 0 || condition_codes {
            write = 0;
        }
        // Such an instruction may read its operands late, so nothing may change them until then.
        if instruction
            .sources()
            .any(|source| source.register().is_some_and(|it| it != Register::ZERO))
        {
            read = 1;
        }
    }
    LONGEST_STALL | write << WRITE_SCOREBOARD_SHIFT | read << READ_SCOREBOARD_SHIFT | WAIT_FOR_ALL
}

impl Source {
    fn register(self) -> Option<Register> {
        if let Self::Register(register) = self { Some(register) } else { None }
    }
}

impl Opcode {
    /// Whether the time that it takes is not fixed, so that it needs a scoreboard.
    pub fn has_variable_latency(self) -> bool {
        use Opcode::*;
        matches!(
            self,
            Mufu | Fchk
                | F2f
                | F2i
                | I2f
                | I2i
                | Imul
                | Imad
                | Imadsp
                | Flo
                | Popc
                | Dadd
                | Dmul
                | Dfma
                | Dmnmx
                | Dset
                | Dsetp
                | Hadd2
                | Hmul2
                | Hfma2
                | Hset2
                | Hsetp2
                | Vmad
                | Ld
                | St
                | Ldg
                | Stg
                | Ldl
                | Stl
                | Lds
                | Sts
                | Ldc
                | Cctl
                | Cctll
                | Cctlt
                | Atom
                | Atoms
                | Red
                | Suld
                | Sust
                | Suatom
                | Sured
                | Tex
                | Texs
                | Tld
                | Tlds
                | Tld4
                | Tld4s
                | Txd
                | Tmml
                | Txq
                | Txa
                | Ald
                | Ast
                | Al2p
                | Ipa
                | Isberd
                | Pixld
                | Out
                | S2r
                | Shfl
                | Bar
                | B2r
                | R2b
                | Getcrsptr
                | Setcrsptr
                | Getlmembase
                | Setlmembase
        )
    }
}
