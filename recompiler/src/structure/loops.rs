//! The forest of natural loops of a reducible graph.

use heaviside_ir::refill;

use super::order::{Order, Position};
use super::tree::Tree;

/// A loop is named by the position of its header. Position 0, the entry, which no edge reaches,
/// stands for the whole program.
#[derive(Debug, Default)]
pub(super) struct Loops {
    /// The innermost loop of each position; a header's is its own.
    innermost: Vec<Position>,
    /// The loop around each header's loop.
    outer: Vec<Position>,
    /// Union-find: the outermost loop found so far around each position.
    outermost: Vec<Position>,
    nesting: Tree,
    stack: Vec<Position>,
}

impl Loops {
    /// Havlak's method (1997): inner loops first, each collapsing into its header.
    pub(super) fn compute(&mut self, order: &Order) {
        let count = order.len() as usize;
        refill(&mut self.innermost, count, 0);
        refill(&mut self.outer, count, 0);
        self.outermost.clear();
        self.outermost.extend(0..order.len());
        for header in (1..order.len()).rev() {
            self.stack.extend_from_slice(order.retreating_predecessors(header));
            if !self.stack.is_empty() {
                self.innermost[header as usize] = header;
            }
            while let Some(member) = self.stack.pop() {
                let member = self.find_outermost(member);
                if member != header {
                    let table =
                        if self.is_header(member) { &mut self.outer } else { &mut self.innermost };
                    table[member as usize] = header;
                    self.outermost[member as usize] = header;
                    self.stack.extend_from_slice(order.forward_predecessors(member));
                }
            }
        }
        self.nesting.reset(count);
        for header in 1..order.len() {
            if self.is_header(header) {
                self.nesting.attach(header, self.outer[header as usize]);
            }
        }
    }

    fn find_outermost(&mut self, mut position: Position) -> Position {
        loop {
            let above = self.outermost[position as usize];
            if above == position {
                return position;
            }
            self.outermost[position as usize] = self.outermost[above as usize];
            position = above;
        }
    }

    pub(super) fn is_header(&self, position: Position) -> bool {
        position != 0 && self.innermost(position) == position
    }

    pub(super) fn innermost(&self, position: Position) -> Position {
        self.innermost[position as usize]
    }

    /// The loop that a position lies in, not counting one that it heads.
    pub(super) fn around(&self, position: Position) -> Position {
        if self.is_header(position) {
            self.outer[position as usize]
        } else {
            self.innermost(position)
        }
    }

    pub(super) fn contains(&self, header: Position, position: Position) -> bool {
        self.nesting.contains(header, self.innermost(position))
    }

    /// The outermost loop that holds `inside` but not `outside`. There must be one.
    pub(super) fn outermost_left(&self, inside: Position, outside: Position) -> Position {
        let shared = self.nesting.common_ancestor(inside, self.innermost(outside));
        self.nesting.ancestor_at(inside, self.nesting.depth(shared) + 1)
    }
}
