//! Accesses to textures and images, as calls with GLSL's own order of operands.

use heaviside::Dimension;
use heaviside_dumps::SymbolKind;
use heaviside_ir::{self as ir, Inst, Program, TextureKind, Value};

use super::memory::atomic_functions;
use super::{Importer, Result, type_of};
use crate::Error;
use crate::convention::Convention;
use crate::tree::{Function, Id, Ids, Kind, Op, Sign, Tree, Ty};

/// The hardware measures an image as it does a texture, so only its handle's place tells them apart.
pub(super) fn restore_measured_images(program: &mut Program, convention: Convention) {
    let mut is_read = vec![false; program.textures.len()];
    for inst in program.main.insts.iter().filter(|it| it.op.is_texture_access()) {
        is_read[usize::from(inst.texture().0)] |=
            !matches!(inst.op, ir::Op::TextureSize | ir::Op::TextureSamples);
    }
    for (texture, is_read) in program.textures.iter_mut().zip(is_read) {
        if !is_read && convention.binding(SymbolKind::Image, texture.source).is_some() {
            texture.kind = TextureKind::Image;
        }
    }
}

impl Importer<'_> {
    fn offset(&mut self, offset: Value) -> Option<Id> {
        let offset = self.optional(offset, Kind::Int)?;
        let tree = self.tree();
        let mut literal = [0; 3];
        for (slot, lane) in literal.iter_mut().zip(tree.lanes(offset)) {
            match tree.as_int(lane).and_then(|it| it.try_into().ok()) {
                Some(texels) => *slot = texels,
                None => return Some(offset),
            }
        }
        Some(tree.intern(Op::Literal(literal), tree[offset].ty, &[]))
    }

    pub(super) fn texture(&mut self, inst: &Inst) -> Result<Id> {
        use Function::*;
        let texture = &self.context.program[inst.texture()];
        let given = self.function.texture_operands(inst);
        let global = self.context.textures[usize::from(inst.texture().0)].expect("it is in use");
        let element = self.optional(given.element, Kind::Int).filter(|_| texture.count > 1);
        let handle =
            self.tree().intern(Op::Place(global), Ty::new(Kind::Opaque, 1), element.as_slice());
        let kind = type_of(texture.component_type.ir_type(1)).kind;
        let (ty, is_image) = (type_of(inst.ty).with_kind(kind), texture.kind == TextureKind::Image);
        let (offset, zero) = (self.offset(given.offset), self.tree().int(0));
        let with_offset = |plain, other| if offset.is_some() { other } else { plain };
        let mut operands = Ids::from_slice(&[handle]);

        let is_sampled = matches!(inst.op.read(2), ir::Read::Float);
        let position =
            self.optional(given.coordinates, if is_sampled { Kind::Float } else { Kind::Int });
        let level = self.optional(given.level, if is_sampled { Kind::Float } else { Kind::Int });
        let mut value =
            self.optional(given.reference_or_value, if is_sampled { Kind::Float } else { kind });
        if let Some(position) = position {
            let tree = self.tree();
            let mut lanes = tree.lanes(position);
            if inst.op == ir::Op::TextureLod {
                lanes.truncate(texture.dimension.coordinates());
            } else if is_sampled
                && texture.dimension.is_array()
                && let Some(layer) = lanes.last_mut()
            {
                *layer = unrounded_layer(tree, *layer).unwrap_or(*layer);
            }
            // A depth reference goes last in the coordinates where they have room.
            if is_sampled
                && inst.op != ir::Op::Gather
                && lanes.len() < 4
                && let Some(reference) = value.take()
            {
                lanes.extend((lanes.len() == 1).then(|| tree.float(0.0)));
                lanes.push(reference);
            }
            operands.push(tree.construct(&lanes));
        }
        let sample = texture.multisample.then(|| level.unwrap_or(zero));
        let (function, ty) = match inst.op {
            ir::Op::Sample => {
                operands.extend([value, offset, level].into_iter().flatten());
                return Ok(self.pinned(with_offset(Texture, TextureOffset), ty, &operands));
            }
            ir::Op::TextureLod => {
                return Ok(self.pinned(QueryLod, ty.with_kind(Kind::Float), &operands));
            }
            ir::Op::SampleLod => {
                operands.extend([value, level, offset].into_iter().flatten());
                (with_offset(TextureLod, TextureLodOffset), ty)
            }
            ir::Op::SampleGrad => {
                let gradients =
                    [given.dx_or_comparator, given.dy].map(|it| self.optional(it, Kind::Float));
                operands.extend([value].into_iter().chain(gradients).chain([offset]).flatten());
                (with_offset(TextureGrad, TextureGradOffset), ty)
            }
            ir::Op::Gather => {
                let component = inst.gathered_component() as i8;
                let component = (component != 0 && !texture.shadow)
                    .then(|| self.tree().intern(Op::Literal([component, 0, 0]), Ty::INT, &[]));
                operands.extend([value, offset, component].into_iter().flatten());
                (with_offset(Gather, GatherOffset), ty)
            }
            ir::Op::Fetch => {
                let level = (texture.dimension != Dimension::Buffer).then(|| level.unwrap_or(zero));
                operands.extend([level, offset].into_iter().flatten());
                (with_offset(Fetch, FetchOffset), ty)
            }
            ir::Op::TextureSize => {
                let has_levels =
                    !is_image && !texture.multisample && texture.dimension != Dimension::Buffer;
                operands.extend(has_levels.then(|| level.unwrap_or(zero)));
                (if is_image { ImageSize } else { TextureSize }, ty.with_kind(Kind::Int))
            }
            ir::Op::TextureLevels => (TextureLevels, Ty::INT),
            ir::Op::TextureSamples => {
                (if is_image { ImageSamples } else { TextureSamples }, Ty::INT)
            }
            ir::Op::ImageLoad => {
                operands.extend(sample);
                return Ok(self.pinned(ImageLoad, ty, &operands));
            }
            op => {
                let comparator = self.optional(given.dx_or_comparator, kind);
                operands.extend([sample, comparator, value].into_iter().flatten());
                let (function, ty) = match op {
                    ir::Op::ImageStore => (ImageStore, Ty::VOID),
                    ir::Op::ImageCompareSwap => (ImageCompareSwap, ty),
                    ir::Op::ImageAtomic => {
                        (atomic_functions(inst.atomic(), self.shader.global(global).sign)?[1], ty)
                    }
                    _ => return Err(Error::Inexpressible(op.signature().name)),
                };
                return Ok(self.effect(function, ty, &operands));
            }
        };
        Ok(self.tree().intern(function.into(), ty, &operands))
    }
}

/// The float that a compiler has rounded and narrowed to name a layer. GLSL does both itself.
fn unrounded_layer(tree: &Tree, layer: Id) -> Option<Id> {
    let mut value = tree.inside(layer, Op::Convert(Sign::Unsigned))?;
    for _ in 0..8 {
        let is_bound = |it: Id| {
            tree.as_int(it).is_some_and(|it| it == 0xffff || it == -1)
                || tree.as_float(it).is_some_and(|it| it == 0.0 || it >= 65535.0)
        };
        value = match (tree[value].op, tree.operands(value)) {
            (Op::Function(Function::RoundEven), &[float]) => return Some(float),
            (
                Op::BitAnd | Op::Function(Function::UMin | Function::Min | Function::Max),
                &[inner, bound],
            ) if is_bound(bound) => inner,
            (Op::Select, &[condition, bound, inner])
                if is_bound(bound)
                    && tree.operands(condition).get(1).is_some_and(|&it| is_bound(it)) =>
            {
                inner
            }
            (Op::Convert(Sign::Unsigned), &[inner]) => inner,
            _ => return None,
        };
    }
    None
}
