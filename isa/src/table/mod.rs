//! The one table of encodings, a file for each family of instructions.
//!
//! An entry declares an opcode's assembly template, its struct with each field's usual place, and
//! its forms. A form is the top 16 bits of its word, any further [`Rule`](crate::form::Rule)s, a
//! template of its own if it needs one, and the fields that it keeps elsewhere.

#[macro_use]
mod glossary;
#[macro_use]
mod macros;

mod atomic;
mod attribute;
mod bitwise;
mod common;
mod conversion;
mod double;
mod float;
mod flow;
mod half;
mod integer;
mod memory;
mod movement;
mod surface;
mod texture;
mod video;
mod warp;

opcodes! {
    float: Fadd Fmul Ffma Fmnmx Fset Fsetp Fcmp Fchk Mufu Rro Fswzadd;
    double: Dadd Dmul Dfma Dmnmx Dset Dsetp;
    half: Hadd2 Hmul2 Hfma2 Hset2 Hsetp2;
    conversion: F2f F2i I2f I2i;
    integer: Iadd Iadd3 Iscadd Lea Imul Imad Imadsp Xmad Idp Imnmx Iset Isetp Icmp;
    bitwise: Lop Lop3 Shl Shr Shf Bfe Bfi Flo Popc Prmt;
    video: Vadd Vabsdiff Vabsdiff4 Vmad Vmnmx Vset Vsetp Vshl Vshr;
    movement: Mov Sel S2r Cs2r Lepc P2r R2p Pset Psetp Cset Csetp;
    memory: Ld St Ldg Stg Ldl Stl Lds Sts Ldc Membar Cctl Cctll Cctlt;
    atomic: Atom Atoms Red;
    texture: Tex Texs Tld Tlds Tld4 Tld4s Txd Tmml Txq Txa Stp;
    surface: Suld Sust Suatom Sured;
    attribute: Ald Ast Al2p Ipa Isberd Pixld Out;
    warp: Vote VoteVtg Shfl Bar B2r R2b Depbar Sam Ram;
    flow: Bra Brx Jmp Jmx Cal Jcal Ret Exit Kil Ssy Sync Pbk Brk Pcnt Cont Pret Pexit Plongjmp Longjmp
        Nop Bpt Rtt Ide Getcrsptr Setcrsptr Getlmembase Setlmembase;
}
