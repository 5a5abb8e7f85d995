//! Branches, calls, the reconvergence stack and trap handling.

use super::common::*;
use crate::Target;

const CONDITION: Field = bits(0, 5);
const LIMITED: Field = bit(6);
const COUNTED: Field = bit(6);
const UNIFORM: Field = bit(7);

const RELATIVE: Field = bits(20, 24).signed().tagged(tag::RELATIVE);
const IN_CONSTANT: Field = INDEXED_OFFSET.and(INDEXED_BANK).tagged(tag::CONSTANT);
const FROM_CONSTANT: Rule = Is(bit(5), 1);
const DIRECT: Rule = Is(bit(5), 0);

instructions! {
    /// Branches.
    Bra "BRA{uniform:.U}{limited:.LMT} <{condition=.T};CC{condition}, >{target}" [SHORT_OPCODE] {
        target: Target = RELATIVE,
        condition: ConditionCode = CONDITION,
        uniform: bool = UNIFORM,
        limited: bool = LIMITED,
    } forms {
        0xe240 [DIRECT],
        0xe240 [FROM_CONSTANT] { target: IN_CONSTANT },
    }

    /// Branches by a register.
    Brx "BRX{limited:.LMT} <{condition=.T};CC{condition}, >{index+target}" [SHORT_OPCODE] {
        target: Target = RELATIVE,
        /// Added to the target, or to the offset of a constant one.
        index: Register = A,
        condition: ConditionCode = CONDITION,
        limited: bool = LIMITED,
    } forms {
        0xe250 [DIRECT],
        0xe250 [FROM_CONSTANT] { target: IN_CONSTANT },
    }

    /// Jumps to an address.
    Jmp "JMP{uniform:.U}{limited:.LMT} <{condition=.T};CC{condition}, >{target}" [SHORT_OPCODE] {
        target: Target = BITS_32,
        condition: ConditionCode = CONDITION,
        uniform: bool = UNIFORM,
        limited: bool = LIMITED,
    } forms {
        0xe210 [DIRECT],
        0xe210 [FROM_CONSTANT] { target: IN_CONSTANT },
    }

    /// Jumps to an address in a register.
    Jmx "JMX{limited:.LMT} <{condition=.T};CC{condition}, >{index+target}" [SHORT_OPCODE] {
        target: Target = INTEGER_32,
        /// Added to the target, or to the offset of a constant one.
        index: Register = A,
        condition: ConditionCode = CONDITION,
        limited: bool = LIMITED,
    } forms {
        0xe200 [DIRECT],
        0xe200 [FROM_CONSTANT] { target: IN_CONSTANT },
    }

    /// Calls a subroutine.
    Cal "CAL{counted:.NOINC|(.INC)} {target}" [Unguarded, SHORT_OPCODE] {
        target: Target = RELATIVE,
        counted: bool = COUNTED,
    } forms {
        0xe260 [DIRECT],
        0xe260 [FROM_CONSTANT] { target: IN_CONSTANT },
    }

    /// Calls a subroutine at an address.
    Jcal "JCAL{counted:.NOINC|(.INC)} {target}" [Unguarded, SHORT_OPCODE] {
        target: Target = BITS_32,
        counted: bool = COUNTED,
    } forms {
        0xe220 [DIRECT],
        0xe220 [FROM_CONSTANT] { target: IN_CONSTANT },
    }

    /// Pushes the address that `RET` goes to.
    Pret "PRET{counted:.NOINC|(.INC)} {target}" [Unguarded, SHORT_OPCODE] {
        target: Target = RELATIVE,
        counted: bool = COUNTED,
    } forms {
        0xe270 [DIRECT],
        0xe270 [FROM_CONSTANT] { target: IN_CONSTANT },
    }

    /// Returns from a subroutine.
    Ret "RET<{condition=.T}; CC{condition}>" [SHORT_OPCODE] {
        condition: ConditionCode = CONDITION,
    } forms {
        0xe320,
    }

    /// Ends the thread.
    Exit "EXIT{keep_reference:.KEEPREFCOUNT}<{condition=.T}; CC{condition}>" [SHORT_OPCODE] {
        condition: ConditionCode = CONDITION,
        /// Keeps the workgroup's resources for a later launch.
        keep_reference: bool = bit(5),
    } forms {
        0xe300,
    }

    /// Discards the pixel; the lane goes on as a helper.
    Kil "KIL<{condition=.T}; CC{condition}>" [SHORT_OPCODE] {
        condition: ConditionCode = CONDITION,
    } forms {
        0xe330,
    }

    /// Pushes the address where lanes meet after `SYNC`.
    Ssy "SSY {target}" [Unguarded, SHORT_OPCODE] {
        target: Target = RELATIVE,
    } forms {
        0xe290 [DIRECT],
        0xe290 [FROM_CONSTANT] { target: IN_CONSTANT },
    }

    /// Goes to the address that `SSY` pushed.
    Sync "SYNC<{condition=.T}; CC{condition}>" {
        condition: ConditionCode = CONDITION,
    } forms {
        0xf0f8,
    }

    /// Pushes the address where lanes meet after `BRK`.
    Pbk "PBK {target}" [Unguarded, SHORT_OPCODE] {
        target: Target = RELATIVE,
    } forms {
        0xe2a0 [DIRECT],
        0xe2a0 [FROM_CONSTANT] { target: IN_CONSTANT },
    }

    /// Goes to the address that `PBK` pushed.
    Brk "BRK<{condition=.T}; CC{condition}>" [SHORT_OPCODE] {
        condition: ConditionCode = CONDITION,
    } forms {
        0xe340,
    }

    /// Pushes the address where lanes meet after `CONT`.
    Pcnt "PCNT {target}" [Unguarded, SHORT_OPCODE] {
        target: Target = RELATIVE,
    } forms {
        0xe2b0 [DIRECT],
        0xe2b0 [FROM_CONSTANT] { target: IN_CONSTANT },
    }

    /// Goes to the address that `PCNT` pushed.
    Cont "CONT<{condition=.T}; CC{condition}>" [SHORT_OPCODE] {
        condition: ConditionCode = CONDITION,
    } forms {
        0xe350,
    }

    /// Pushes the address where lanes meet after `EXIT`.
    Pexit "PEXIT {target}" [Unguarded, SHORT_OPCODE] {
        target: Target = RELATIVE,
    } forms {
        0xe230,
    }

    /// Pushes the address where lanes meet after `LONGJMP`.
    Plongjmp "PLONGJMP {target}" [Unguarded, SHORT_OPCODE] {
        target: Target = RELATIVE,
    } forms {
        0xe280 [DIRECT],
        0xe280 [FROM_CONSTANT] { target: IN_CONSTANT },
    }

    /// Goes to the address that `PLONGJMP` pushed, out of any subroutine.
    Longjmp "LONGJMP<{condition=.T}; CC{condition}>" [SHORT_OPCODE] {
        condition: ConditionCode = CONDITION,
    } forms {
        0xe310,
    }

    /// Does nothing, or triggers a performance counter.
    Nop "NOP{trigger:.TRIG}<{condition=.T}( {events}); CC{condition}(, {events})>" {
        condition: ConditionCode = TESTED_CONDITION,
        /// Triggers the counters in `events`.
        trigger: bool = bit(13),
        /// A bit for each counter.
        events: u16 = bits(20, 16),
    } forms {
        0x50b0,
    }

    /// A breakpoint or a trap.
    Bpt "BPT{mode}( {code})" [Unguarded, SHORT_OPCODE] {
        mode: BreakpointMode = bits(6, 3),
        /// For the handler.
        code: u32 = bits(20, 20),
    } forms {
        0xe3a0,
    }

    /// Returns from a trap handler.
    Rtt "RTT{mode}" [Unguarded, SHORT_OPCODE] {
        mode: TrapReturn = bits(0, 2),
    } forms {
        0xe360,
    }

    /// Enables or disables interrupts.
    Ide "IDE{disable:.EN|(.DI)} {code}" [Unguarded, SHORT_OPCODE] {
        /// Disables them.
        disable: bool = bit(5),
        /// For the handler.
        code: u16 = bits(20, 16),
    } forms {
        0xe390,
    }

    /// Reads the pointer of the call and reconvergence stack.
    Getcrsptr "GETCRSPTR {dest}" [Unguarded, SHORT_OPCODE] {
        dest: Register = DEST,
    } forms {
        0xe2c0,
    }

    /// Writes the pointer of the call and reconvergence stack.
    Setcrsptr "SETCRSPTR {a}" [Unguarded, SHORT_OPCODE, NO_REUSE] {
        a: Register = A,
    } forms {
        0xe2e0,
    }

    /// Reads the 64-bit base of local memory.
    Getlmembase "GETLMEMBASE {dest}" [Unguarded, SHORT_OPCODE] {
        dest: Register = DEST,
    } forms {
        0xe2d0,
    } => writes(|_, writes| writes.spanning(2))

    /// Writes the 64-bit base of local memory.
    Setlmembase "SETLMEMBASE {a}" [Unguarded, SHORT_OPCODE, NO_REUSE] {
        a: Register = A,
    } forms {
        0xe2f0,
    }
}
