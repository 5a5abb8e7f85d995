//! Writes expressions.

use super::Printer;
use super::signs::{Demand, Subject, demand};
use super::spelling::{as_divisor, number, type_name};
use crate::tree::{Function, Id, Kind, Op, Relation, Sign, Ty};

/// How tightly an expression binds.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Level {
    Any,
    Or,
    And,
    Bits,
    Comparison,
    Sum,
    Product,
    Unary,
    Postfix,
}

/// Where an expression is written.
#[derive(Clone, Copy)]
pub(super) struct Site {
    pub(super) level: Level,
    /// The sign that an integer must have.
    pub(super) sign: Sign,
    /// Whether a scalar will do for a vector of it.
    pub(super) takes_scalar: bool,
}

impl Site {
    pub(super) const ANY: Self = Self::signed(Sign::Either);

    pub(super) const fn signed(sign: Sign) -> Self {
        Self { level: Level::Any, sign, takes_scalar: false }
    }

    pub(super) const fn at(self, level: Level) -> Self {
        Self { level, ..self }
    }
}

const RELATIONS: [[&str; 2]; 6] = [
    [" < ", "lessThan"],
    [" <= ", "lessThanEqual"],
    [" == ", "equal"],
    [" != ", "notEqual"],
    [" >= ", "greaterThanEqual"],
    [" > ", "greaterThan"],
];

