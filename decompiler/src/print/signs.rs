//! Chooses `int` or `uint` for each integer, so that few casts are needed.

use hashbrown::HashMap;

use crate::tree::{Function, Id, Op, Shader, Sign, Statement, Table};

/// What an operation wants of an integer operand.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Demand {
    Any,
    /// The sign that the operation itself is done in.
    Own,
    Fixed(Sign),
    /// The sign of this parameter.
    Like(Id),
}

/// Something whose sign is ours to choose.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Subject {
    Node(Id),
    Global(u32),
    Result(u32),
}

pub(super) struct Signs {
    /// `Either` only for constants, which can be written both ways.
    pub(super) of_nodes: Table<Sign>,
    /// Positive for those that are mostly wanted unsigned.
    votes: HashMap<Subject, i32>,
}

fn vote(sign: Sign) -> i32 {
    [0, -1, 1][sign as usize]
}

fn elected(votes: i32) -> Sign {
    if votes > 0 { Sign::Unsigned } else { Sign::Signed }
}

pub(super) fn demand(shader: &Shader, id: Id, position: usize) -> Demand {
    let sign = match (shader.tree[id].op, position) {
        (Op::Read(_) | Op::Place(_) | Op::Bitcast | Op::Convert(Sign::Either), _) => {
            return Demand::Any;
        }
        (Op::Element | Op::ShiftLeft | Op::ShiftRight(_) | Op::Series, 1) => return Demand::Any,
        (Op::Call(routine), _) => {
            return Demand::Like(shader.routines[routine as usize].parameters[position]);
        }
        (
            Op::ShiftRight(sign) | Op::Quotient(sign) | Op::Compare(_, sign) | Op::Convert(sign),
            _,
        ) => sign,
        // The number of a sample comes between an image's coordinates and its values.
        (Op::Function(function), 2) if function.name().starts_with("image") => {
            let values = 1 + usize::from(function == Function::ImageCompareSwap);
            if shader.tree.values(id).len() > 2 + values { Sign::Signed } else { function.takes(2) }
        }
        (Op::Function(function), _) => function.takes(position),
        _ => Sign::Either,
    };
    if sign == Sign::Either { Demand::Own } else { Demand::Fixed(sign) }
}

impl Signs {
    /// `storage` gives the variable that another shares its name with.
    pub(super) fn new(shader: &Shader, storage: &HashMap<Id, Id>) -> Self {
        let (tree, uses) = (&shader.tree, shader.uses());
        let is_relevant = |id: Id| {
            tree[id].ty.kind.is_integer()
                || tree.operands(id).iter().any(|&it| tree[it].ty.kind.is_integer())
                || matches!(tree[id].op, Op::Place(_))
        };
        let order: Vec<Id> = tree.ids().filter(|&id| uses[id] > 0 && is_relevant(id)).collect();
        let mut signs = Self { of_nodes: tree.table(Sign::Either), votes: HashMap::new() };
        let subject = |id: Id| match tree[id].op {
            Op::Variable(_) | Op::Parameter(..) => {
                Some(Subject::Node(storage.get(&id).copied().unwrap_or(id)))
            }
            Op::Read(global) | Op::Place(global) if shader.global(global).sign == Sign::Either => {
                Some(Subject::Global(global.0))
            }
            Op::Call(routine) => Some(Subject::Result(routine)),
            _ => None,
        };
        let mut wishes = tree.table(0i32);
        for &id in &order {
            signs.of_nodes[id] = signs.natural(shader, id, 0);
        }
        for (routine, statement) in
            (0..).zip(&shader.routines).flat_map(|(at, it)| it.body.iter().map(move |it| (at, it)))
        {
            let pairs = match statement {
                Statement::Assign(copies) => &copies[..],
                Statement::Store(pair) => std::slice::from_ref(pair),
                &Statement::Return(Some(value)) => {
                    *signs.votes.entry(Subject::Result(routine)).or_default() +=
                        2 * vote(signs.of_nodes[value]);
                    continue;
                }
                _ => continue,
            };
            for &[target, value] in pairs {
                wishes[value] += vote(signs.of_nodes[target]);
                if let Some(subject) = subject(target) {
                    *signs.votes.entry(subject).or_default() += vote(signs.of_nodes[value]);
                }
            }
        }
        for &id in order.iter().rev() {
            if let Some(subject) = subject(id) {
                *signs.votes.entry(subject).or_default() += wishes[id];
            }
            let own = if signs.of_nodes[id] == Sign::Either {
                wishes[id].signum()
            } else {
                vote(signs.of_nodes[id])
            };
            for (position, &operand) in tree.values(id).iter().enumerate() {
                match demand(shader, id, position) {
                    Demand::Any => {}
                    Demand::Own => wishes[operand] += own,
                    Demand::Fixed(sign) => wishes[operand] += vote(sign),
                    Demand::Like(parameter) => {
                        *signs.votes.entry(Subject::Node(parameter)).or_default() +=
                            vote(signs.of_nodes[operand])
                    }
                }
            }
        }
        for &id in order.iter().filter(|&&id| !tree.is_constant(id)) {
            signs.of_nodes[id] = match (subject(id), signs.natural(shader, id, wishes[id].signum()))
            {
                (Some(subject), _) => signs.of(subject),
                (None, Sign::Either) => elected(wishes[id]),
                (None, sign) => sign,
            };
        }
        signs
    }

    pub(super) fn of(&self, subject: Subject) -> Sign {
        elected(self.votes.get(&subject).copied().unwrap_or(0))
    }

    /// The sign that an operation must be done in, or that most of its operands have.
    fn natural(&self, shader: &Shader, id: Id, wish: i32) -> Sign {
        let (tree, operands) = (&shader.tree, shader.tree.values(id));
        match tree[id].op {
            Op::Read(global) | Op::Place(global) => shader.global(global).sign,
            Op::Counter { .. } | Op::Literal(_) => Sign::Signed,
            Op::Remainder => Sign::Unsigned,
            Op::ShiftRight(sign) | Op::Quotient(sign) | Op::Convert(sign) => sign,
            Op::Function(function) if function.gives() != Sign::Either => function.gives(),
            Op::Function(_)
                if operands.first().is_some_and(|&it| matches!(tree[it].op, Op::Place(_))) =>
            {
                self.of_nodes[operands[0]]
            }
            _ => {
                let own = operands.iter().enumerate().filter(|&(at, &it)| {
                    tree[it].ty.kind.is_integer() && demand(shader, id, at) == Demand::Own
                });
                let signs = own.map(|(_, &it)| vote(self.of_nodes[it]));
                let (sum, known) =
                    signs.fold((0, 0), |(sum, known), it| (sum + it, known + it.abs()));
                if known == 0 { Sign::Either } else { elected(4 * sum + 2 * wish + 1) }
            }
        }
    }
}
