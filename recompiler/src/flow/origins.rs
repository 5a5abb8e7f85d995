//! Follows an indirect jump's register back along every path, to the tables and literals that it may hold.

use std::ops::Range;

use hashbrown::HashMap;
use heaviside_isa::{ConditionCode, Instruction, Operation, Predicate, Source};

use super::Block;
use super::code::{Code, Word, instruction_words};
use super::question::{Origin, Question, Reply, writes};
use super::transfer::{Action, Transfer};
use crate::structure::{Graph, Kind, NodeId};
use crate::{ErrorKind, limits};

/// How many words before a comparison are searched for the mask that made its operand.
const MASK_DISTANCE: Word = 16;

/// The predicates whose values are known on a path: a bit for each that holds, and one for each that fails.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Outcomes(u16);

impl Outcomes {
    fn bit(predicate: Predicate) -> u16 {
        1 << (predicate.index + 8 * u8::from(predicate.negated))
    }

    fn holds(self, predicate: Predicate) -> bool {
        predicate == Predicate::TRUE || self.0 & Self::bit(predicate) != 0
    }

    fn assuming(self, predicate: Predicate) -> Self {
        Self(self.0 & !Self::bit(!predicate) | Self::bit(predicate))
    }

    /// What is known before an instruction that writes these predicates.
    fn forgetting(self, predicates: u8) -> Self {
        Self(self.0 & !u16::from_le_bytes([predicates; 2]))
    }

    /// What is known before a transfer, on the path that took it or on the other.
    fn before(self, transfer: &Transfer, is_taken: bool) -> Self {
        match transfer.condition {
            _ if !transfer.is_conditional() => self,
            _ if is_taken => self.assuming(transfer.guard),
            ConditionCode::True => self.assuming(!transfer.guard),
            _ => self,
        }
    }
}

/// A question about the state after some words of a node.
#[derive(Clone, Debug)]
struct Path {
    node: NodeId,
    words: Range<Word>,
    question: Question,
    outcomes: Outcomes,
}

/// The reusable search.
#[derive(Debug, Default)]
pub(super) struct Origins {
    /// The latest search's answers, sorted, with the greatest length of each table only.
    found: Vec<Origin>,
    paths: Vec<Path>,
    /// Each edge as its target, its source, and whether it is the taken one of a branch. Sorted.
    edges: Vec<(NodeId, NodeId, bool)>,
    /// The latest search that asked a question at the start of a node, and what all of them knew there.
    asked: HashMap<(NodeId, Question), (usize, Outcomes)>,
    /// Each search's answer, if it had just one.
    sole_answers: Vec<Option<Origin>>,
    /// The words searched for this program.
    work: usize,
}

/// Sorts origins, and drops those that another includes.
pub(super) fn normalize<T: Ord + Copy>(origins: &mut Vec<(T, Origin)>) {
    origins.sort_unstable();
    origins.dedup_by(|later, earlier| later.0 == earlier.0 && absorbs(&mut earlier.1, later.1));
}

/// Whether `earlier` can stand for both of two sorted origins, once it has taken the greater length.
fn absorbs(earlier: &mut Origin, later: Origin) -> bool {
    if matches!((*earlier, later), (Origin::Table(first, _), Origin::Table(second, _)) if first == second)
    {
        *earlier = later;
    }
    *earlier == later
}

impl Origins {
    pub(super) fn begin_program(&mut self) {
        self.work = 0;
    }

    /// Counts words against the limit that keeps all searches together linear.
    pub(super) fn spend(&mut self, words: usize) -> Result<(), ErrorKind> {
        self.work += words;
        limits::SEARCHED_WORDS.check(self.work)
    }

    /// What the jump at a word seems to use, if the code since the previous indirect jump ran in
    /// the order of its addresses. It lets the scan go on, until the graph gives the true answer.
    pub(super) fn propose(&mut self, code: &Code, jump: Word) -> Result<&[Origin], ErrorKind> {
        let is_indirect = |&word: &Word| {
            matches!(code.transfer(word), Some(Transfer { action: Action::Indirect { .. }, .. }))
        };
        let start = instruction_words(0..jump).rfind(is_indirect).unwrap_or(0);
        self.begin_search(code, 0, start..jump);
        while let Some(path) = self.paths.pop() {
            if let Some(path) = self.follow(code, path)? {
                self.found.push(path.question.unanswered());
            }
        }
        Ok(self.end_search())
    }

    /// Readies [`Origins::trace`] for a graph.
    pub(super) fn begin_graph(&mut self, graph: &Graph) {
        self.edges.clear();
        for (source, node) in (0..).zip(&graph.nodes) {
            let targets = graph.successors(source).iter().enumerate();
            let is_taken = |position| node.kind == Kind::Branch && position == 1;
            self.edges.extend(targets.map(|(at, &target)| (target, source, is_taken(at))));
        }
        self.edges.sort_unstable();
        self.asked.clear();
        self.sole_answers.clear();
    }

