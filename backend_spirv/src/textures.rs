//! Accesses to textures and images.

use heaviside_ir::{
    Api, ComponentType, Dimension, Inst, Op, Texture, TextureId, TextureKind, TextureOperands,
    Type, Value,
};
use spirv::{Capability, Decoration, ImageOperands, Op as Spv, Scope, StorageClass};

use crate::emitter::Emitter;
use crate::section::{ABSENT, Id};
use crate::values::View;

/// A pointer, an image or a sampler, and whether it may differ between lanes.
#[derive(Clone, Copy)]
struct Handle {
    id: Id,
    varies: bool,
}

fn has_levels(texture: &Texture) -> bool {
    texture.kind != TextureKind::Image
        && texture.dimension != Dimension::Buffer
        && !texture.multisample
}

/// `flag` if the operand is present.
fn flag_for(operand: Id, flag: ImageOperands) -> ImageOperands {
    if operand == ABSENT { ImageOperands::NONE } else { flag }
}

impl<'a> Emitter<'a> {
    fn access(&self, inst: &Inst) -> (TextureId, &'a Texture, TextureOperands) {
        let id = inst.texture();
        (id, &self.program[id], self.function.texture_operands(inst))
    }

    /// Writes a step on the way from a variable to an access; each step says whether it varies.
    #[inline]
    fn handle<const N: usize>(&mut self, op: Spv, ty: Id, from: [Id; N], varies: bool) -> Handle {
        let id = self.module.compute(op, ty, from);
        if varies {
            self.module.decorate(id, Decoration::NonUniform, []);
        }
        Handle { id, varies }
    }

    fn descriptor_pointer(&mut self, id: TextureId, element: Value) -> Handle {
        use Capability::*;
        let (texture, declared) = (&self.program[id], self.declared.textures[usize::from(id.0)]);
        if texture.count <= 1 {
            return Handle { id: declared.variable, varies: false };
        }
        let is_dynamic = self.function[element].op != Op::Const;
        let varies = is_dynamic && self.profile.features.descriptor_indexing;
        let is_buffer =
            texture.kind != TextureKind::Sampler && texture.dimension == Dimension::Buffer;
        if varies {
            self.module.require(ShaderNonUniform);
        }
        if is_dynamic {
            self.module.require(match (varies, texture.kind == TextureKind::Image, is_buffer) {
                (true, false, false) => SampledImageArrayNonUniformIndexing,
                (true, false, true) => UniformTexelBufferArrayNonUniformIndexing,
                (true, true, false) => StorageImageArrayNonUniformIndexing,
                (true, true, true) => StorageTexelBufferArrayNonUniformIndexing,
                (false, false, _) => SampledImageArrayDynamicIndexing,
                (false, true, _) => StorageImageArrayDynamicIndexing,
            });
        }
        let index = self.integer(element);
        let pointer = self.module.pointer(StorageClass::UniformConstant, declared.element);
        self.handle(Spv::AccessChain, pointer, [declared.variable, index], varies)
    }

    fn descriptor(&mut self, id: TextureId, element: Value) -> Handle {
        let pointer = self.descriptor_pointer(id, element);
        let ty = self.declared.textures[usize::from(id.0)].element;
        self.handle(Spv::Load, ty, [pointer.id], pointer.varies)
    }

    fn sampled_image(&mut self, id: TextureId, operands: &TextureOperands) -> Id {
        let texture = self.descriptor(id, operands.element);
        let TextureKind::Separate(sampler) = self.program[id].kind else { return texture.id };
        let sampler = self.descriptor(sampler, operands.sampler_element);
        let ty = self.declared.textures[usize::from(id.0)].sampled_image;
        let varies = texture.varies || sampler.varies;
        self.handle(Spv::SampledImage, ty, [texture.id, sampler.id], varies).id
    }

    fn image(&mut self, id: TextureId, operands: &TextureOperands) -> Id {
        let loaded = self.descriptor(id, operands.element);
        let declared = self.declared.textures[usize::from(id.0)];
        if declared.element == declared.image {
            return loaded.id;
        }
        self.handle(Spv::Image, declared.image, [loaded.id], loaded.varies).id
    }

    /// The texel offset. It is signed, as some hosts extend an unsigned one with zeros.
    fn offset(&mut self, offset: Value) -> (ImageOperands, Id) {
        let Some(offset) = offset.present() else { return (ImageOperands::NONE, ABSENT) };
        if let Some(constant) = self.signed_constant(offset) {
            return (ImageOperands::CONST_OFFSET, constant);
        }
        self.module.require(Capability::ImageGatherExtended);
        (ImageOperands::OFFSET, self.read_for_host(offset, ComponentType::Sint))
    }

    /// The level or the sample number of an access that must have one.
    fn level(&mut self, level: Value, ty: Type) -> Id {
        match level.present() {
            Some(level) => self.read(level, ty),
            None => self.module.constant(ty, [0, 0]),
        }
    }

