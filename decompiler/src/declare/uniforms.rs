//! Gives each constant buffer its members, and turns the rows that the code reads into reads of those.
//!
//! Members that the source is known to have are used where they cover all that is read. Otherwise
//! they follow from the reads: a matrix where its columns are, an array where an index can reach,
//! and a vector or a scalar for each other row.

use std::collections::BTreeMap;
use std::ops::Range;

use heaviside::Source;
use heaviside_dumps::{Symbol, SymbolKind};

use super::Declarer;
use super::members::{ROW_BYTES, Shape};
use crate::tree::{
    Affine, Function, Global, GlobalId, Id, Ids, Kind, Op, Role, Shader, Sign, Tree, Ty,
};

const BANK_ROWS: u32 = 4096;

/// A row that the code reads.
#[derive(Clone, Copy)]
struct Read {
    row: Id,
    index: Affine,
    kind: Kind,
    /// A bit for each word that is used.
    words: u8,
    /// The columns of the widest matrix that starts here, or 1.
    columns: u8,
}

#[derive(Clone, Copy)]
struct Member {
    shape: Shape,
    global: GlobalId,
}

impl Declarer<'_> {
    pub(crate) fn uniforms(&mut self, shader: &mut Shader) {
        let mut images = shader.tree.table(None);
        for (bank, reads) in survey(shader) {
            let members = match self.literal_table(shader, bank, &reads) {
                Some(table) => vec![table],
                None => self.block(shader, bank, &reads),
            };
            for read in reads {
                images[read.row] = Some(
                    members
                        .clone()
                        .into_iter()
                        .filter(|it| touches(&it.shape, &read))
                        .collect::<Vec<_>>(),
                );
            }
        }
        shader.rewrite(|shader, id, operands, _| match (&images[id], shader.tree[id].op) {
            (Some(members), _) => {
                let kind = shader.tree[id].ty.kind;
                read_row(&mut shader.tree, members, operands[0], kind)
            }
            (_, Op::Matrix) if let Some(whole) = whole_matrix(&mut shader.tree, id, operands) => {
                whole
            }
            (_, Op::Transform) => transform(&mut shader.tree, id, operands),
            _ => shader.tree.remake(id, operands),
        });
    }

    /// The rows of a bank, as far as they are known.
    fn bank_rows(&self, bank: u8) -> Option<u32> {
        let sizes = self.guest.state().bank_sizes[self.symbols.stage as usize]?;
        Some(sizes.get(usize::from(bank))?.div_ceil(ROW_BYTES)).filter(|&rows| rows > 0)
    }

    /// The compiler's own constants as an array, if that is what the bank holds and they are known.
    fn literal_table(&mut self, shader: &mut Shader, bank: u8, reads: &[Read]) -> Option<Member> {
        let (guest, stage) = (self.guest, shader.stage);
        guest.state().literal_bank.filter(|&literals| literals == bank)?;
        guest.constant(stage, bank, 0)?;
        let lanes = reads.iter().fold(1, |words, read| words | read.words).ilog2() + 1;
        let (ty, tree) = (Ty::new(common_kind(reads), lanes as usize), &mut shader.tree);
        let rows = (0..self.bank_rows(bank).unwrap_or(BANK_ROWS)).map_while(|row| {
            let word = |lane: u32| guest.constant(stage, bank, row * ROW_BYTES + 4 * lane);
            word(0)?;
            let words =
                (0..lanes).map(|lane| tree.constant(ty.kind, word(lane).unwrap_or(0).into()));
            let words: Ids = words.collect();
            Some(tree.construct(&words))
        });
        let rows: Vec<Id> = rows.collect();
        let shape = Shape { length: Some(rows.len() as u32), ..Shape::at_row(0, ty) };
        let table = Global::new(self.namer.fresh("constants"), Role::Table(rows), ty, Sign::Either);
        Some(Member { shape, global: shader.declare(Global { length: shape.length, ..table }) })
    }

    fn block(&mut self, shader: &mut Shader, bank: u8, reads: &[Read]) -> Vec<Member> {
        let bound = self.bind(SymbolKind::UniformBlock, Source::Bank(bank), 1);
        let known = self.known_name(SymbolKind::UniformBlock, &bound);
        let symbols = self.symbols.all(SymbolKind::UniformBlock, bound.binding);
        let symbol = symbols.filter(|_| known.is_some()).find(|it| !it.members.is_empty());
        let mut named = symbol.map(known_members).unwrap_or_default();
        let mut rest = uncovered(&named, reads);
        let rows = self.bank_rows(bank).unwrap_or(BANK_ROWS);
        let starts: Vec<u32> =
            symbol.iter().flat_map(|it| &it.members).map(|it| it.offset).collect();
        let mut inferred = infer(&shader.tree, &rest, rows, &starts);
        // What is inferred is made of whole rows, and a known member in its way must go.
        while let Some(clash) = named
            .iter()
            .position(|(shape, _)| inferred.iter().any(|it| overlap(it.bytes(), shape.bytes())))
        {
            named.remove(clash);
            rest = uncovered(&named, reads);
            inferred = infer(&shader.tree, &rest, rows, &starts);
        }

        let names = match known.filter(|_| inferred.is_empty()) {
            Some(name) => [Some(self.namer.safe(name)), None],
            None => self.block_names(known, "block", bound.binding),
        };
        let prefix = names[1].as_ref().map(|it| format!("{it}.")).unwrap_or_default();
        let qualifiers = format!("layout(std140, binding = {}) uniform", bound.binding);
        let block = shader.add_block(qualifiers, names, bound.remark);
        shader.bindings.push((Source::Bank(bank), bound.binding));

        let untyped = |shape: &Shape| {
            let member = symbol?.members.iter().find(|it| it.offset == shape.offset)?;
            member.value_type.is_none().then_some(member.name.as_str())
        };
        let named = named.into_iter().map(|(shape, name)| (shape, Some(name)));
        let mut all: Vec<_> =
            named.chain(inferred.into_iter().map(|it| (it, untyped(&it)))).collect();
        all.sort_by_key(|(shape, _)| shape.offset);
        let mut namer = crate::names::Namer::default();
        let namer = if prefix.is_empty() { &mut self.namer } else { &mut namer };
        let declare = |(shape, name): (Shape, Option<&str>)| {
            let Shape { offset, ty, sign, length, is_row_major } = shape;
            let name = match name {
                Some(name) => namer.safe(name),
                None => namer.fresh(&format!("at{offset}")),
            };
            let role = Role::Member { block, offset, is_row_major };
            let global = Global::new(format!("{prefix}{name}"), role, ty, sign);
            Member { shape, global: shader.declare(Global { length, is_required: true, ..global }) }
        };
        all.into_iter().map(declare).collect()
    }
}

