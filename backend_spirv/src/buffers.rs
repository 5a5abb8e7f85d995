//! Buffers: a variable for each element type used, and the accesses through them.

use heaviside_ir::{
    Access, Api, Atomic, BufferId, Inst, Op, Slot, Space, TextureKind, Type, Value,
};
use spirv::{Capability, Decoration, MemoryAccess, Op as Spv, Scope, StorageClass};

use crate::capabilities::Extension;
use crate::emitter::Emitter;
use crate::error::Refusal;
use crate::module::Module;
use crate::section::{ABSENT, Id};
use crate::values::View;

/// The stride of a uniform buffer's array: the only one that every host allows.
pub(crate) const ROW_BYTES: u32 = 16;

/// A buffer seen as an array of one type.
#[derive(Clone, Copy, Debug, Default)]
struct BufferView {
    variable: Id,
    /// The type of a pointer to an element.
    pointer: Id,
}

/// What stands for a buffer.
#[derive(Clone, Debug, Default)]
pub(crate) struct DeclaredBuffer {
    views: [BufferView; Type::ALL.len()],
}

/// The operands that make up a memory access: a mask, then its values.
type MemoryOperands = [u32; 2];

impl Emitter<'_> {
    /// OpenGL knows storage buffers only by the decoration that SPIR-V 1.4 removed.
    fn has_buffer_blocks(&self) -> bool {
        self.profile.api == Api::OpenGl && self.profile.spirv_minor_version < 4
    }

    /// The type as which elements of type `ty` are declared: without aliasing, words are integers.
    #[inline]
    fn element_type(&self, space: Space, ty: Type) -> Type {
        match space {
            Space::Device => ty,
            Space::Uniform | Space::Storage if self.profile.features.descriptor_aliasing => ty,
            _ => ty.as_integer(),
        }
    }

    #[inline]
    fn buffer_view(&mut self, id: BufferId, element: Type) -> Result<BufferView, Refusal> {
        let view = self.declared.buffers[usize::from(id.0)].views[element as usize];
        if view.variable == ABSENT { self.declare_view(id, element) } else { Ok(view) }
    }

    #[cold]
    fn declare_view(&mut self, id: BufferId, element: Type) -> Result<BufferView, Refusal> {
        let buffer = &self.program[id];
        let usage = &self.program.usage.buffers[usize::from(id.0)];
        let element_id = self.module.ty(element);
        let (class, ty) = match buffer.space {
            Space::Uniform => {
                let rows = (self.program.reachable_bytes(id).unwrap_or(0) / ROW_BYTES).max(1);
                (StorageClass::Uniform, self.block(element, Some(rows), 0, Decoration::Block))
            }
            Space::Storage if self.profile.features.descriptor_aliasing || element == Type::U32 => {
                self.require_storage_of(element);
                let (class, kind) = if self.has_buffer_blocks() {
                    (StorageClass::Uniform, Decoration::BufferBlock)
                } else {
                    self.module.requirements.add_extension(Extension::STORAGE_BUFFER_CLASS);
                    (StorageClass::StorageBuffer, Decoration::Block)
                };
                (class, self.block(element, None, 0, kind))
            }
            _ if element != Type::U32 => return Err("this memory is accessed only as words"),
            Space::PushConstants(offset) => {
                let words = Some(usage.fixed_bytes.div_ceil(element.bytes()).max(1));
                (StorageClass::PushConstant, self.block(element, words, offset, Decoration::Block))
            }
            Space::Shared | Space::Private => {
                let is_shared = buffer.space == Space::Shared;
                let class = if is_shared { StorageClass::Workgroup } else { StorageClass::Private };
                (class, self.module.array(element_id, buffer.bytes.div_ceil(element.bytes())))
            }
            Space::Storage | Space::Device => return Err("device memory has only addresses"),
        };
        let variable = self.module.variable(class, ty);
        if matches!(buffer.space, Space::Uniform | Space::Storage) {
            self.bind(variable, buffer.slot);
        }
        if buffer.space == Space::Storage {
            self.declared.storage_views.push((id, variable));
        }
        if self.has_names() {
            let name = self.program.buffer_name(id);
            self.module.name(variable, name.as_bytes());
            if self.profile.api == Api::OpenGl
                && matches!(buffer.space, Space::Uniform | Space::Storage)
            {
                self.module.name(ty, name.of_block().as_bytes());
            }
        }
        let view = BufferView { variable, pointer: self.module.pointer(class, element_id) };
        self.declared.buffers[usize::from(id.0)].views[element as usize] = view;
        Ok(view)
    }

    /// A block whose one member, at `offset`, is a packed array of `length` elements or of any number.
    fn block(&mut self, element: Type, length: Option<u32>, offset: u32, kind: Decoration) -> Id {
        let element_id = self.module.ty(element);
        let declare = |module: &mut Module| {
            let array = match length.map(|length| module.uint(length)) {
                Some(length) => module.new_type(Spv::TypeArray, [element_id, length]),
                None => module.new_type(Spv::TypeRuntimeArray, [element_id]),
            };
            module.decorate(array, Decoration::ArrayStride, [element.bytes().next_power_of_two()]);
            let block = module.new_type(Spv::TypeStruct, [array]);
            module.decorate(block, kind, []);
            module.decorate_member(block, 0, Decoration::Offset, offset);
            block
        };
        // OpenGL tells blocks apart by their types.
        if self.profile.api == Api::OpenGl {
            return declare(self.module);
        }
        let key = [element_id, length.unwrap_or(0), offset, kind as u32];
        self.module.once(Spv::TypeStruct, &key, declare)
    }

    fn require_storage_of(&mut self, element: Type) {
        match element.bytes() {
            1 => self.module.require(Capability::StorageBuffer8BitAccess),
            2 => self.module.require(Capability::StorageBuffer16BitAccess),
            _ => {}
        }
    }

    pub fn bind(&mut self, variable: Id, slot: Slot) {
        if self.profile.api == Api::Vulkan {
            self.module.decorate(variable, Decoration::DescriptorSet, [slot.set]);
        }
        self.module.decorate(variable, Decoration::Binding, [slot.binding]);
    }

    /// Decorates storage buffers and images, now that every view is known.
    ///
    /// The guest may bind the same memory twice, so all that could see another's write is `Aliased`.
    pub fn qualify_memory(&mut self) {
        let (program, declared) = (self.program, &*self.declared);
        let written = !declared.storage_views.is_empty() && program.writes_global_memory();
        let buffers = declared.storage_views.iter().map(|&(id, variable)| {
            let access = Access { written, ..program.usage.buffers[usize::from(id.0)].access };
            (variable, access, program[id].coherent, program[id].volatile)
        });
        let images = program.textures.iter().zip(&program.usage.textures).zip(&declared.textures);
        let images = images
            .filter(|((image, usage), _)| usage.access.used && image.kind == TextureKind::Image)
            .map(|((image, usage), declared)| {
                (declared.variable, usage.access, image.coherent, image.volatile)
            });
        let objects = buffers.chain(images);
        if objects.clone().next().is_none() {
            return;
        }
        let has_other_paths =
            self.module.requirements.has(Capability::PhysicalStorageBufferAddresses)
                || program.used_textures().any(|(_, texture)| texture.count > 1);
        let may_alias = has_other_paths
            || objects.clone().nth(1).is_some() && objects.clone().any(|object| object.1.written);
        for (variable, access, coherent, volatile) in objects {
            for (applies, decoration) in [
                // OpenGL assumes it, and NVIDIA's driver refuses the decoration there.
                (may_alias && self.profile.api == Api::Vulkan, Decoration::Aliased),
                (!may_alias, Decoration::Restrict),
                (!access.written, Decoration::NonWritable),
                (!access.read, Decoration::NonReadable),
                (coherent, Decoration::Coherent),
                (volatile, Decoration::Volatile),
            ] {
                if applies {
                    self.module.decorate(variable, decoration, []);
                }
            }
        }
    }

    /// A pointer to an element of a buffer; in device memory, `index` is its address.
    #[inline]
    fn element(&mut self, id: BufferId, element: Type, index: Id) -> Result<Id, Refusal> {
        let space = self.program[id].space;
        if space == Space::Device {
            self.module.require(Capability::PhysicalStorageBufferAddresses);
            self.require_storage_of(element);
            let element = self.module.ty(element);
            let pointer = self.module.pointer(StorageClass::PhysicalStorageBuffer, element);
            return Ok(self.module.compute(Spv::ConvertUToPtr, pointer, [index]));
        }
        let BufferView { variable, pointer } = self.buffer_view(id, element)?;
        Ok(if matches!(space, Space::Shared | Space::Private) {
            self.module.compute(Spv::AccessChain, pointer, [variable, index])
        } else {
            let member = self.module.uint(0);
            self.module.compute(Spv::AccessChain, pointer, [variable, member, index])
        })
    }

    /// What an access must say for itself, because no decorated variable says it.
    fn memory_operands(&self, id: BufferId, element: Type) -> MemoryOperands {
        let buffer = &self.program[id];
        match buffer.space {
            Space::Device => {
                let mut mask = MemoryAccess::ALIGNED;
                mask.set(MemoryAccess::VOLATILE, buffer.coherent || buffer.volatile);
                [mask.bits(), 1 << element.bytes().trailing_zeros()]
            }
            Space::Shared if buffer.volatile => [MemoryAccess::VOLATILE.bits(), ABSENT],
            _ => [ABSENT; 2],
        }
    }

    #[inline]
    pub fn uniform(&mut self, value: Value, inst: &Inst) -> Result<(), Refusal> {
        let (id, offset) = (inst.buffer(), inst.uniform_offset());
        let space = self.program[id].space;
        let (ty, word) = (self.element_type(space, inst.ty), offset / Type::U32.bytes());
        if space != Space::Uniform {
            let index = self.module.uint(word);
            let pointer = self.element(id, ty, index)?;
            self.define(value, ty, Spv::Load, [pointer]);
            return Ok(());
        }
        let ((entry, component), view) = (self.values.split().1.of(inst), View::of(ty));
        let mut vector = self.values.get(entry, view);
        if vector == ABSENT {
            let (index, row_type) = (self.module.uint(offset / ROW_BYTES), row_of(ty));
            let pointer = self.element(id, row_type, index)?;
            vector = self.compute(Spv::Load, row_type, [pointer]);
            self.values.remember(entry, view, vector);
        }
        self.define(value, ty, Spv::CompositeExtract, [vector, component]);
        Ok(())
    }

    pub fn load(&mut self, value: Value, inst: &Inst) -> Result<(), Refusal> {
        let id = inst.buffer();
        let space = self.program[id].space;
        let (ty, index) = (self.element_type(space, inst.ty), self.integer(inst.operand(0)));
        if space == Space::Uniform && ty.bytes() != ROW_BYTES {
            return self.load_part_of_row(value, id, ty, index);
        }
        let pointer = self.element(id, ty, index)?;
        match self.memory_operands(id, ty) {
            [ABSENT, _] => self.define(value, ty, Spv::Load, [pointer]),
            [mask, ABSENT] => self.define(value, ty, Spv::Load, [pointer, mask]),
            [mask, alignment] => self.define(value, ty, Spv::Load, [pointer, mask, alignment]),
        }
        Ok(())
    }

    /// The layout of uniform buffers allows no array of narrower elements, so these index a row.
    fn load_part_of_row(
        &mut self,
        value: Value,
        id: BufferId,
        ty: Type,
        index: Id,
    ) -> Result<(), Refusal> {
        if !matches!(ty.bytes(), 4 | 8) {
            return Err("a uniform buffer is read as one, two or four words");
        }
        let is_pair = ty.bytes() == 8;
        let word_type = if ty.is_words() { ty.component() } else { Type::U32 };
        let variable = self.buffer_view(id, row_of(word_type))?.variable;
        let word_id = self.module.ty(word_type);
        let pointer = self.module.pointer(StorageClass::Uniform, word_id);
        let with = |emitter: &mut Self, op, operand, constant| {
            let constant = emitter.module.uint(constant);
            emitter.compute(op, Type::U32, [operand, constant])
        };
        let word = if is_pair { with(self, Spv::ShiftLeftLogical, index, 1) } else { index };
        let row = with(self, Spv::ShiftRightLogical, word, 2);
        let column = with(self, Spv::BitwiseAnd, word, 3);
        let load = |emitter: &mut Self, column| {
            let chain = [variable, emitter.module.uint(0), row, column];
            let pointer = emitter.module.compute(Spv::AccessChain, pointer, chain);
            emitter.compute(Spv::Load, word_type, [pointer])
        };
        let mut result = load(self, column);
        if is_pair {
            let column = with(self, Spv::BitwiseOr, column, 1);
            let words = [result, load(self, column)];
            let pair = if ty.is_words() { ty } else { Type::U32x2 };
            result = self.compute(Spv::CompositeConstruct, pair, words);
            if pair != ty {
                result = self.compute(Spv::Bitcast, ty, [result]);
            }
        }
        self.values.define(value, ty, result);
        Ok(())
    }

    pub fn store(&mut self, inst: &Inst) -> Result<(), Refusal> {
        let id = inst.buffer();
        let ty = self.element_type(self.program[id].space, inst.ty);
        let (index, stored) = (self.integer(inst.operand(0)), self.read(inst.operand(1), ty));
        let pointer = self.element(id, ty, index)?;
        let operands = self.memory_operands(id, ty);
        let code = &mut self.module.code;
        match operands {
            [ABSENT, _] => code.write(Spv::Store, [pointer, stored]),
            [mask, ABSENT] => code.write(Spv::Store, [pointer, stored, mask]),
            [mask, alignment] => code.write(Spv::Store, [pointer, stored, mask, alignment]),
        }
        Ok(())
    }

    pub fn buffer_words(&mut self, value: Value, inst: &Inst) -> Result<(), Refusal> {
        let id = inst.buffer();
        if self.program[id].space != Space::Storage {
            return Err("only a storage buffer has a length");
        }
        let variable = self.buffer_view(id, Type::U32)?.variable;
        self.define(value, Type::U32, Spv::ArrayLength, [variable, 0]);
        Ok(())
    }

    pub fn buffer_atomic(&mut self, value: Value, inst: &Inst) -> Result<(), Refusal> {
        let id = inst.buffer();
        let space = self.program[id].space;
        let scope = match space {
            Space::Storage | Space::Device => Scope::Device,
            Space::Shared => Scope::Workgroup,
            _ => return Err("atomics work only on storage, device and shared memory"),
        };
        let kind = (inst.op == Op::Atomic).then(|| inst.atomic());
        let ty = if kind == Some(Atomic::FAdd) { inst.ty.as_float() } else { inst.ty.as_integer() };
        if ty == Type::U64 {
            self.module.require(Capability::Int64Atomics);
        }
        let (index, operand) = (self.integer(inst.operand(0)), self.read(inst.operand(1), ty));
        let comparator = if kind.is_none() { self.read(inst.operand(2), ty) } else { ABSENT };
        let (pointer, type_id) = (self.element(id, ty, index)?, self.module.ty(ty));
        let old = self.atomic(kind, type_id, scope, [pointer, operand, comparator]);
        self.values.define(value, ty, old);
        Ok(())
    }

    /// Writes a relaxed atomic operation; with no `kind`, a compare-and-swap.
    pub fn atomic(
        &mut self,
        kind: Option<Atomic>,
        ty: Id,
        scope: Scope,
        [pointer, operand, comparator]: [Id; 3],
    ) -> Id {
        let (scope, relaxed) = (self.module.uint(scope as u32), self.module.uint(0));
        let op = match kind {
            None => {
                let operands = [pointer, scope, relaxed, relaxed, operand, comparator];
                return self.module.compute(Spv::AtomicCompareExchange, ty, operands);
            }
            Some(Atomic::IAdd) => Spv::AtomicIAdd,
            Some(Atomic::UMin) => Spv::AtomicUMin,
            Some(Atomic::UMax) => Spv::AtomicUMax,
            Some(Atomic::SMin) => Spv::AtomicSMin,
            Some(Atomic::SMax) => Spv::AtomicSMax,
            Some(Atomic::BitAnd) => Spv::AtomicAnd,
            Some(Atomic::BitOr) => Spv::AtomicOr,
            Some(Atomic::BitXor) => Spv::AtomicXor,
            Some(Atomic::Exchange) => Spv::AtomicExchange,
            Some(Atomic::FAdd) => {
                self.module.require(Capability::AtomicFloat32AddEXT);
                Spv::AtomicFAddEXT
            }
        };
        self.module.compute(op, ty, [pointer, scope, relaxed, operand])
    }
}

/// The row that holds four such words.
#[inline]
fn row_of(word: Type) -> Type {
    if word == Type::F32 { Type::F32x4 } else { Type::U32x4 }
}