    /// Every origin that some path gives the indirect jump that ends a node.
    pub(super) fn trace(
        &mut self,
        code: &Code,
        graph: &Graph,
        blocks: &[Block],
        node: NodeId,
    ) -> Result<&[Origin], ErrorKind> {
        self.begin_search(code, node, blocks[node as usize].code.clone());
        while let Some(path) = self.paths.pop() {
            let Some(path) = self.follow(code, path)?.and_then(|path| self.if_new(path)) else {
                continue;
            };
            if path.node == 0 {
                self.found.push(path.question.unanswered());
            }
            let first = self.edges.partition_point(|edge| edge.0 < path.node);
            for &(_, node, is_taken) in
                self.edges[first..].iter().take_while(|it| it.0 == path.node)
            {
                let words = blocks[node as usize].code.clone();
                let branch =
                    code.transfer(words.end).filter(|_| graph.node(node).kind == Kind::Branch);
                let outcomes =
                    branch.map_or(path.outcomes, |it| path.outcomes.before(&it, is_taken));
                self.paths.push(Path { node, words, outcomes, ..path });
            }
        }
        let sole = <[Origin; 1]>::try_from(self.end_search()).ok();
        self.sole_answers.push(sole.map(|[origin]| origin));
        Ok(&self.found)
    }

    fn begin_search(&mut self, code: &Code, node: NodeId, words: Range<Word>) {
        self.found.clear();
        self.paths.clear();
        if let Some(jump @ Transfer { action: Action::Indirect { index, target }, .. }) =
            code.transfer(words.end)
        {
            let question = Question::of_jump(index, target);
            let path =
                Path { node, words, question, outcomes: Outcomes::default().before(&jump, true) };
            self.take(question.of_copy(Source::Register(index)), &path);
        }
    }

    fn end_search(&mut self) -> &[Origin] {
        self.found.sort_unstable();
        self.found.dedup_by(|later, earlier| absorbs(earlier, *later));
        &self.found
    }

    /// Passes on a path that has reached the start of its node, unless its answers are already in hand.
    fn if_new(&mut self, mut path: Path) -> Option<Path> {
        let (search, key) = (self.sole_answers.len(), (path.node, path.question));
        if let Some(&(earlier, known)) = self.asked.get(&key) {
            path.outcomes.0 &= known.0;
            // A search that knew no more than this path does has followed all the ways that it could.
            if path.outcomes == known {
                match self.sole_answers.get(earlier) {
                    None => return None,
                    Some(&Some(origin)) => {
                        self.found.push(origin);
                        return None;
                    }
                    Some(None) => {}
                }
            }
        }
        self.asked.insert(key, (search, path.outcomes));
        Some(path)
    }

    /// Follows a path back through its words, and gives it back if it reaches their start.
    fn follow(&mut self, code: &Code, mut path: Path) -> Result<Option<Path>, ErrorKind> {
        self.spend(1)?;
        for word in instruction_words(path.words.clone()).rev() {
            self.spend(1)?;
            path.words.end = word;
            let Some(instruction) = code.instruction(word) else { continue };
            let (guard, after) = (instruction.guard(), path.outcomes);
            if guard == Predicate::FALSE || after.holds(!guard) && !writes_guard(instruction) {
                continue;
            }
            path.outcomes = after.forgetting(instruction.writes().predicates);
            let operation = instruction.operation();
            if let Some(transfer) = Transfer::of(instruction) {
                path.outcomes = after.before(&transfer, false);
            } else if writes(instruction, path.question.register) {
                let question = path.question;
                let reply = operation.map(|operation| question.of_definition(operation));
                let ran = Path { outcomes: path.outcomes.assuming(guard), ..path.clone() };
                self.take(reply.unwrap_or(Reply::Answer(question.unanswered())), &ran);
                if path.outcomes.holds(guard) {
                    return Ok(None);
                }
                path.outcomes = path.outcomes.assuming(!guard);
            } else if let Some(Operation::Isetp(test)) = operation
                && path.outcomes.holds(guard)
                && test.dest_predicate != Predicate::TRUE
                && (after.holds(test.dest_predicate) || after.holds(!test.dest_predicate))
            {
                let near = word.saturating_sub(MASK_DISTANCE).max(path.words.start)..word;
                let earlier = instruction_words(near).rev().filter_map(|it| code.instruction(it));
                let outcome = after.holds(test.dest_predicate);
                if let Some(origin) = path.question.of_test(&test, outcome, earlier) {
                    self.found.push(origin);
                    return Ok(None);
                }
            }
        }
        Ok(Some(path))
    }

    /// Notes a reply to the question of a path.
    fn take(&mut self, reply: Reply, path: &Path) {
        match reply {
            Reply::Answer(origin) => self.found.push(origin),
            Reply::Ask(question) => self.paths.push(Path { question, ..path.clone() }),
            Reply::AskBoth(first, second) => {
                self.take(path.question.of_copy(first), path);
                self.take(path.question.of_copy(second), path);
            }
        }
    }
}

/// What is known of such an instruction's guard afterwards does not say whether it ran.
fn writes_guard(instruction: Instruction) -> bool {
    instruction.writes().predicates >> instruction.guard().index & 1 == 1
}
