//! The guest's control stack, tracked at compile time. Equal stacks have equal ids.

use hashbrown::HashMap;

use super::code::Word;
use super::shared_calls::Subroutine;
use crate::{ErrorKind, limits};

/// What pushed an entry, and so what pops it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Token {
    Sync,
    Break,
    Continue,
    Return,
    Exit,
    LongJump,
}

pub(super) const TOKENS: usize = 6;

/// A stack, named by its top entry.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Stack(u32);

impl Stack {
    pub(super) const EMPTY: Self = Self(0);
}

/// Where a pop sends control.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Resume {
    At(Word),
    /// To whichever caller of this shared subroutine the run-time stack names.
    Caller(Subroutine),
}

#[derive(Clone, Copy, Debug)]
struct Entry {
    resume: Resume,
    /// The instruction that pushed it; for a direct call, the subroutine.
    origin: Word,
    below: Stack,
    depth: u32,
    /// The shared subroutine whose return is the lowest entry.
    base: Option<Subroutine>,
    /// The stack as it was just after the latest push of each token.
    latest: [Stack; TOKENS],
}

#[derive(Debug, Default)]
pub(super) struct Stacks {
    entries: Vec<Entry>,
    interned: HashMap<(Stack, Token, Resume), Stack>,
}

impl Stacks {
    pub(super) fn clear(&mut self) {
        let latest = [Stack::EMPTY; TOKENS];
        self.entries.clear();
        self.entries.push(Entry {
            resume: Resume::At(0),
            origin: Word::MAX,
            below: Stack::EMPTY,
            depth: 0,
            base: None,
            latest,
        });
        self.interned.clear();
    }

    fn top(&self, stack: Stack) -> &Entry {
        &self.entries[stack.0 as usize]
    }

    pub(super) fn push(
        &mut self,
        below: Stack,
        token: Token,
        resume: Resume,
        origin: Word,
    ) -> Result<Stack, ErrorKind> {
        let Entry { depth, base, mut latest, .. } = *self.top(below);
        let base = if let Resume::Caller(subroutine) = resume { Some(subroutine) } else { base };
        limits::CONTROL_STACK.check(depth as usize + 1)?;
        Ok(*self.interned.entry((below, token, resume)).or_insert_with(|| {
            latest[token as usize] = Stack(self.entries.len() as u32);
            self.entries.push(Entry { resume, origin, below, depth: depth + 1, base, latest });
            latest[token as usize]
        }))
    }

    /// Pops the latest entry with this token, and every newer one.
    pub(super) fn pop(&self, stack: Stack, token: Token) -> Option<(Resume, Stack)> {
        let found = self.top(stack).latest[token as usize];
        (found != Stack::EMPTY).then(|| (self.top(found).resume, self.top(found).below))
    }

    /// The shared subroutine that runs with this stack. Its callers hold the entries below.
    pub(super) fn shared_base(&self, stack: Stack) -> Option<Subroutine> {
        self.top(stack).base
    }

    /// The stack without what the instruction at `origin` pushed earlier in this subroutine, and all
    /// above it. A loop that branches back without popping would otherwise never reach a stack twice.
    pub(super) fn unwind(&self, stack: Stack, origin: Word) -> Stack {
        let frame = self.top(stack).latest[Token::Return as usize];
        let mut entries = std::iter::successors(Some(stack), |&stack| Some(self.top(stack).below));
        let found = entries.find(|&stack| stack == frame || self.top(stack).origin == origin);
        found.filter(|&found| found != frame).map_or(stack, |found| self.top(found).below)
    }

    /// Whether a call with this origin has not yet returned.
    pub(super) fn is_inside_call(&self, stack: Stack, origin: Word) -> bool {
        let frame = |stack: Stack| {
            Some(self.top(stack).latest[Token::Return as usize])
                .filter(|&frame| frame != Stack::EMPTY)
        };
        std::iter::successors(frame(stack), |&call| frame(self.top(call).below))
            .any(|call| self.top(call).origin == origin)
    }
}
