//! Makes nodes in their simplest form. No rule here changes a number.

use smallvec::{SmallVec, smallvec};

use super::{Function, Id, Ids, Kind, Op, Relation, Sign, Tree, Ty};

/// An integer that is `base * stride + offset`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Affine {
    pub(crate) base: Option<Id>,
    pub(crate) stride: i32,
    pub(crate) offset: i32,
}

/// Components, each as a node and a lane of it.
type Components = SmallVec<[(Id, u8); 4]>;

/// Constants.
impl Tree {
    pub(crate) fn constant(&mut self, kind: Kind, bits: u64) -> Id {
        self.intern(Op::Constant(bits), Ty::new(kind, 1), &[])
    }

    pub(crate) fn int(&mut self, value: i32) -> Id {
        self.constant(Kind::Int, value.cast_unsigned().into())
    }

    pub(crate) fn float(&mut self, value: f32) -> Id {
        self.constant(Kind::Float, value.to_bits().into())
    }

    /// A small whole number in any kind.
    pub(crate) fn number(&mut self, kind: Kind, value: i32) -> Id {
        match kind {
            Kind::Float => self.float(value as f32),
            Kind::Double => self.constant(kind, f64::from(value).to_bits()),
            Kind::Long => self.constant(kind, i64::from(value).cast_unsigned()),
            _ => self.constant(kind, value.cast_unsigned().into()),
        }
    }

    #[inline(always)]
    pub(crate) fn bits(&self, id: Id) -> Option<u64> {
        if let Op::Constant(bits) = self[id].op { Some(bits) } else { None }
    }

    /// The value of an integer constant, or of a vector of one.
    #[inline(always)]
    pub(crate) fn as_int(&self, id: Id) -> Option<i32> {
        self.bits(self.unsplat(id)).filter(|_| self[id].ty.kind == Kind::Int).map(|it| it as i32)
    }

    /// The value of a float constant, or of a vector of one.
    #[inline(always)]
    pub(crate) fn as_float(&self, id: Id) -> Option<f32> {
        let bits = self.bits(self.unsplat(id)).filter(|_| self[id].ty.kind == Kind::Float)?;
        Some(f32::from_bits(bits as u32))
    }

    /// Whether it is this whole number, in every component.
    pub(crate) fn is_number(&self, id: Id, value: i32) -> bool {
        self.bits(self.unsplat(id)).is_some()
            && (self.as_int(id) == Some(value) || self.as_float(id) == Some(value as f32))
    }

    /// Whether it is a scalar or a vector of constants.
    pub(crate) fn is_constant(&self, id: Id) -> bool {
        match self[id].op {
            Op::Construct | Op::Splat => {
                self.operands(id).iter().all(|&it| self.bits(it).is_some())
            }
            op => matches!(op, Op::Constant(_)),
        }
    }

    /// Whether it is a constant that reads best with a minus sign.
    pub(crate) fn is_negative(&self, id: Id) -> bool {
        self.as_float(id).is_some_and(|it| it < 0.0)
            || self.as_int(id).is_some_and(|it| (-0x10000..0).contains(&it))
    }
}

/// Vectors.
impl Tree {
    /// The scalar of a splat, or else the node.
    #[inline(always)]
    pub(crate) fn unsplat(&self, id: Id) -> Id {
        self.inside(id, Op::Splat).unwrap_or(id)
    }

    pub(crate) fn splat(&mut self, scalar: Id, lanes: usize) -> Id {
        let (op, ty) = (self[scalar].op, self[scalar].ty.with_lanes(lanes));
        match op {
            _ if lanes == 1 => scalar,
            Op::Negate | Op::Reciprocal => {
                let inner = self.splat(self.operands(scalar)[0], lanes);
                self.intern(op, ty, &[inner])
            }
            _ => self.intern(Op::Splat, ty, &[scalar]),
        }
    }

    fn components(&self, id: Id) -> Components {
        let lanes = self[id].ty.width();
        let own = |part: Id| {
            let (source, order) = match self[part].op {
                Op::Swizzle(order) => (self.operands(part)[0], order),
                _ => (part, [0, 1, 2, 3]),
            };
            order.into_iter().take(self[part].ty.width()).map(move |lane| (source, lane))
        };
        match self[id].op {
            Op::Splat => own(self.operands(id)[0]).cycle().take(lanes).collect(),
            Op::Construct => self.operands(id).iter().flat_map(|&part| own(part)).collect(),
            _ => own(id).collect(),
        }
    }

