//! Builds the graph by walking the code with its control stack, so that every pop becomes an edge.
//!
//! A block is copied for each stack that reaches it, which also inlines calls. A recursive call, and
//! every call once inlining has grown too much, is [shared](super::shared_calls) instead.

use hashbrown::HashMap;

use super::code::{Word, instruction_word};
use super::interlock::{self, Interlock};
use super::scan::{Reader, Scan, mark};
use super::shared_calls::SharedCalls;
use super::stack::{Resume, Stack, Stacks, Token};
use super::tables::TableId;
use super::transfer::{Action, Transfer};
use super::{Block, Ending, Fault};
use crate::structure::{Graph, Kind, NodeId};
use crate::{ErrorKind, ProgramKind, limits};

/// Inlining may make this many times the program's words, and this many more.
const INLINING_GROWTH: (usize, usize) = (8, 32_768);
/// Inlining has grown a program much once it has made this many times its words.
const MUCH_GROWTH: usize = 4;
/// Where every call is shared, those of `PRET` count as calls of one subroutine. They mostly go on
/// through a table, whose targets would otherwise be copied for each of them.
const ANY_PRET: Word = 0;
/// How many unconditional jumps in a row an edge skips.
const MOST_SKIPPED_JUMPS: usize = 8;

/// A place in the guest's execution.
pub(super) type Point = (Word, Stack);

#[derive(Debug, Default)]
pub(super) struct Walk {
    stacks: Stacks,
    nodes: HashMap<Point, NodeId>,
    work: Vec<(NodeId, Point)>,
    /// Each push, and where its pop goes.
    pushes: Vec<(NodeId, Point)>,
    pub(super) shared: SharedCalls,
    /// The node that switches for all the jumps that use one table under one stack.
    switches: HashMap<(TableId, Stack), NodeId>,
    targets: Vec<NodeId>,
    /// The words that the last walk made, counting each copy.
    pub(super) words: usize,
    /// Whether it inlined a call.
    has_inlined: bool,
    /// Whether the program reads the interlock's ticket, once a subroutine has raised the question.
    reads_ticket: Option<bool>,
}

impl Walk {
    /// Whether sharing every call might make a program of this many words much smaller.
    pub(super) fn has_inlined_much(&self, words: usize) -> bool {
        self.has_inlined && self.words >= MUCH_GROWTH * words
    }
}

/// One walk of one program.
pub(super) struct Walker<'a, 'r, 'g> {
    pub(super) walk: &'a mut Walk,
    pub(super) scan: &'a mut Scan,
    pub(super) reader: &'a mut Reader<'r, 'g>,
    pub(super) graph: &'a mut Graph,
    pub(super) blocks: &'a mut Vec<Block>,
    pub(super) shares_every_call: bool,
    /// An inferred target may lead into code that expects another stack, which is then no fault.
    pub(super) has_inferred_targets: bool,
}