fn survey(shader: &mut Shader) -> BTreeMap<u8, Vec<Read>> {
    let (uses, tree) = (shader.uses(), &shader.tree);
    let mut found = tree.table((0u8, 1u8));
    shader.statements().flat_map(|it| it.roots()).for_each(|root| found[root].0 = 0xf);
    for id in tree.ids().filter(|&id| uses[id] > 0) {
        let (op, operands) = (tree[id].op, tree.operands(id));
        let words = match op {
            Op::Swizzle(order) => {
                order[..tree[id].ty.width()].iter().fold(0, |all, it| all | 1 << it)
            }
            _ => 0xf,
        };
        operands.iter().for_each(|&operand| found[operand].0 |= words);
        if op == Op::Matrix
            && let Some((bank, first)) = tree.as_row(tree.widened(operands[0]))
            && operands.iter().zip(first.offset..).all(|(&column, offset)| {
                tree.as_row(tree.widened(column)) == Some((bank, Affine { offset, ..first }))
            })
        {
            let columns = &mut found[tree.widened(operands[0])].1;
            *columns = tree[id].ty.columns.max(*columns);
        }
    }
    let mut banks = BTreeMap::<u8, Vec<Read>>::new();
    for row in tree.ids().filter(|&id| uses[id] > 0) {
        if let Some((bank, index)) = tree.as_row(row) {
            let (kind, (words, columns)) = (tree[row].ty.kind, found[row]);
            banks.entry(bank).or_default().push(Read { row, index, kind, words, columns });
        }
    }
    banks
}

fn overlap(a: Range<u32>, b: Range<u32>) -> bool {
    a.start < b.end && b.start < a.end
}

fn common_kind<'a>(reads: impl IntoIterator<Item = &'a Read>) -> Kind {
    if reads.into_iter().all(|it| it.kind == Kind::Int) { Kind::Int } else { Kind::Float }
}

