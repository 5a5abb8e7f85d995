//! Sends each instruction to the method that lifts it. The one table also says what becomes of every opcode.

use heaviside_isa::{Fields, Instruction, Opcode, op};

use super::{Lifted, Lifter};
use crate::ErrorKind;

/// What a translation does with an opcode.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Treatment {
    /// It becomes host code, or control flow.
    Translated,
    /// It has no effect on a host, for this reason.
    WithoutEffect(&'static str),
    /// It is an error, for this reason.
    Refused(&'static str),
}

/// What a lifting method returns: most cannot fail.
trait Outcome {
    fn into_result(self) -> Lifted;
}

impl Outcome for () {
    fn into_result(self) -> Lifted {
        Ok(())
    }
}

impl Outcome for Lifted {
    fn into_result(self) -> Lifted {
        self
    }
}

impl Lifter<'_> {
    /// A function for each opcode extracts only the fields that its method reads, and keeps the loop small.
    #[inline(never)]
    fn lift_apart<T: Fields, R: Outcome>(
        &mut self,
        instruction: Instruction,
        method: impl FnOnce(&mut Self, T) -> R,
    ) -> Lifted {
        match T::of(instruction) {
            Some(fields) => method(self, fields).into_result(),
            None => Err(ErrorKind::InvalidEncoding),
        }
    }
}

macro_rules! opcodes {
    (
        common { $($common:ident: $common_method:ident,)* }
        translated { $($opcode:ident: $method:expr,)* }
        control_flow { $($transfer:ident)* }
        without_effect { $($($idle:ident)|+: $idle_reason:literal,)* }
        refused { $($($refused:ident)|+: $refused_reason:literal,)* }
    ) => {
        impl Lifter<'_> {
            /// Lifts an instruction as if it had no guard.
            #[inline(always)]
            pub(super) fn lift_instruction(&mut self, instruction: Instruction) -> Lifted {
                match instruction.opcode() {
                    $(Opcode::$common => {
                        match op::$common::visit::<true, _>(instruction, #[inline(always)] |op| self.$common_method(op)) {
                            Some(()) => Ok(()),
                            None => self.lift_apart::<op::$common, _>(instruction, Self::$common_method),
                        }
                    })*
                    $(Opcode::$opcode => self.lift_apart::<op::$opcode, _>(instruction, $method),)*
                    $($(Opcode::$idle => self.lift_apart::<op::$idle, _>(instruction, |_, _| ()),)+)*
                    $($(Opcode::$refused)|+ => Err(ErrorKind::Refused($refused_reason)),)*
                    // Flow recovery has ended the block before any valid one.
                    $(Opcode::$transfer)|* => Err(ErrorKind::InvalidEncoding),
                }
            }
        }

        impl Treatment {
            /// What a translation does with the opcode.
            pub fn of(opcode: Opcode) -> Self {
                match opcode {
                    $($(Opcode::$idle)|+ => Self::WithoutEffect($idle_reason),)*
                    $($(Opcode::$refused)|+ => Self::Refused($refused_reason),)*
                    _ => Self::Translated,
                }
            }
        }
    };
}