impl Walker<'_, '_, '_> {
    /// Where the first half of a vertex program ends. Other programs never reach it.
    const END_OF_VERTEX_A: NodeId = 1;

    pub(super) fn run(&mut self) -> Result<(), Fault> {
        self.walk.reads_ticket = None;
        let (factor, allowance) = INLINING_GROWTH;
        let budget = (factor * self.scan.end as usize + allowance).min(limits::COPIED_WORDS.most);
        let has_inlined = !self.shares_every_call
            && match self.walk_within(budget) {
                // Inlined calls fill the control stack, and shared ones do not.
                Err(Fault { kind: ErrorKind::Limit { .. }, .. }) => false,
                fits => fits?,
            };
        if !has_inlined {
            self.shares_every_call = true;
            if !self.walk_within(limits::COPIED_WORDS.most)? {
                return Err(Fault::at(1, limits::COPIED_WORDS.exceeded()));
            }
        }
        self.connect_ways_out().map_err(|kind| Fault::at(1, kind))?;
        for &(node, point) in &self.walk.pushes {
            self.graph.nodes[node as usize].rejoins_at = self.walk.nodes.get(&point).copied();
        }
        Ok(())
    }

    /// Walks everything, unless that takes more than `budget` words.
    fn walk_within(&mut self, budget: usize) -> Result<bool, Fault> {
        let Walk { stacks, nodes, work, pushes, shared, switches, .. } = self.walk;
        stacks.clear();
        nodes.clear();
        work.clear();
        pushes.clear();
        shared.clear();
        switches.clear();
        (self.walk.words, self.walk.has_inlined) = (0, false);
        self.graph.clear();
        self.blocks.clear();

        let entry = self.add_empty(1);
        let end = self.add_empty(self.scan.end);
        self.graph.connect(end, Kind::FallOut, []);
        let first = self.node_at((1, Stack::EMPTY));
        self.graph.connect(entry, Kind::Jump, [first]);
        self.graph.nodes[entry as usize].rejoins_at = Some(end);

        while let Some((node, (start, stack))) = self.walk.work.pop() {
            let outside =
                || Fault::at(start.max(self.reader.code.len() as Word), ErrorKind::OutsideCode);
            let end = self.scan.end_of_block(start).ok_or_else(outside)?;
            self.blocks[node as usize].code = start..end;
            self.end_block(node, start != end, (end, stack))
                .map_err(|kind| Fault::at(end, kind))?;
            while let Some((node, token, stack)) = self.walk.shared.unwinding.pop() {
                // No caller that really gets here lacks the entry, or the guest would fault.
                if !self.pop(node, token, stack) {
                    self.blocks[node as usize].ending = Ending::Trap;
                }
            }
            self.walk.words += (end - start) as usize + 1;
            if self.walk.words > budget {
                return Ok(false);
            }
        }
        Ok(true)
    }

    pub(super) fn add_empty(&mut self, word: Word) -> NodeId {
        self.blocks.push(Block { code: word..word, ending: Ending::Plain });
        self.graph.add(word)
    }

    pub(super) fn node_at(&mut self, mut point: Point) -> NodeId {
        for _ in 0..MOST_SKIPPED_JUMPS {
            let Some(next) = self.past_jump(point) else { break };
            point = next;
        }
        let fresh = self.graph.nodes.len() as NodeId;
        let node = *self.walk.nodes.entry(point).or_insert(fresh);
        if node == fresh {
            self.add_empty(point.0);
            self.walk.work.push((node, point));
        }
        node
    }

    /// Where control goes from a point that only jumps, and at which no lanes meet.
    fn past_jump(&mut self, (word, stack): Point) -> Option<Point> {
        if self.scan.marks.get(word as usize)? & (mark::ENDS_BLOCK | mark::REJOIN)
            != mark::ENDS_BLOCK
        {
            return None;
        }
        let transfer =
            self.reader.code.transfer(word).filter(|transfer| !transfer.is_conditional())?;
        match transfer.action {
            Action::Jump(target) => {
                Some((self.reader.target(word, &transfer, target).ok()?, stack))
            }
            Action::Pop(token) => match self.walk.stacks.pop(stack, token)? {
                (Resume::At(word), stack) => Some((word, stack)),
                (Resume::Caller(_), _) => None,
            },
            _ => None,
        }
    }

    fn jump(&mut self, node: NodeId, point: Point) {
        let target = self.node_at(point);
        self.graph.connect(node, Kind::Jump, [target]);
    }

    fn end_block(
        &mut self,
        node: NodeId,
        has_code: bool,
        (word, stack): Point,
    ) -> Result<(), ErrorKind> {
        if has_code && self.scan.marks[word as usize] & mark::TARGET != 0 {
            self.jump(node, (word, stack));
            return Ok(());
        }
        let transfer = self.reader.code.transfer(word).ok_or(ErrorKind::InvalidEncoding)?;
        let next = (instruction_word(word + 1), stack);
        if transfer.is_never_taken() {
            self.jump(node, next);
            return Ok(());
        }
        if !transfer.is_conditional() {
            return self.take(node, &transfer, (word, stack));
        }
        let taken = self.add_empty(word);
        self.take(taken, &transfer, (word, stack))?;
        let is_plain_jump = self.graph.node(taken).kind == Kind::Jump
            && self.blocks[taken as usize].ending == Ending::Plain
            && !matches!(transfer.action, Action::Push(..) | Action::Call(_));
        let taken = if is_plain_jump { self.graph.successors(taken)[0] } else { taken };
        match self.node_at(next) {
            next if next == taken => self.graph.connect(node, Kind::Jump, [next]),
            next => self.graph.connect(node, Kind::Branch, [next, taken]),
        }
        Ok(())
    }

    /// Connects a node to where a transfer goes when it is taken.
    fn take(
        &mut self,
        node: NodeId,
        transfer: &Transfer,
        (word, stack): Point,
    ) -> Result<(), ErrorKind> {
        let next = instruction_word(word + 1);
        match transfer.action {
            Action::Jump(_) if transfer.is_endless(word) => self.exit(node),
            Action::Jump(target) => {
                let target = self.reader.target(word, transfer, target)?;
                self.jump(node, (target, stack));
            }
            Action::Call(target) => {
                let subroutine = self.reader.target(word, transfer, target)?;
                if let Some(part) = self.interlock_part(subroutine) {
                    self.blocks[node as usize].ending = Ending::Interlock(part);
                    self.jump(node, (next, stack));
                } else {
                    self.call(node, subroutine, subroutine, (next, stack))?;
                }
            }
            Action::Push(Token::Return, target) => {
                let resume = self.reader.target(word, transfer, target)?;
                let origin = if self.shares_every_call { ANY_PRET } else { word };
                self.call(node, origin, next, (resume, stack))?;
            }
            Action::Push(token, target) => {
                let resume = self.reader.target(word, transfer, target)?;
                let marks = &mut self.scan.marks[word as usize];
                let stack = if *marks & mark::PUSHED == 0 {
                    stack
                } else {
                    self.walk.stacks.unwind(stack, word)
                };
                *marks |= mark::PUSHED;
                self.walk.pushes.push((node, (resume, stack)));
                let stack = self.walk.stacks.push(stack, token, Resume::At(resume), word)?;
                self.jump(node, (next, stack));
            }
            Action::Pop(token) => match self.pop(node, token, stack) {
                true => {}
                false if self.has_inferred_targets => {
                    self.blocks[node as usize].ending = Ending::StrayJump;
                }
                false => return Err(ErrorKind::Invalid("nothing on the control stack matches it")),
            },
            Action::Indirect { .. } => self.indirect(node, (word, stack)),
            Action::RunOn => self.jump(node, (next, stack)),
            Action::Trap => self.blocks[node as usize].ending = Ending::Trap,
        }
        Ok(())
    }

    /// Connects a node to where a pop goes, and says whether there is such a place.
    fn pop(&mut self, node: NodeId, token: Token, stack: Stack) -> bool {
        let stacks = &self.walk.stacks;
        let may_be_pushed = token != Token::Exit || self.scan.pushes_exits;
        let left = match stacks.pop(stack, token) {
            Some((Resume::At(word), stack)) => {
                self.jump(node, (word, stack));
                return true;
            }
            Some((Resume::Caller(subroutine), _)) => Some(subroutine),
            None => stacks.shared_base(stack).filter(|_| may_be_pushed),
        };
        match left {
            Some(subroutine) => {
                let way_out = self.way_out(subroutine, token);
                self.graph.connect(node, Kind::Jump, [way_out]);
            }
            None if matches!(token, Token::Exit | Token::Return) => self.exit(node),
            None => return false,
        }
        true
    }

    fn interlock_part(&mut self, subroutine: Word) -> Option<Interlock> {
        let (code, is_fragment) =
            (&*self.reader.code, self.reader.program == ProgramKind::Fragment);
        let part = is_fragment.then(|| interlock::shape_of(code, subroutine))??;
        let search = || interlock::reads_ticket(code, self.scan.end);
        self.walk.reads_ticket.get_or_insert_with(search).then_some(part)
    }

    fn exit(&mut self, node: NodeId) {
        if self.reader.program == ProgramKind::VertexA {
            self.graph.connect(node, Kind::Jump, [Self::END_OF_VERTEX_A]);
        }
    }

    /// Enters a subroutine at `entry`. `origin` tells one subroutine from another.
    fn call(
        &mut self,
        node: NodeId,
        origin: Word,
        entry: Word,
        resume: Point,
    ) -> Result<(), ErrorKind> {
        let stack = if self.shares_every_call || self.walk.stacks.is_inside_call(resume.1, origin) {
            let subroutine = self.share_call(node, origin, entry, resume);
            self.walk.stacks.push(
                Stack::EMPTY,
                Token::Return,
                Resume::Caller(subroutine),
                origin,
            )?
        } else {
            self.walk.has_inlined = true;
            self.walk.pushes.push((node, resume));
            self.walk.stacks.push(resume.1, Token::Return, Resume::At(resume.0), origin)?
        };
        self.jump(node, (entry, stack));
        Ok(())
    }

    /// Connects an indirect jump. One whose table is not yet known leads nowhere.
    fn indirect(&mut self, node: NodeId, (word, stack): Point) {
        self.blocks[node as usize].ending = Ending::Table;
        let Some(jump) = self.scan.tables.jump(word) else { return };
        if self.scan.tables[jump.table].jumps == 1 {
            return self.switch(node, jump.table, (word, stack));
        }
        // With an edge from each jump to each target, the graph would grow with their product.
        let fresh = self.graph.nodes.len() as NodeId;
        let switch = *self.walk.switches.entry((jump.table, stack)).or_insert(fresh);
        if switch == fresh {
            self.add_empty(word);
            self.blocks[switch as usize].ending = Ending::SharedTable;
            self.switch(switch, jump.table, (word, stack));
        }
        self.blocks[node as usize].ending = Ending::ToSharedTable;
        self.graph.connect(node, Kind::Jump, [switch]);
    }

    fn switch(&mut self, node: NodeId, table: TableId, (word, stack): Point) {
        self.walk.targets.clear();
        while let Some(case) = self.scan.tables.group(table, self.walk.targets.len() as u32).first()
        {
            let target = self.node_at((case.target, stack));
            self.walk.targets.push(target);
        }
        if !self.scan.tables[table].is_complete {
            let stray = self.add_empty(word);
            self.blocks[stray as usize].ending = Ending::StrayJump;
            self.walk.targets.push(stray);
        }
        self.walk.words += self.walk.targets.len();
        self.graph.connect(node, Kind::Switch, self.walk.targets.iter().copied());
    }
}
