//! Checks nesting, scopes and edges.

use hashbrown::HashSet;

use super::types::Checker;
use super::{Problem, ensure};
use crate::{Behaviour, Function, Inst, Op, Value};

/// The phis of a marker, and the edges that have reached it so far.
#[derive(Default)]
struct Join {
    phis: Vec<Value>,
    edges: usize,
}

/// An open construct.
struct Construct {
    marker: Value,
    outer_scope: usize,
    /// A loop's header.
    header: Join,
    end: Join,
    /// Whether the `Else` or the default has been seen.
    in_last_arm: bool,
    cases: HashSet<u32>,
    /// The positions in the stack of the loops that a `Continue` and a `Break` here would belong to.
    continues: Option<usize>,
    breaks: Option<usize>,
}

struct Walk<'a> {
    function: &'a Function,
    /// The scope of each instruction so far.
    scopes: Vec<usize>,
    is_open: Vec<bool>,
    scope: usize,
    constructs: Vec<Construct>,
    reachable: bool,
    /// The construct whose phis may stand here.
    joined: Option<Value>,
    /// Where a problem is reported.
    blamed: Value,
}

pub(super) fn verify(checker: &Checker<'_>) -> Result<(), (Value, Problem)> {
    let mut walk = Walk {
        function: checker.function,
        scopes: Vec::with_capacity(checker.function.insts.len()),
        is_open: vec![true],
        scope: 0,
        constructs: Vec::new(),
        reachable: true,
        joined: None,
        blamed: Value::NONE,
    };
    walk.run(checker).map_err(|problem| (walk.blamed, problem))
}