opcodes! {
    // Most of a game's instructions: each of their plain forms is inlined into the loop.
    common { Fadd: fadd, Fmul: fmul, Ffma: ffma, Mov: mov, }
    translated {
        // Moves and predicates.
        Sel: Self::sel, Lepc: Self::lepc, P2r: Self::p2r, R2p: Self::r2p, Pset: Self::pset,
        Psetp: Self::psetp, Cset: Self::cset, Csetp: Self::csetp,
        // Integers.
        Iadd: Self::iadd, Iadd3: Self::iadd3, Iscadd: Self::iscadd, Lea: Self::lea,
        Imul: Self::imul, Imad: Self::imad, Imadsp: Self::imadsp, Xmad: Self::xmad, Idp: Self::idp,
        Imnmx: Self::imnmx, Iset: Self::iset, Isetp: Self::isetp, Icmp: Self::icmp, Lop: Self::lop,
        Lop3: Self::lop3, Shl: Self::shl, Shr: Self::shr, Shf: Self::shf, Bfe: Self::bfe,
        Bfi: Self::bfi, Flo: Self::flo, Popc: Self::popc, Prmt: Self::prmt, Vadd: Self::vadd,
        Vabsdiff: Self::vabsdiff, Vabsdiff4: Self::vabsdiff4, Vmad: Self::vmad, Vmnmx: Self::vmnmx,
        Vset: Self::vset, Vsetp: Self::vsetp, Vshl: Self::vshl, Vshr: Self::vshr,
        // Floats.
        Mufu: Self::mufu, Fmnmx: Self::fmnmx, Fset: Self::fset, Fsetp: Self::fsetp, Fcmp: Self::fcmp,
        Fchk: Self::fchk, Rro: Self::rro, Dadd: Self::dadd, Dmul: Self::dmul,
        Dfma: Self::dfma, Dmnmx: Self::dmnmx, Dset: Self::dset, Dsetp: Self::dsetp, F2f: Self::f2f,
        F2i: Self::f2i, I2f: Self::i2f, I2i: Self::i2i, Hadd2: Self::hadd2, Hmul2: Self::hmul2,
        Hfma2: Self::hfma2, Hset2: Self::hset2, Hsetp2: Self::hsetp2,
        // Memory.
        Ld: Self::ld, Ldg: Self::ldg, Lds: Self::lds, Ldl: Self::ldl, St: Self::st, Stg: Self::stg,
        Sts: Self::sts, Stl: Self::stl, Atom: Self::atom, Atoms: Self::atoms, Red: Self::red,
        Ldc: Self::ldc, Membar: Self::membar, Cctl: Self::cctl, Cctlt: |lifter, _| lifter.cctlt(),
        // Attributes and special registers.
        Ald: Self::ald, Ast: Self::ast, Al2p: Self::al2p, Isberd: Self::isberd, Ipa: Self::ipa,
        Pixld: Self::pixld, Out: Self::out, Kil: Self::kil,
        // Textures and images.
        Tex: Self::tex, Texs: Self::texs, Tld: Self::tld, Tlds: Self::tlds, Tld4: Self::tld4,
        Tld4s: Self::tld4s, Txd: Self::txd, Tmml: Self::tmml, Txq: Self::txq, Suld: Self::suld,
        Sust: Self::sust, Suatom: Self::suatom, Sured: Self::sured, Txa: Self::txa,
        // Warps and barriers.
        Vote: Self::vote, Shfl: Self::shfl, Fswzadd: Self::fswzadd, Bar: Self::bar, B2r: Self::b2r,
        R2b: Self::r2b,
        S2r: |lifter, op| lifter.read_special_register(op.dest, op.register),
        Cs2r: |lifter, op| lifter.read_special_register(op.dest, op.register),
        Sam: |lifter, _| lifter.set_whole_quads(true),
        Ram: |lifter, _| lifter.set_whole_quads(false),
    }
    control_flow {
        Bra Brx Jmp Jmx Cal Jcal Pret Ret Exit Ssy Sync Pbk Brk Pcnt Cont Pexit Plongjmp Longjmp Bpt
    }
    without_effect {
        Nop: "it does nothing, or counts an event for a profiler",
        Depbar: "the host orders dependent instructions itself",
        Cctll: "a thread's local memory is always coherent for it",
        Stp: "it only hints at the order of texture accesses",
        VoteVtg: "it sets only the clip flags, whose tests never skip work here: the host clips for itself",
        Ide: "a host program has no interrupts to mask",
    }
    refused {
        Rtt: "only a trap handler returns from a trap",
        Getcrsptr | Setcrsptr: "only a trap handler saves and restores the control stack",
        Getlmembase | Setlmembase: "only a trap handler moves local memory",
    }
}