impl Printer<'_> {
    pub(super) fn push(&mut self, text: &str) {
        self.text.push_str(text);
    }

    fn enclosed(&mut self, is_enclosed: bool, write: impl FnOnce(&mut Self)) {
        self.text.extend(is_enclosed.then_some('('));
        write(self);
        self.text.extend(is_enclosed.then_some(')'));
    }

    /// The operand, if the node has this operation and is written out.
    fn open(&self, id: Id, op: Op) -> Option<Id> {
        self.tree.inside(id, op).filter(|_| !self.is_named(id))
    }

    /// Whether it is a vector of one scalar.
    fn is_broad(&self, id: Id) -> bool {
        match self.tree[id].op {
            Op::Negate | Op::Reciprocal => self.is_broad(self.tree.operands(id)[0]),
            op => op == Op::Splat,
        }
    }

    pub(super) fn site_of(&self, id: Id, position: usize) -> Site {
        Site::signed(match demand(self.shader, id, position) {
            Demand::Any => Sign::Either,
            Demand::Own => self.sign(id),
            Demand::Fixed(sign) => sign,
            Demand::Like(parameter) => self.signs.of(Subject::Node(parameter)),
        })
    }

    /// The sign that a node is computed in.
    pub(super) fn sign(&self, id: Id) -> Sign {
        match self.signs.of_nodes[id] {
            Sign::Either => Sign::Signed,
            sign => sign,
        }
    }

    /// Writes a node's name if it has one, and otherwise the node, with a cast if need be.
    pub(super) fn value(&mut self, id: Id, site: Site) {
        let (node, own) = (self.tree[id], self.sign(id));
        let is_named = self.is_named(id);
        let is_flexible = !is_named
            && matches!(
                node.op,
                Op::Constant(_)
                    | Op::Splat
                    | Op::Construct
                    | Op::Negate
                    | Op::Bitcast
                    | Op::Convert(Sign::Either)
            );
        let sign = if site.sign == Sign::Either { own } else { site.sign };
        let needs_cast = node.ty.kind.is_integer() && sign != own && !is_flexible;
        if needs_cast {
            type_name(&mut self.text, node.ty, sign);
        }
        let site = if needs_cast { Site::signed(own) } else { Site { sign, ..site } };
        self.enclosed(
            needs_cast,
            |it| if is_named { it.name(id) } else { it.expression(id, site) },
        );
    }

    fn call(
        &mut self,
        id: Id,
        order: impl Iterator<Item = usize>,
        scalars: std::ops::Range<usize>,
    ) {
        let operands = self.tree.values(id);
        let takes_scalars = operands[scalars.clone()].iter().all(|&it| self.is_broad(it));
        self.push("(");
        for (written, position) in order.enumerate() {
            self.push(if written > 0 { ", " } else { "" });
            let takes_scalar = takes_scalars && scalars.contains(&position);
            self.value(operands[position], Site { takes_scalar, ..self.site_of(id, position) });
        }
        self.push(")");
    }

    fn arguments(&mut self, id: Id) {
        self.call(id, 0..self.tree.values(id).len(), 0..0);
    }

    /// Whether scalars will do among the operands, since one of them is a real vector.
    fn takes_scalars(&self, operands: &[Id]) -> bool {
        !operands.iter().all(|&it| self.is_broad(it))
    }

    fn binary(&mut self, id: Id, site: Site, level: Level, operator: &str, levels: [Level; 2]) {
        let operands = self.tree.values(id);
        let is_shift = matches!(self.tree[id].op, Op::ShiftLeft | Op::ShiftRight(_));
        self.enclosed(site.level > level, |it| {
            for position in 0..2 {
                let takes_scalar = it.takes_scalars(operands) && (position == 1 || !is_shift);
                // A chain of one operator needs no brackets.
                let is_chain = position == 0
                    && it.tree[operands[0]].op == it.tree[id].op
                    && level <= Level::Bits
                    && !is_shift;
                let level = if is_chain { level } else { levels[position] };
                it.push(if position == 1 { operator } else { "" });
                it.value(
                    operands[position],
                    Site { level, takes_scalar, ..it.site_of(id, position) },
                );
            }
        });
    }

    /// Writes a node itself, whether it has a name or not.
    pub(super) fn expression(&mut self, id: Id, site: Site) {
        let (tree, ty) = (self.tree, self.tree[id].ty);
        let operands = tree.values(id);
        let tight = [Level::Unary; 2];
        match tree[id].op {
            Op::Constant(bits) => {
                let is_signed = tree.is_negative(id) || bits >> 63 == 1 || bits == 1 << 31;
                self.enclosed(is_signed && site.level > Level::Unary, |it| {
                    number(&mut it.text, ty.kind, bits, site.sign)
                });
            }
            Op::Literal(values) => {
                let values: Vec<_> = values[..ty.width()].iter().map(i8::to_string).collect();
                if ty.lanes > 1 {
                    type_name(&mut self.text, ty, Sign::Signed);
                }
                self.enclosed(ty.lanes > 1, |it| it.push(&values.join(", ")));
            }
            Op::Variable(_) | Op::Parameter(..) | Op::Counter { .. } | Op::Series => self.name(id),
            Op::Epoch(_) | Op::Row(_) => {
                unreachable!("an epoch is no value, and rows have become members")
            }
            Op::Read(global) | Op::Place(global) => {
                self.used_globals[global.0 as usize] = true;
                let global = self.shader.global(global);
                self.push(&global.name);
                for (position, &index) in operands.iter().enumerate() {
                    self.index(index);
                    global
                        .field
                        .filter(|_| position == 0)
                        .into_iter()
                        .for_each(|field| self.text.extend([".", field]));
                }
            }
            Op::Element => {
                self.value(operands[0], self.site_of(id, 0).at(Level::Postfix));
                self.index(operands[1]);
            }
            Op::Swizzle(order) => {
                let letters = if self.is_color(operands[0]) { b"rgba" } else { b"xyzw" };
                self.value(operands[0], self.site_of(id, 0).at(Level::Postfix));
                self.push(".");
                self.text.extend(
                    order[..ty.width()].iter().map(|&it| char::from(letters[usize::from(it)])),
                );
            }
            Op::Splat if site.takes_scalar => self.value(operands[0], site),
            Op::Construct | Op::Splat | Op::Matrix => {
                type_name(&mut self.text, ty, site.sign);
                self.push("(");
                for (position, &part) in operands.iter().enumerate() {
                    self.push(if position > 0 { ", " } else { "" });
                    // A constructor converts its parts itself.
                    self.value(
                        part,
                        if tree.is_constant(part) { Site::signed(site.sign) } else { Site::ANY },
                    );
                }
                self.push(")");
            }
            Op::Add => self.enclosed(site.level > Level::Sum, |it| {
                it.terms(id, operands, it.takes_scalars(operands))
            }),
            Op::Mul => self.enclosed(site.level > Level::Product, |it| {
                it.factors(id, operands, it.takes_scalars(operands))
            }),
            Op::Reciprocal => self.enclosed(site.level > Level::Product, |it| {
                it.factors(id, &[id], site.takes_scalar)
            }),
            Op::Negate => {
                let is_product = tree[operands[0]].op == Op::Mul
                    && !self.is_named(operands[0])
                    && site.level <= Level::Product;
                self.enclosed(site.level > Level::Unary, |it| {
                    it.push("-");
                    it.value(
                        operands[0],
                        site.at(if is_product { Level::Product } else { Level::Postfix }),
                    );
                });
            }
            Op::BitNot => self.enclosed(site.level > Level::Unary, |it| {
                it.push("~");
                it.value(operands[0], it.site_of(id, 0).at(Level::Postfix));
            }),
            Op::Not if ty.lanes > 1 => {
                self.push("not");
                self.arguments(id);
            }
            Op::Not => self.negation(operands[0], site),
            Op::Transform => self.binary(id, site, Level::Product, " * ", tight),
            Op::Quotient(_) => {
                self.binary(id, site, Level::Product, " / ", [Level::Product, Level::Unary])
            }
            Op::Remainder => {
                self.binary(id, site, Level::Product, " % ", [Level::Product, Level::Unary])
            }
            Op::ShiftLeft => self.binary(id, site, Level::Bits, " << ", tight),
            Op::ShiftRight(_) => self.binary(id, site, Level::Bits, " >> ", tight),
            Op::BitAnd => self.binary(id, site, Level::Bits, " & ", tight),
            Op::BitOr => self.binary(id, site, Level::Bits, " | ", tight),
            Op::BitXor => self.binary(id, site, Level::Bits, " ^ ", tight),
            Op::And => self.binary(id, site, Level::And, " && ", [Level::And; 2]),
            Op::Or => self.binary(id, site, Level::Or, " || ", [Level::Bits; 2]),
            Op::Compare(relation, _) => self.comparison(id, relation, site),
            Op::Select if tree[operands[0]].ty.lanes > 1 => {
                self.push("mix");
                self.call(id, (0..3).rev(), 0..0);
            }
            Op::Select => self.enclosed(site.level > Level::Any, |it| {
                for (position, separator) in ["", " ? ", " : "].into_iter().enumerate() {
                    it.push(separator);
                    it.value(
                        operands[position],
                        it.site_of(id, position).at([Level::Or, Level::Or, Level::Any][position]),
                    );
                }
            }),
            Op::Convert(_) => {
                type_name(&mut self.text, ty, site.sign);
                self.arguments(id);
            }
            Op::Bitcast => {
                let is_unsigned = Sign::Unsigned
                    == if ty.kind == Kind::Float { self.sign(operands[0]) } else { site.sign };
                let names =
                    [["floatBitsToInt", "floatBitsToUint"], ["intBitsToFloat", "uintBitsToFloat"]];
                self.push(names[usize::from(ty.kind == Kind::Float)][usize::from(is_unsigned)]);
                self.arguments(id);
            }
            Op::Function(Function::ArrayLength) => {
                self.expression(operands[0], Site::ANY);
                self.push(".length()");
            }
            Op::Function(function) => {
                if !self.used_functions.contains(&function) {
                    self.used_functions.push(function);
                }
                self.push(function.name());
                self.call(id, 0..operands.len(), function.scalar_operands());
            }
            Op::Call(routine) => {
                self.push(&self.shader.routines[routine as usize].name);
                self.arguments(id);
            }
        }
        self.has_longs |= ty.kind == Kind::Long;
    }

    fn index(&mut self, index: Id) {
        self.push("[");
        self.value(index, Site::ANY);
        self.push("]");
    }

    fn is_color(&self, vector: Id) -> bool {
        let first = self.tree.operands(vector).first().map(|&it| self.tree[it].ty.kind);
        let is_texel = first == Some(Kind::Opaque) && self.tree[vector].ty.lanes == 4;
        is_texel
            || self.shader.stage == heaviside::Stage::Fragment
                && self.shader.global_of(vector).is_some_and(|it| it.is_output)
    }

    fn comparison(&mut self, id: Id, relation: Relation, site: Site) {
        let [operator, function] = RELATIONS[relation as usize];
        if self.tree[id].ty.lanes > 1 {
            self.push(function);
            return self.arguments(id);
        }
        self.binary(id, site, Level::Comparison, operator, [Level::Sum; 2]);
    }

    /// Writes the opposite of a condition.
    pub(super) fn negation(&mut self, id: Id, site: Site) {
        match self.tree[id].op {
            _ if let Some(inner) = self.open(id, Op::Not) => self.value(inner, site),
            Op::Compare(relation, _)
                if !self.is_named(id)
                    && (self.tree[self.tree.operands(id)[0]].ty.kind.is_integer()
                        || matches!(relation, Relation::Equal | Relation::NotEqual)) =>
            {
                self.comparison(id, relation.opposite(), site);
            }
            _ => {
                self.push("!");
                self.value(id, Site::ANY.at(Level::Postfix));
            }
        }
    }

    /// Whether a term is subtracted.
    pub(super) fn is_subtracted(&self, term: Id) -> bool {
        self.tree[term].op == Op::Negate || self.tree.is_negative(term)
    }

    /// Writes a term without its sign.
    pub(super) fn magnitude(&mut self, term: Id, site: Site) {
        let (tree, ty) = (self.tree, self.tree[term].ty);
        if !tree.is_negative(term) {
            return self.value(tree.signed(term).1, site);
        }
        let bits = tree
            .as_float(term)
            .map_or_else(|| tree.as_int(term).unwrap_or(0).unsigned_abs(), |it| it.abs().to_bits());
        let is_vector = ty.lanes > 1 && !site.takes_scalar;
        if is_vector {
            type_name(&mut self.text, ty, site.sign);
        }
        self.enclosed(is_vector, |it| number(&mut it.text, ty.kind, bits.into(), site.sign));
    }

    /// Writes some terms of a sum.
    pub(super) fn terms(&mut self, sum: Id, terms: &[Id], takes_scalar: bool) {
        let site = Site { level: Level::Product, sign: self.sign(sum), takes_scalar };
        // Addition commutes, so the second term may lead where that saves a sign.
        let swaps =
            terms.len() > 1 && self.is_subtracted(terms[0]) && !self.is_subtracted(terms[1]);
        for at in 0..terms.len() {
            let term = terms[if swaps && at < 2 { 1 - at } else { at }];
            self.push(
                [["", "-"], [" + ", " - "]][usize::from(at > 0)]
                    [usize::from(self.is_subtracted(term))],
            );
            let leads_with_sign = at == 0
                && self.is_subtracted(term)
                && self.tree[self.tree.signed(term).1].op != Op::Mul;
            self.magnitude(term, if leads_with_sign { site.at(Level::Postfix) } else { site });
        }
    }

    /// Writes some factors of a product, with those that divide last.
    pub(super) fn factors(&mut self, product: Id, factors: &[Id], takes_scalar: bool) {
        let (tree, ty) = (self.tree, self.tree[product].ty);
        let site = Site { level: Level::Unary, sign: self.sign(product), takes_scalar };
        let constant_divisor =
            |it: Id| tree.as_float(it).filter(|_| takes_scalar).and_then(as_divisor);
        let divides = |it: Id| tree[it].op == Op::Reciprocal || constant_divisor(it).is_some();
        let mut is_first = true;
        for &factor in factors.iter().filter(|&&it| !divides(it)) {
            self.push(if is_first { "" } else { " * " });
            let is_chain = is_first && tree[factor].op == Op::Mul;
            self.value(factor, if is_chain { site.at(Level::Product) } else { site });
            is_first = false;
        }
        self.push(if !is_first {
            ""
        } else if ty.with_lanes(1) == Ty::FLOAT {
            "1.0"
        } else {
            "1.0lf"
        });
        for &factor in factors.iter().filter(|&&it| divides(it)) {
            self.push(" / ");
            match constant_divisor(factor) {
                Some(divisor) => {
                    number(&mut self.text, Kind::Float, divisor.to_bits().into(), Sign::Either)
                }
                None => self.value(tree.operands(factor)[0], site),
            }
        }
    }
}