/// The members that have types, without any that overlaps an earlier one.
fn known_members(symbol: &Symbol) -> Vec<(Shape, &str)> {
    let mut end = 0;
    let shapes = symbol
        .members
        .iter()
        .filter_map(|it| Some((Shape::of(it)?, it.name.trim_end_matches("[0]"))));
    shapes
        .filter(|(shape, _)| {
            shape.offset >= end && {
                end = shape.bytes().end;
                true
            }
        })
        .collect()
}

/// Whether a read may find some of its words in a member. An index is taken to stay in the array
/// that it starts from, as the source language demands.
fn touches(shape: &Shape, read: &Read) -> bool {
    let start = read.index.offset.clamp(0, BANK_ROWS as i32) as u32 * ROW_BYTES;
    let is_indexable =
        shape.length.is_some() && read.index.stride % shape.element_rows() as i32 == 0;
    overlap(shape.bytes(), start..start + ROW_BYTES) && (read.index.base.is_none() || is_indexable)
}

/// The reads that have a word which no member holds.
fn uncovered(members: &[(Shape, &str)], reads: &[Read]) -> Vec<Read> {
    let held = |read: &Read| {
        let shapes = members.iter().map(|it| it.0).filter(|shape| touches(shape, read));
        shapes
            .fold(0, |words, it| words | ((1 << it.row_words()) - 1) << (it.offset % ROW_BYTES / 4))
    };
    reads.iter().filter(|read| read.words & !held(read) != 0).copied().collect()
}

/// The rows that a read can reach, of a bank with so many.
fn reach(tree: &Tree, read: &Read, rows: u32) -> Range<u32> {
    let Affine { base, stride, offset } = read.index;
    let last = match base.map(|base| tree[base].op) {
        None => offset.saturating_add(i32::from(read.columns) - 1),
        Some(Op::Counter { count, .. }) => {
            offset.saturating_add(stride.saturating_mul(count as i32 - 1))
        }
        Some(_) => return 0..rows.max(offset.clamp(0, BANK_ROWS as i32 - 1) as u32 + 1),
    };
    let [first, last] =
        [offset.min(last), offset.max(last)].map(|it| it.clamp(0, BANK_ROWS as i32 - 1));
    first as u32..last as u32 + 1
}

/// `starts` has the offsets, in order, at which members are known to start.
fn infer(tree: &Tree, reads: &[Read], rows: u32, starts: &[u32]) -> Vec<Shape> {
    let mut reaches: Vec<_> = reads.iter().map(|read| (reach(tree, read, rows), read)).collect();
    reaches.sort_by_key(|(rows, _)| (rows.start, std::cmp::Reverse(rows.end)));
    let (mut shapes, mut rest) = (Vec::new(), &reaches[..]);
    while let Some((first, widest)) = rest.first() {
        let mut end = first.end;
        let overlapping = rest.iter().take_while(|(rows, _)| {
            rows.start < end && {
                end = end.max(rows.end);
                true
            }
        });
        let (cluster, later) = rest.split_at(overlapping.count());
        let reads = || cluster.iter().map(|it| it.1);
        let words = reads().fold(0, |words, read| words | read.words);
        let vector = Shape::at_row(first.start, Ty::new(common_kind(reads()), 4));
        let is_fixed = reads().all(|read| read.index.base.is_none()) && end == first.end;
        if !is_fixed {
            shapes.push(Shape { length: Some(end - first.start), ..vector });
        } else if widest.columns > 1 {
            let lanes = (words | 1).ilog2() as u8 + 1;
            let ty =
                Ty { kind: Kind::Float, lanes: lanes.max(widest.columns), columns: widest.columns };
            shapes.push(Shape { ty, ..vector });
        } else {
            shapes.extend(split_row(first.start, &reads().copied().collect::<Vec<_>>(), starts));
        }
        rest = later;
    }
    shapes
}