    fn assemble(&mut self, components: &[(Id, u8)]) -> Id {
        if components.len() > 1 && components.iter().all(|&it| it == components[0]) {
            let scalar = self.assemble(&components[..1]);
            return self.splat(scalar, components.len());
        }
        let mut parts = Ids::new();
        for run in components.chunk_by(|a, b| a.0 == b.0) {
            let (source, ty) = (run[0].0, self[run[0].0].ty);
            if ty.lanes == 1 {
                parts.extend(run.iter().map(|_| source));
            } else if run.iter().map(|it| it.1).eq(0..ty.lanes) {
                parts.push(source);
            } else {
                let order = std::array::from_fn(|at| run.get(at).map_or(0, |it| it.1));
                parts.push(self.intern(Op::Swizzle(order), ty.with_lanes(run.len()), &[source]));
            }
        }
        match parts[..] {
            [whole] => whole,
            _ => self.intern(Op::Construct, self[parts[0]].ty.with_lanes(components.len()), &parts),
        }
    }

    pub(crate) fn construct(&mut self, parts: &[Id]) -> Id {
        let components: Components = parts.iter().flat_map(|&it| self.components(it)).collect();
        self.assemble(&components)
    }

    pub(crate) fn swizzle(&mut self, vector: Id, order: &[u8]) -> Id {
        let op = self[vector].op;
        if matches!(op, Op::Negate | Op::Reciprocal) && self[vector].ty.lanes > 1 {
            let inner = self.swizzle(self.operands(vector)[0], order);
            return self.apply(op, &[inner]);
        }
        let all = self.components(vector);
        self.assemble(&order.iter().map(|&lane| all[usize::from(lane)]).collect::<Components>())
    }

    pub(crate) fn lane(&mut self, vector: Id, lane: usize) -> Id {
        match self[vector].op {
            Op::Read(_) | Op::Row(_) | Op::Function(_) | Op::Add | Op::Mul
                if self[vector].ty.lanes > 1 =>
            {
                self.intern(
                    Op::Swizzle([lane as u8, 0, 0, 0]),
                    self[vector].ty.with_lanes(1),
                    &[vector],
                )
            }
            _ => self.swizzle(vector, &[lane as u8]),
        }
    }

    /// The first components.
    pub(crate) fn prefix(&mut self, vector: Id, lanes: usize) -> Id {
        self.swizzle(vector, &[0, 1, 2, 3][..lanes])
    }

    pub(crate) fn lanes(&mut self, vector: Id) -> Ids {
        (0..self[vector].ty.width()).map(|lane| self.lane(vector, lane)).collect()
    }

    /// The vector and the lane, if the node is one component of another.
    pub(crate) fn as_lane(&self, id: Id) -> Option<(Id, u8)> {
        match self[id].op {
            Op::Swizzle([lane, ..]) if self[id].ty.lanes == 1 => Some((self.operands(id)[0], lane)),
            _ => None,
        }
    }

    /// The vector of which the node is the first components, which may be the node itself.
    pub(crate) fn widened(&self, id: Id) -> Id {
        match self[id].op {
            Op::Swizzle(order) if [0, 1, 2, 3].starts_with(&order[..self[id].ty.width()]) => {
                self.operands(id)[0]
            }
            _ => id,
        }
    }

    /// The constant buffer and the index, if the node is a row of one.
    pub(crate) fn as_row(&self, id: Id) -> Option<(u8, Affine)> {
        let Op::Row(bank) = self[id].op else { return None };
        Some((bank, self.affine(self.operands(id)[0])))
    }

    /// The row that lies some rows after another.
    pub(crate) fn row_after(&mut self, row: Id, rows: i32) -> Option<Id> {
        let (bank, index) = self.as_row(row)?;
        let index = self.of_affine(Affine { offset: index.offset.wrapping_add(rows), ..index });
        Some(self.intern(Op::Row(bank), self[row].ty, &[index]))
    }
}

/// Arithmetic.
impl Tree {
    pub(crate) fn make(&mut self, op: Op, ty: Ty, operands: &[Id]) -> Id {
        match (op, operands) {
            (Op::Construct, _) => self.construct(operands),
            (Op::Splat, &[scalar]) => self.splat(scalar, ty.width()),
            (Op::Swizzle(order), &[vector]) => self.swizzle(vector, &order[..ty.width()]),
            (Op::Negate, &[value]) => self.negate(value),
            (Op::Reciprocal, &[value]) => self.reciprocal(value),
            (Op::Not, &[value]) => self.not(value),
            (Op::Bitcast, &[value]) => self.bitcast(value, ty.kind),
            _ if ty.lanes > 1
                && op.is_lanewise()
                && operands.iter().all(|&it| self[it].op == Op::Splat) =>
            {
                let scalars: Ids = operands.iter().map(|&it| self.unsplat(it)).collect();
                let scalar = self.make(op, ty.with_lanes(1), &scalars);
                self.splat(scalar, ty.width())
            }
            (Op::Select, &[condition, then, otherwise]) => self.select(condition, then, otherwise),
            _ => self.intern(op, ty, operands),
        }
    }