impl Walk<'_> {
    fn run(&mut self, checker: &Checker<'_>) -> Result<(), Problem> {
        let function = self.function;
        ensure(function.insts.first() == Some(&Inst::NOP), "a function must start with a Nop")?;
        ensure(function.origins.is_sorted_by_key(|it| it.first), "the origins are out of order")?;
        for (value, inst) in function.iter() {
            if inst.op != Op::Nop {
                self.blamed = value;
                self.operands(inst)?;
                checker.check(inst)?;
                self.place(value, inst)?;
            }
            let is_constant = inst.op.behaviour() == Behaviour::Constant;
            self.scopes.push(if is_constant { 0 } else { self.scope });
        }
        self.blamed = self.constructs.last().map_or(Value::NONE, |open| open.marker);
        ensure(self.constructs.is_empty(), "a construct is never closed")?;
        ensure(!self.reachable, "a terminator must end the function")
    }

    fn list(&self, inst: &Inst) -> Result<&[Value], Problem> {
        self.function.lists.get(inst.list()).ok_or("the list lies outside the pool")
    }

    fn operands(&self, inst: &Inst) -> Result<(), Problem> {
        if inst.op.has_list() {
            self.list(inst)?;
        }
        for operand in self.function.operands(inst).filter_map(Value::present) {
            let definition = self.function.insts.get(operand.index());
            ensure(definition.is_some_and(Inst::has_result), "an operand names no result")?;
            ensure(inst.op == Op::Phi || self.is_visible(operand), "an operand is out of scope")?;
        }
        Ok(())
    }

    fn is_visible(&self, value: Value) -> bool {
        self.scopes.get(value.index()).is_some_and(|&scope| self.is_open[scope])
    }

    /// Checks that an instruction may stand here, and follows what it does to the nesting.
    fn place(&mut self, value: Value, inst: &Inst) -> Result<(), Problem> {
        if inst.op == Op::Phi {
            let construct = self.joined.ok_or("a phi must directly follow its marker")?;
            return ensure(inst.opening_marker() == construct, "a phi names another construct");
        }
        self.joined = None;
        match inst.op {
            Op::Else | Op::Case => return self.next_arm(value, inst),
            Op::EndIf | Op::EndSwitch | Op::EndLoop => return self.close(value, inst),
            op if op.behaviour() == Behaviour::Constant => return Ok(()),
            _ => ensure(self.reachable, "only a marker may follow a terminator or a Switch")?,
        }
        let innermost = self.constructs.last();
        match inst.op {
            Op::If | Op::Switch | Op::Loop => return self.open(value, inst),
            Op::Break => {
                let target = innermost.and_then(|construct| construct.breaks);
                let target = target.ok_or("a Break must be in a loop, with no switch between")?;
                self.add_edge(target, |construct| &mut construct.end)?;
            }
            Op::Continue => {
                let target = innermost.and_then(|construct| construct.continues);
                let target = target.ok_or("a Continue must be in a loop")?;
                self.add_edge(target, |construct| &mut construct.header)?;
            }
            _ => {}
        }
        self.reachable = inst.op.behaviour() != Behaviour::Terminator;
        Ok(())
    }

    fn join(&self, marker: Value) -> Join {
        Join { phis: self.function.phis(marker).map(|(phi, _)| phi).collect(), edges: 0 }
    }

    fn open(&mut self, marker: Value, inst: &Inst) -> Result<(), Problem> {
        let end = inst.end_marker();
        ensure(marker < end && end.index() < self.function.insts.len(), "a marker names no end")?;
        let position = self.constructs.len();
        let outer = self.constructs.last();
        let (continues, breaks) = outer.map_or((None, None), |it| (it.continues, it.breaks));
        let is_loop = inst.op == Op::Loop;
        self.constructs.push(Construct {
            marker,
            outer_scope: self.scope,
            header: if is_loop { self.join(marker) } else { Join::default() },
            end: self.join(end),
            in_last_arm: is_loop,
            cases: HashSet::new(),
            continues: if is_loop { Some(position) } else { continues },
            breaks: if is_loop { Some(position) } else { breaks.filter(|_| inst.op == Op::If) },
        });
        if is_loop {
            self.add_edge(position, |construct| &mut construct.header)?;
            self.joined = Some(marker);
        }
        self.open_scope();
        self.reachable = inst.op != Op::Switch;
        Ok(())
    }

    fn open_scope(&mut self) {
        self.scope = self.is_open.len();
        self.is_open.push(true);
    }

    fn add_edge(
        &mut self,
        at: usize,
        join: fn(&mut Construct) -> &mut Join,
    ) -> Result<(), Problem> {
        let mut taken = std::mem::take(join(&mut self.constructs[at]));
        let source = self.blamed;
        for &phi in &taken.phis {
            self.blamed = phi;
            let operand = self.list(&self.function[phi])?.get(taken.edges);
            let operand = *operand.ok_or("a phi has fewer operands than edges")?;
            let definition = self.function.insts.get(operand.index());
            let is_constant = definition.is_some_and(|it| it.op.behaviour() == Behaviour::Constant);
            ensure(
                is_constant || self.is_visible(operand),
                "an operand is out of scope on its edge",
            )?;
        }
        self.blamed = source;
        taken.edges += 1;
        *join(&mut self.constructs[at]) = taken;
        Ok(())
    }

    /// Leaves an arm of the innermost construct, which `opener` must have opened.
    fn end_arm(&mut self, opener: Op) -> Result<usize, Problem> {
        let innermost = self.constructs.last().map(|it| self.function[it.marker].op);
        ensure(innermost == Some(opener), "the marker does not belong to the innermost construct")?;
        let position = self.constructs.len() - 1;
        if self.reachable {
            ensure(opener != Op::Loop, "a terminator must end a loop's body")?;
            self.add_edge(position, |construct| &mut construct.end)?;
        }
        self.is_open[self.scope] = false;
        self.reachable = true;
        Ok(position)
    }

    fn next_arm(&mut self, marker: Value, inst: &Inst) -> Result<(), Problem> {
        let function = self.function;
        let position = self.end_arm(if inst.op == Op::Else { Op::If } else { Op::Switch })?;
        self.open_scope();
        let construct = &mut self.constructs[position];
        ensure(!construct.in_last_arm, "no arm may follow an Else or a default")?;
        construct.in_last_arm = inst.op == Op::Else || inst.list().is_empty();
        if inst.op == Op::Else {
            return ensure(
                function[construct.marker].else_marker() == marker,
                "the If names another Else",
            );
        }
        function.list(inst).iter().try_for_each(|&case| {
            let bits = function.constant(case).ok_or("a Case lists only constants")?;
            ensure(construct.cases.insert(bits), "a switch lists a constant twice")
        })
    }

    fn close(&mut self, marker: Value, inst: &Inst) -> Result<(), Problem> {
        let position = self.end_arm(match inst.op {
            Op::EndIf => Op::If,
            Op::EndSwitch => Op::Switch,
            _ => Op::Loop,
        })?;
        let construct = self.constructs.remove(position);
        ensure(construct.in_last_arm, "an If needs an Else, and a Switch a default")?;
        let is_linked = inst.opening_marker() == construct.marker
            && self.function[construct.marker].end_marker() == marker;
        ensure(is_linked, "the markers of a construct do not name each other")?;
        for join in [&construct.header, &construct.end] {
            for &phi in &join.phis {
                self.blamed = phi;
                let operands = self.function[phi].list().len();
                ensure(operands == join.edges, "a phi has more operands than edges")?;
            }
        }
        (self.scope, self.joined) = (construct.outer_scope, Some(construct.marker));
        Ok(())
    }
}