/// The vectors and scalars of a row. One ends where the next is known to start, or has another type.
fn split_row(row: u32, reads: &[Read], starts: &[u32]) -> Vec<Shape> {
    let kind = |word: u32| {
        let mut readers = reads.iter().filter(move |read| read.words >> word & 1 == 1).peekable();
        readers.peek().is_some().then(|| common_kind(readers))
    };
    let is_start = |word: u32| starts.binary_search(&(row * ROW_BYTES + 4 * word)).is_ok();
    let is_read_with = |word: u32, other: u32| {
        reads.iter().any(|it| it.words >> word & it.words >> other & 1 == 1)
    };
    let (mut shapes, mut word) = (Vec::new(), 0);
    while word < 4 {
        let is_apart = |next: u32| {
            is_start(next)
                || kind(word)
                    .zip(kind(next))
                    .is_some_and(|(a, b)| a != b && !is_read_with(word, next))
        };
        // A vector is aligned to its size, and no shorter one is.
        let limit = [4, 2, 4, 4][word as usize];
        let end = (word + 1..limit).find(|&next| is_apart(next)).unwrap_or(limit);
        let used: Vec<u32> = (word..end).filter(|&it| kind(it).is_some()).collect();
        if let Some(&last) = used.last() {
            let first = if used.len() == 1 && !is_start(word) { last } else { word };
            let is_integer = used.iter().all(|&it| kind(it) == Some(Kind::Int));
            let ty = if is_integer { Ty::INT } else { Ty::FLOAT }
                .with_lanes((last + 1 - first) as usize);
            shapes.push(Shape { offset: row * ROW_BYTES + 4 * first, ..Shape::at_row(row, ty) });
        }
        word = end;
    }
    shapes
}

/// A row from the members that lie in it. Nothing uses the words that they leave out.
fn read_row(tree: &mut Tree, members: &[Member], index: Id, kind: Kind) -> Id {
    let index = tree.affine(index);
    let mut words = [tree.number(kind, 0); 4];
    for &Member { shape, global } in members {
        let row = index.offset.wrapping_sub((shape.offset / ROW_BYTES) as i32);
        let rows = shape.element_rows() as i32;
        let element = Affine { stride: index.stride / rows, offset: row.div_euclid(rows), ..index };
        let element = shape.length.map(|_| tree.of_affine(element));
        let mut value = tree.intern(Op::Read(global), shape.ty, element.as_slice());
        if shape.is_row_major {
            let ty = Ty { lanes: shape.ty.columns, columns: shape.ty.lanes, ..shape.ty };
            value = tree.intern(Function::Transpose.into(), ty, &[value]);
        }
        if shape.ty.columns > 1 {
            let column = tree.int(row.rem_euclid(rows));
            value = tree.intern(
                Op::Element,
                shape.ty.with_lanes(shape.row_words() as usize),
                &[value, column],
            );
        }
        let first = (shape.offset % ROW_BYTES / 4) as usize;
        let value = tree.bitcast(value, kind);
        words[first..].iter_mut().zip(tree.lanes(value)).for_each(|(word, lane)| *word = lane);
    }
    tree.construct(&words)
}

/// The matrix, or the part of one, whose first columns these are.
fn whole_matrix(tree: &mut Tree, id: Id, columns: &[Id]) -> Option<Id> {
    let [whole, _] = tree.matches(tree.widened(columns[0]), Op::Element)?;
    let is_column = |(&column, number): (&Id, i32)| {
        let element = tree.matches(tree.widened(column), Op::Element);
        element.is_some_and(|[matrix, index]| matrix == whole && tree.as_int(index) == Some(number))
    };
    columns.iter().zip(0..).all(is_column).then(|| match tree[whole].ty == tree[id].ty {
        true => whole,
        false => tree.intern(Op::Matrix, tree[id].ty, &[whole]),
    })
}

/// A product with a matrix, as a source would write it.
fn transform(tree: &mut Tree, id: Id, operands: &[Id]) -> Id {
    let (ty, left, right) = (tree[id].ty, operands[0], operands[1]);
    if let Some(matrix) = tree.inside(right, Function::Transpose) {
        return tree.intern(Op::Transform, ty, &[matrix, left]);
    } else if let Some(matrix) = tree.inside(left, Function::Transpose) {
        return tree.intern(Op::Transform, ty, &[right, matrix]);
    }
    match tree.inside(left, Op::Matrix) {
        Some(whole)
            if tree[whole].ty.columns == tree[left].ty.columns
                && tree[left].ty.lanes != tree[left].ty.columns =>
        {
            let product =
                tree.intern(Op::Transform, ty.with_lanes(tree[whole].ty.width()), &[whole, right]);
            tree.prefix(product, ty.width())
        }
        _ => tree.remake(id, operands),
    }
}
