//! Constant buffers, storage buffers, and shared and private memory.

use heaviside::{ConstantAddress, Source, SupportValue, copy_code};
use heaviside_dumps::SymbolKind;
use heaviside_ir::{self as ir, Atomic, Buffer, BufferUsage, Inst, Program, Space};

use super::{Importer, Result, type_of};
use crate::Error;
use crate::convention::Convention;
use crate::declare::Declarer;
use crate::input::is_shared_guard;
use crate::tree::{Affine, Function, Id, Ids, Kind, Op, Sign, Statement, Tree, Ty};

/// How far into a storage descriptor its size lies.
const SIZE_OFFSET: u16 = 8;

/// The storage buffer whose size the driver keeps at an address.
fn measured(address: ConstantAddress, convention: Convention) -> Option<Source> {
    let offset = address.offset.checked_sub(SIZE_OFFSET)?;
    let source = Source::Descriptor(ConstantAddress { offset, ..address });
    convention.binding(SymbolKind::StorageBlock, source).map(|_| source)
}

/// Adds the storage buffers of which the code reads nothing but the size.
pub(super) fn add_measured_buffers(program: &mut Program, convention: Convention) {
    for position in 0..program.main.insts.len() {
        let address = program.constant_address(&program.main.insts[position]);
        if let Some(source) = address.and_then(|it| measured(it, convention))
            && program.used_buffers().all(|(_, it)| it.source != source)
        {
            let mut usage = BufferUsage::default();
            usage.access.used = true;
            program.add_buffer(Buffer::new(Space::Storage, source, 0));
            program.usage.buffers.push(usage);
        }
    }
}

impl Importer<'_> {
    fn row(&mut self, bank: u8, index: Id, kind: Kind) -> Id {
        let tree = &mut self.shader.tree;
        let (Some(bytes), Some(row)) = (self.context.constants.get(&bank), tree.as_int(index))
        else {
            return tree.intern(Op::Row(bank), Ty::new(kind, 4), &[index]);
        };
        let mut row_bytes = [0; 16];
        copy_code(bytes, row.cast_unsigned().saturating_mul(16), &mut row_bytes);
        let words = row_bytes
            .as_chunks()
            .0
            .iter()
            .map(|&it| tree.constant(kind, u32::from_le_bytes(it).into()));
        let words: Ids = words.collect();
        tree.construct(&words)
    }

    pub(super) fn uniform(&mut self, inst: &Inst) -> Result<Id> {
        let (program, convention) = (self.context.program, self.context.declarer.convention);
        let Some(address) = program.constant_address(inst) else {
            return match program.support[inst.uniform_offset() as usize / 4] {
                SupportValue::StorageRemainder(_) => Ok(self.tree().int(0)),
                SupportValue::SampleCount => {
                    let read = self.built_in("gl_NumSamples", Ty::INT, Sign::Signed);
                    Ok(self.tree().intern(read, Ty::INT, &[]))
                }
                _ => Err(Error::Inexpressible("a value of the draw that GLSL has no built-in for")),
            };
        };
        let source = measured(address, convention);
        Ok(if let Some((built_in, lane)) = convention.built_in(address) {
            let global = Declarer::built_in_input(self.shader, built_in);
            let ty = self.shader.global(global).ty;
            let whole = self.tree().intern(Op::Read(global), ty, &[]);
            self.tree().lane(whole, lane)
        } else if let Some(axis) = convention.workgroup_axis(address) {
            self.tree().int(program.modes.workgroup_size[axis].cast_signed())
        } else if let Some((buffer, _)) =
            program.used_buffers().find(|(_, it)| Some(it.source) == source)
        {
            let (words, four) = (self.length(buffer), self.tree().int(4));
            self.tree().product(&[words, four])
        } else {
            let index = self.tree().int((address.offset / 16).into());
            let row = self.row(address.bank, index, type_of(inst.ty).kind);
            self.tree().lane(row, usize::from(address.offset % 16 / 4))
        })
    }

    fn length(&mut self, buffer: ir::BufferId) -> Id {
        let global = self.context.buffers[usize::from(buffer.0)].expect("the buffer is in use");
        let array = self.tree().intern(Op::Place(global), Ty::INT, &[]);
        self.tree().intern(Function::ArrayLength.into(), Ty::INT, &[array])
    }

    pub(super) fn memory(&mut self, inst: &Inst) -> Result<Id> {
        if inst.op == ir::Op::BufferWords {
            return Ok(self.length(inst.buffer()));
        }
        let (buffer, index) =
            (&self.context.program[inst.buffer()], self.read(inst.operand(0), Kind::Int));
        let index = plain_index(self.tree(), index, buffer.space == Space::Shared, 3);
        let global = match (self.context.buffers[usize::from(inst.buffer().0)], buffer.source) {
            (Some(global), _) if inst.ty.bytes() == 4 => global,
            (None, Source::Bank(bank)) if inst.ty.components() == 4 => {
                return Ok(self.row(bank, index, type_of(inst.ty).kind));
            }
            _ => return Err(Error::Inexpressible("an access to memory that is not of words")),
        };
        let (ty, sign) = (self.shader.global(global).ty, self.shader.global(global).sign);
        if inst.op == ir::Op::Load {
            return Ok(match self.is_movable(inst) {
                true => self.tree().intern(Op::Read(global), ty, &[index]),
                false => self.pinned(Op::Read(global), ty, &[index]),
            });
        }
        let place = self.tree().intern(Op::Place(global), ty, &[index]);
        let value = self.read(inst.operand(1), ty.kind);
        Ok(match inst.op {
            ir::Op::Store => {
                self.push(Statement::Store([place, value]));
                value
            }
            ir::Op::CompareSwap => {
                let comparator = self.read(inst.operand(2), ty.kind);
                self.effect(Function::CompareSwap, ty, &[place, comparator, value])
            }
            _ => self.effect(atomic_functions(inst.atomic(), sign)?[0], ty, &[place, value]),
        })
    }
}