    /// An operation whose result has the type of its first operand.
    pub(crate) fn apply(&mut self, op: impl Into<Op>, operands: &[Id]) -> Id {
        self.make(op.into(), self[operands[0]].ty, operands)
    }

    pub(crate) fn dot(&mut self, a: Id, b: Id) -> Id {
        let ([(a_negated, a), (b_negated, b)], ty) = ([a, b].map(|it| self.signed(it)), self[a].ty);
        let dot = self.intern(Function::Dot.into(), ty.with_lanes(1), &[a, b]);
        self.negate_if(dot, a_negated != b_negated)
    }

    /// Whether the node is a negation, and what is left without it.
    #[inline(always)]
    pub(crate) fn signed(&self, id: Id) -> (bool, Id) {
        self.inside(id, Op::Negate).map_or((false, id), |inner| (true, inner))
    }

    pub(crate) fn negate_if(&mut self, value: Id, negates: bool) -> Id {
        if negates { self.negate(value) } else { value }
    }

    pub(crate) fn negate(&mut self, value: Id) -> Id {
        let ty = self[value].ty;
        match (self[value].op, ty.kind) {
            (Op::Negate, _) => self.operands(value)[0],
            (Op::Constant(bits), Kind::Float) => self.constant(ty.kind, bits ^ 1 << 31),
            (Op::Constant(bits), Kind::Double) => self.constant(ty.kind, bits ^ 1 << 63),
            (Op::Constant(bits), Kind::Int) => self.int((bits as i32).wrapping_neg()),
            (Op::Constant(bits), _) => self.constant(ty.kind, bits.wrapping_neg()),
            _ if self.is_constant(value) => {
                let lanes: Ids = self.lanes(value).into_iter().map(|it| self.negate(it)).collect();
                self.construct(&lanes)
            }
            _ => self.intern(Op::Negate, ty, &[value]),
        }
    }

    pub(crate) fn reciprocal(&mut self, value: Id) -> Id {
        let (is_negated, value) = self.signed(value);
        let reciprocal = self.inside(value, Op::Reciprocal);
        let reciprocal =
            reciprocal.unwrap_or_else(|| self.intern(Op::Reciprocal, self[value].ty, &[value]));
        self.negate_if(reciprocal, is_negated)
    }

    /// The sum of one term or more.
    pub(crate) fn sum(&mut self, terms: &[Id]) -> Id {
        let kept: Ids = terms.iter().copied().filter(|&it| !self.is_number(it, 0)).collect();
        match kept[..] {
            [] => terms[0],
            [only] => only,
            _ => self.apply(Op::Add, &kept),
        }
    }

    pub(crate) fn subtract(&mut self, a: Id, b: Id) -> Id {
        let negated = self.negate(b);
        self.sum(&[a, negated])
    }

    /// The product of one factor or more, with any sign outside it and constants last.
    pub(crate) fn product(&mut self, factors: &[Id]) -> Id {
        let (mut kept, mut is_negated) = (Ids::new(), false);
        for &factor in factors {
            let flips = self[factor].op == Op::Negate || self.is_negative(factor);
            let factor = self.negate_if(factor, flips);
            is_negated ^= flips;
            if !self.is_number(factor, 1) || factors.len() == 1 {
                kept.push(factor);
            }
        }
        kept.sort_by_key(|&it| self.is_constant(it));
        let product = match kept[..] {
            [] => self.negate_if(factors[0], self.is_negative(factors[0])),
            [only] => only,
            _ => self.apply(Op::Mul, &kept),
        };
        self.negate_if(product, is_negated)
    }

    /// The operands of a sum or a product, or else the node itself.
    pub(crate) fn parts(&self, id: Id, op: Op) -> Ids {
        if self[id].op == op { self.copy_operands(id) } else { smallvec![id] }
    }

    pub(crate) fn affine(&self, id: Id) -> Affine {
        let (mut index, mut base) = (Affine { base: None, stride: 1, offset: 0 }, id);
        // An index is seldom deeper, and the bound keeps a long chain from being walked often.
        for _ in 0..6 {
            let constant = self.operands(base).get(1).and_then(|&it| self.as_int(it));
            match (self[base].op, self.operands(base), constant) {
                (Op::Constant(bits), ..) => {
                    let offset = index.offset.wrapping_add(index.stride.wrapping_mul(bits as i32));
                    return Affine { base: None, stride: 0, offset };
                }
                (Op::Add, [_, _], Some(term)) => {
                    index.offset = index.offset.wrapping_add(index.stride.wrapping_mul(term));
                }
                (Op::Mul, [_, _], Some(factor)) => index.stride = index.stride.wrapping_mul(factor),
                (Op::ShiftLeft, _, Some(bits @ 0..31)) => index.stride <<= bits,
                (Op::Negate, ..) => index.stride = index.stride.wrapping_neg(),
                _ => break,
            }
            base = self.operands(base)[0];
        }
        Affine { base: Some(base), ..index }
    }

