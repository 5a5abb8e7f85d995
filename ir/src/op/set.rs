//! Sets of operations.

use crate::{FloatMode, Inst, Op};

/// A set of operations, which also gathers the bits of their `aux` fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OpSet([u16; Op::ALL.len()]);

impl Default for OpSet {
    fn default() -> Self {
        Self([0; Op::ALL.len()])
    }
}

impl OpSet {
    const PRESENT: u16 = 1 << 15;

    /// Adds the operation of an instruction.
    #[inline]
    pub fn insert(&mut self, inst: &Inst) {
        self.0[inst.op as usize] |= inst.aux | Self::PRESENT;
    }

    /// Takes an operation out.
    pub fn remove(&mut self, op: Op) {
        self.0[op as usize] = 0;
    }

    /// Whether the operation is in the set.
    #[inline]
    pub fn contains(&self, op: Op) -> bool {
        self.0[op as usize] != 0
    }

    /// The union of the modes of these float operations.
    pub fn float_modes(&self, ops: &[Op]) -> FloatMode {
        FloatMode::from_bits_truncate(ops.iter().fold(0, |modes, &op| modes | self.0[op as usize]))
    }

    /// Whether any of the operations is in the set.
    #[inline]
    pub fn contains_any(&self, ops: &[Op]) -> bool {
        ops.iter().any(|&op| self.contains(op))
    }
}