/// The functions for a buffer and for an image whose words have this sign.
pub(super) fn atomic_functions(atomic: Atomic, sign: Sign) -> Result<[Function; 2]> {
    use Function::*;
    Ok(match (atomic, sign) {
        (Atomic::IAdd, _) => [AtomicAdd, ImageAtomicAdd],
        (Atomic::UMin, Sign::Unsigned) | (Atomic::SMin, Sign::Signed) => {
            [AtomicMin, ImageAtomicMin]
        }
        (Atomic::UMax, Sign::Unsigned) | (Atomic::SMax, Sign::Signed) => {
            [AtomicMax, ImageAtomicMax]
        }
        (Atomic::BitAnd, _) => [AtomicAnd, ImageAtomicAnd],
        (Atomic::BitOr, _) => [AtomicOr, ImageAtomicOr],
        (Atomic::BitXor, _) => [AtomicXor, ImageAtomicXor],
        (Atomic::Exchange, _) => [AtomicExchange, ImageAtomicExchange],
        (Atomic::FAdd, _) => return Err(Error::Inexpressible("an atomic addition of floats")),
        _ => return Err(Error::Inexpressible("signed and unsigned atomic extremes on one buffer")),
    })
}

/// An index without its way through bytes and back, which only matters where it is out of range.
fn plain_index(tree: &mut Tree, index: Id, is_shared: bool, depth: u32) -> Id {
    let outer = tree.affine(index);
    let Some((base, depth)) = outer.base.zip(depth.checked_sub(1)) else { return index };
    let constant = tree.operands(base).get(1).and_then(|&it| tree.as_int(it));
    let inner = match (tree[base].op, constant) {
        (Op::ShiftRight(_), Some(bits @ 1..=4)) => {
            divided(tree, tree.operands(base)[0], 1 << bits, 3)
        }
        (Op::Function(Function::UMin), Some(bound))
            if is_shared && is_shared_guard(bound.cast_unsigned()) =>
        {
            Some(plain_index(tree, tree.operands(base)[0], false, depth))
        }
        _ => None,
    };
    let Some(inner) = inner else { return tree.of_affine(outer) };
    let Affine { base, stride, offset } = tree.affine(inner);
    let offset = offset.wrapping_mul(outer.stride).wrapping_add(outer.offset);
    tree.of_affine(Affine { base, stride: stride.wrapping_mul(outer.stride), offset })
}

/// The quotient, if the form of a value shows that there is no remainder.
fn divided(tree: &mut Tree, value: Id, divisor: i32, depth: u32) -> Option<Id> {
    let Affine { base, stride, offset } = tree.affine(value);
    if stride % divisor == 0 && offset % divisor == 0 {
        return Some(tree.of_affine(Affine {
            base,
            stride: stride / divisor,
            offset: offset / divisor,
        }));
    }
    let [a, b] = tree.matches(value, Op::Add)?;
    let terms =
        [divided(tree, a, divisor, depth.checked_sub(1)?)?, divided(tree, b, divisor, depth - 1)?];
    Some(tree.sum(&terms))
}