    pub(crate) fn of_affine(&mut self, Affine { base, stride, offset }: Affine) -> Id {
        let offset = self.int(offset);
        let Some(base) = base.filter(|_| stride != 0) else { return offset };
        let stride = self.int(stride);
        let scaled = self.product(&[base, stride]);
        self.sum(&[scaled, offset])
    }

    /// The same words as integers or as floats. Any other value stays as it is.
    pub(crate) fn bitcast(&mut self, value: Id, kind: Kind) -> Id {
        if !matches!(
            (self[value].ty.kind, kind),
            (Kind::Int, Kind::Float) | (Kind::Float, Kind::Int)
        ) {
            return value;
        }
        let (ty, operands) = (self[value].ty.with_kind(kind), self.copy_operands(value));
        match self[value].op {
            Op::Bitcast => operands[0],
            op @ (Op::Constant(_) | Op::Row(_)) => self.intern(op, ty, &operands),
            op @ (Op::Construct | Op::Splat) => {
                let parts: Ids = operands.iter().map(|&it| self.bitcast(it, kind)).collect();
                self.make(op, ty, &parts)
            }
            op @ (Op::Swizzle(_) | Op::Element)
                if matches!(self[operands[0]].op, Op::Row(_) | Op::Bitcast) =>
            {
                let mut operands = operands;
                operands[0] = self.bitcast(operands[0], kind);
                self.make(op, ty, &operands)
            }
            Op::Select if operands[1..].iter().all(|&it| self.is_constant(it)) => {
                let [then, otherwise] = [1, 2].map(|arm| self.bitcast(operands[arm], kind));
                self.select(operands[0], then, otherwise)
            }
            _ => self.intern(Op::Bitcast, ty, &[value]),
        }
    }
}

/// Conditions.
impl Tree {
    pub(crate) fn compare(&mut self, relation: Relation, sign: Sign, a: Id, b: Id) -> Id {
        let (relation, a, b) =
            if self.is_constant(a) { (relation.mirrored(), b, a) } else { (relation, a, b) };
        self.make(Op::Compare(relation, sign), self[a].ty.with_kind(Kind::Bool), &[a, b])
    }

    pub(crate) fn not(&mut self, value: Id) -> Id {
        let operands = self.copy_operands(value);
        match self[value].op {
            Op::Constant(bits) => self.constant(Kind::Bool, bits ^ 1),
            Op::Not => operands[0],
            Op::Compare(relation, sign)
                if matches!(relation, Relation::Equal | Relation::NotEqual)
                    || self[operands[0]].ty.kind.is_integer() =>
            {
                self.compare(relation.opposite(), sign, operands[0], operands[1])
            }
            _ => self.intern(Op::Not, self[value].ty, &[value]),
        }
    }

    /// [`Op::And`] or [`Op::Or`].
    pub(crate) fn logic(&mut self, op: Op, a: Id, b: Id) -> Id {
        let deciding = u64::from(op == Op::Or);
        match [a, b].map(|it| self.bits(it)) {
            [Some(bits), _] if bits != deciding => b,
            [_, Some(bits)] if bits == deciding => b,
            [Some(_), _] | [_, Some(_)] => a,
            _ => self.intern(op, Ty::BOOL, &[a, b]),
        }
    }

    pub(crate) fn select(&mut self, condition: Id, then: Id, otherwise: Id) -> Id {
        let (is_inverted, condition) = match self.inside(condition, Op::Not) {
            Some(inner) => (true, self.unsplat(inner)),
            None => (false, self.unsplat(condition)),
        };
        let (then, otherwise) = if is_inverted { (otherwise, then) } else { (then, otherwise) };
        let taken = |arm: Id, position: usize| match self.matches::<3>(arm, Op::Select) {
            Some(inner) if inner[0] == condition => inner[position],
            _ => arm,
        };
        let (then, otherwise) = (taken(then, 1), taken(otherwise, 2));
        let is_boolean = self[then].ty == Ty::BOOL;
        match (self.bits(condition), self.bits(then), self.bits(otherwise)) {
            (Some(0), ..) => otherwise,
            (Some(_), ..) => then,
            _ if then == otherwise => then,
            (_, Some(1), _) if is_boolean => self.logic(Op::Or, condition, otherwise),
            (_, _, Some(0)) if is_boolean => self.logic(Op::And, condition, then),
            (_, Some(_), _) | (_, _, Some(_)) if is_boolean => {
                let opposite = self.not(condition);
                match self.bits(then) {
                    Some(_) => self.logic(Op::And, opposite, otherwise),
                    None => self.logic(Op::Or, opposite, then),
                }
            }
            _ => self.intern(Op::Select, self[then].ty, &[condition, then, otherwise]),
        }
    }
}
