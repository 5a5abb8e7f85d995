//! Sends each instruction to the method that lifts it.

use heaviside_isa::{Instruction, Operation};

use super::{Lifted, Lifter};
use crate::ErrorKind;

impl Lifter<'_> {
    /// Lifts an instruction as if it had no guard. Those that transfer control never get here.
    pub(super) fn lift_instruction(&mut self, instruction: Instruction) -> Lifted {
        use Operation::*;
        match instruction.operation().ok_or(ErrorKind::InvalidEncoding)? {
            // Moves and predicates.
            Mov(op) => self.mov(op),
            Sel(op) => self.sel(op),
            Lepc(op) => self.lepc(op),
            P2r(op) => self.p2r(op),
            R2p(op) => self.r2p(op),
            Pset(op) => self.pset(op),
            Psetp(op) => self.psetp(op),
            Cset(op) => self.cset(op),
            Csetp(op) => self.csetp(op),
            Nop(_) | Depbar(_) => {}

            // Integers.
            Iadd(op) => self.iadd(op),
            Iadd3(op) => self.iadd3(op),
            Iscadd(op) => self.iscadd(op),
            Lea(op) => self.lea(op),
            Imul(op) => self.imul(op),
            Imad(op) => self.imad(op),
            Imadsp(op) => self.imadsp(op),
            Xmad(op) => self.xmad(op),
            Idp(op) => self.idp(op),
            Imnmx(op) => self.imnmx(op),
            Iset(op) => self.iset(op),
            Isetp(op) => self.isetp(op),
            Icmp(op) => self.icmp(op),
            Lop(op) => self.lop(op),
            Lop3(op) => self.lop3(op),
            Shl(op) => self.shl(op),
            Shr(op) => self.shr(op),
            Shf(op) => self.shf(op),
            Bfe(op) => self.bfe(op),
            Bfi(op) => self.bfi(op),
            Flo(op) => self.flo(op),
            Popc(op) => self.popc(op),
            Prmt(op) => self.prmt(op),
            Vadd(op) => self.vadd(op),
            Vabsdiff(op) => self.vabsdiff(op),
            Vabsdiff4(op) => self.vabsdiff4(op),
            Vmad(op) => self.vmad(op),
            Vmnmx(op) => self.vmnmx(op),
            Vset(op) => self.vset(op),
            Vsetp(op) => self.vsetp(op),
            Vshl(op) => self.vshl(op),
            Vshr(op) => self.vshr(op),

            // Floats.
            Fadd(op) => self.fadd(op),
            Fmul(op) => self.fmul(op),
            Ffma(op) => self.ffma(op),
            Fmnmx(op) => self.fmnmx(op),
            Fset(op) => self.fset(op),
            Fsetp(op) => self.fsetp(op),
            Fcmp(op) => self.fcmp(op),
            Fchk(op) => self.fchk(op),
            Mufu(op) => self.mufu(op),
            Rro(op) => self.rro(op),
            Dadd(op) => self.dadd(op),
            Dmul(op) => self.dmul(op),
            Dfma(op) => self.dfma(op),
            Dmnmx(op) => self.dmnmx(op),
            Dset(op) => self.dset(op),
            Dsetp(op) => self.dsetp(op),
            F2f(op) => self.f2f(op),
            F2i(op) => self.f2i(op),
            I2f(op) => self.i2f(op),
            I2i(op) => self.i2i(op),

            // Memory.
            Ld(op) => self.ld(op)?,
            Ldg(op) => self.ldg(op)?,
            Lds(op) => self.lds(op)?,
            Ldl(op) => self.ldl(op)?,
            St(op) => self.st(op)?,
            Stg(op) => self.stg(op)?,
            Sts(op) => self.sts(op)?,
            Stl(op) => self.stl(op)?,
            Atom(op) => self.atom(op)?,
            Atoms(op) => self.atoms(op)?,
            Red(op) => self.red(op)?,
            Ldc(op) => self.ldc(op),
            Membar(op) => self.membar(op),
            Cctl(op) => self.cctl(op),
            Cctlt(_) => self.cctlt(),
            Cctll(_) => {}

            // Attributes and special registers.
            Ald(op) => self.ald(op)?,
            Ast(op) => self.ast(op)?,
            Al2p(op) => self.al2p(op),
            Isberd(op) => self.isberd(op)?,
            Ipa(op) => self.ipa(op)?,
            Pixld(op) => self.pixld(op)?,
            Out(op) => self.out(op)?,
            Kil(op) => self.kil(op)?,
            S2r(op) => self.read_special_register(op.dest, op.register)?,
            Cs2r(op) => self.read_special_register(op.dest, op.register)?,

            // Textures and images.
            Tex(op) => self.tex(op)?,
            Texs(op) => self.texs(op)?,
            Tld(op) => self.tld(op)?,
            Tlds(op) => self.tlds(op)?,
            Tld4(op) => self.tld4(op)?,
            Tld4s(op) => self.tld4s(op)?,
            Txd(op) => self.txd(op)?,
            Tmml(op) => self.tmml(op)?,
            Txq(op) => self.txq(op)?,
            Suld(op) => self.suld(op)?,
            Sust(op) => self.sust(op)?,
            Suatom(op) => self.suatom(op)?,
            Sured(op) => self.sured(op)?,
            Txa(op) => self.txa(op),
            Stp(_) => {}

            // Warps and barriers.
            Vote(op) => self.vote(op),
            // It sets only the clip flags, whose tests never skip any work here.
            VoteVtg(_) => {}
            Shfl(op) => self.shfl(op),
            Fswzadd(op) => self.fswzadd(op),
            Sam(_) => self.set_whole_quads(true),
            Ram(_) => self.set_whole_quads(false),
            Bar(op) => self.bar(op)?,
            B2r(op) => self.b2r(op)?,
            R2b(op) => self.r2b(op)?,

            // The rest.
            _ => return Err(ErrorKind::Refused("it is not translated")),
        }
        Ok(())
    }
}
