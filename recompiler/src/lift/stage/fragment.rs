//! What a fragment program does to its pixel: `KIL`, the interlock, and the registers at `EXIT`.

use heaviside_ir::{Inst, Op, Stage, Type};
use heaviside_isa::{ProgramHeader, Register, op};

use crate::attribute::{self, Word, words};
use crate::lift::{Lifted, Lifter};
use crate::{ErrorKind, flow};

impl Lifter<'_> {
    pub(in crate::lift) fn kil(&mut self, kil: op::Kil) -> Lifted {
        self.require_fragment()?;
        let condition = self.condition(kil.condition);
        self.b.demote_if(condition);
        Ok(())
    }

    pub(super) fn require_fragment(&self) -> Lifted {
        match self.stage {
            Stage::Fragment => Ok(()),
            _ => Err(ErrorKind::Invalid("only a fragment program has pixels")),
        }
    }

    /// NVN enters and leaves the critical section through two subroutines, which flow recovery finds.
    pub(in crate::lift) fn interlock_call(&mut self, part: flow::Interlock) {
        let op = match part {
            flow::Interlock::Begin => Op::BeginInterlock,
            flow::Interlock::End => Op::EndInterlock,
        };
        self.b.push(Inst::new(op, Type::Void, []));
    }

    /// Each target in the header takes four registers. The sample mask and the depth have the next two.
    pub(super) fn give_fragment(&mut self) {
        let mut next = Register(0);
        for target in 0..ProgramHeader::COLOR_TARGETS {
            let mask = self.header.color_mask(target);
            if mask == 0 {
                continue;
            }
            for component in (0..4).filter(|component| mask >> component & 1 == 1) {
                let word = words::fragment::TARGETS + 4 * target as Word + Word::from(component);
                self.give(word, next.offset(component));
            }
            next = next.offset(4);
        }
        if self.header.writes_sample_mask() {
            self.give(words::fragment::SAMPLE_MASK, next);
        }
        if self.header.writes_depth() {
            self.give(words::fragment::DEPTH, next.offset(1));
        }
    }

    fn give(&mut self, word: Word, register: Register) {
        let value = self.register(register);
        attribute::store(self.b, word, value);
    }
}