    pub fn sample(&mut self, value: Value, inst: &Inst) {
        let (id, texture, operands) = self.access(inst);
        let mut coordinates = self.float(operands.coordinates);
        let mut reference = self.optional(operands.reference_or_value, View::Float);
        let compares = reference != ABSENT;
        if compares && texture.dimension == Dimension::D1 && self.profile.api == Api::OpenGl {
            // NVIDIA's OpenGL driver crashes unless the coordinate is a vector, as in GLSL.
            coordinates = self.compute(
                Spv::CompositeConstruct,
                Type::F32x3,
                [coordinates, coordinates, reference],
            );
        }
        let (ops, mask, levels) = match inst.op {
            Op::Sample => {
                let bias = self.optional(operands.level, View::Float);
                let ops = [Spv::ImageSampleImplicitLod, Spv::ImageSampleDrefImplicitLod];
                (ops, flag_for(bias, ImageOperands::BIAS), [bias, ABSENT])
            }
            Op::Gather => {
                if !compares {
                    // The component takes the place of the reference.
                    reference = self.module.uint(inst.gathered_component());
                }
                ([Spv::ImageGather, Spv::ImageDrefGather], ImageOperands::NONE, [ABSENT; 2])
            }
            explicit => {
                let ops = [Spv::ImageSampleExplicitLod, Spv::ImageSampleDrefExplicitLod];
                if explicit == Op::SampleLod {
                    (ops, ImageOperands::LOD, [self.level(operands.level, Type::F32), ABSENT])
                } else {
                    let gradients =
                        [self.float(operands.dx_or_comparator), self.float(operands.dy)];
                    (ops, ImageOperands::GRAD, gradients)
                }
            }
        };
        let (offset_mask, offset) = self.offset(operands.offset);
        let (image, mask) = (self.sampled_image(id, &operands), (mask | offset_mask).bits());
        let count = if compares && inst.op != Op::Gather { 1 } else { 4 };
        let ty = self.module.host_type(texture.component_type, count);
        let operands = [image, coordinates, reference, mask, levels[0], levels[1], offset];
        let result = self.module.compute_present(ops[usize::from(compares)], ty, &operands);
        self.define_from_host(value, texture.component_type, count, result);
    }

    fn sample_number(&mut self, texture: &Texture, operands: &TextureOperands) -> Id {
        if texture.multisample { self.level(operands.level, Type::U32) } else { ABSENT }
    }

    pub fn load_texel(&mut self, value: Value, inst: &Inst) {
        let (id, texture, operands) = self.access(inst);
        let coordinates = self.integer(operands.coordinates);
        let level =
            if has_levels(texture) { self.level(operands.level, Type::U32) } else { ABSENT };
        let sample = self.sample_number(texture, &operands);
        let (mut mask, offset) = self.offset(operands.offset);
        mask |= flag_for(level, ImageOperands::LOD) | flag_for(sample, ImageOperands::SAMPLE);
        let operands = [self.image(id, &operands), coordinates, mask.bits(), level, offset, sample];
        let op = if inst.op == Op::Fetch { Spv::ImageFetch } else { Spv::ImageRead };
        let ty = self.module.host_type(texture.component_type, 4);
        let texel = self.module.compute_present(op, ty, &operands);
        self.define_from_host(value, texture.component_type, 4, texel);
    }

    pub fn store_texel(&mut self, inst: &Inst) {
        let (id, texture, operands) = self.access(inst);
        let coordinates = self.integer(operands.coordinates);
        let texel = self.read_for_host(operands.reference_or_value, texture.component_type);
        let sample = self.sample_number(texture, &operands);
        let access = [self.image(id, &operands), coordinates, texel];
        let code = &mut self.module.code;
        match sample {
            ABSENT => code.write(Spv::ImageWrite, access),
            _ => code.write_parts(Spv::ImageWrite, access, [ImageOperands::SAMPLE.bits(), sample]),
        }
    }

    pub fn image_atomic(&mut self, value: Value, inst: &Inst) {
        let (id, texture, operands) = self.access(inst);
        let component_type = texture.component_type;
        let coordinates = self.integer(operands.coordinates);
        let sample = if texture.multisample { operands.level } else { Value::NONE };
        let sample = self.level(sample, Type::U32);
        let operand = self.read_for_host(operands.reference_or_value, component_type);
        let (kind, comparator) = match inst.op {
            Op::ImageAtomic => (Some(inst.atomic()), ABSENT),
            _ => (None, self.read_for_host(operands.dx_or_comparator, component_type)),
        };
        let image = self.descriptor_pointer(id, operands.element);
        let ty = self.module.host_type(component_type, 1);
        let pointer = self.module.pointer(StorageClass::Image, ty);
        let address = [image.id, coordinates, sample];
        let texel = self.handle(Spv::ImageTexelPointer, pointer, address, image.varies);
        let old = self.atomic(kind, ty, Scope::Device, [texel.id, operand, comparator]);
        self.define_from_host(value, component_type, 1, old);
    }

    pub fn query(&mut self, value: Value, inst: &Inst) {
        self.module.require(Capability::ImageQuery);
        let (id, texture, operands) = self.access(inst);
        if inst.op == Op::TextureLod {
            let coordinates = self.float(operands.coordinates);
            let image = self.sampled_image(id, &operands);
            return self.define(value, Type::F32x2, Spv::ImageQueryLod, [image, coordinates]);
        }
        let image = self.image(id, &operands);
        let size = Type::words(texture.dimension.size_components());
        match inst.op {
            Op::TextureLevels => self.define(value, Type::U32, Spv::ImageQueryLevels, [image]),
            Op::TextureSamples => self.define(value, Type::U32, Spv::ImageQuerySamples, [image]),
            _ if has_levels(texture) => {
                let level = self.level(operands.level, Type::U32);
                self.define(value, size, Spv::ImageQuerySizeLod, [image, level]);
            }
            _ => self.define(value, size, Spv::ImageQuerySize, [image]),
        }
    }
}
