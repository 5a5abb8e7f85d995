//! Texture and image functions.

use heaviside_ir::{
    Api, Dimension, Inst, Op, Texture, TextureId, TextureKind, TextureOperands, Value,
};

use super::Writer;
use crate::extensions::Extension;
use crate::forms::Kind;
use crate::types::{Scalar, Ty};

impl<'a> Writer<'a> {
    fn texture_of(&self, inst: &Inst) -> (&'a Texture, TextureOperands) {
        (&self.program[inst.texture()], self.function.texture_operands(inst))
    }

    pub(super) fn texture_access(&mut self, inst: &Inst) {
        let (texture, operands) = self.texture_of(inst);
        let is_image = texture.kind == TextureKind::Image;
        let has_levels =
            !is_image && !texture.multisample && texture.dimension != Dimension::Buffer;
        match inst.op {
            Op::Sample | Op::SampleLod | Op::SampleGrad => self.sample(inst),
            Op::Gather => {
                self.open_texture_call("textureGather", inst);
                self.further(operands.coordinates, Kind::Float);
                self.further(operands.reference_or_value, Kind::Float);
                self.further(operands.offset, Kind::Signed);
                if !texture.shadow && inst.gathered_component() != 0 {
                    self.text.push(", ").decimal(inst.gathered_component());
                }
            }
            Op::Fetch => {
                self.open_texture_call("texelFetch", inst);
                self.further(operands.coordinates, Kind::Signed);
                if texture.dimension != Dimension::Buffer {
                    self.level(operands.level);
                }
                self.further(operands.offset, Kind::Signed);
            }
            Op::TextureLod => {
                self.open_texture_call("textureQueryLod", inst);
                self.text.push(", ");
                // The query takes no layer.
                let ty = Ty::new(Scalar::Float, texture.dimension.coordinates());
                if self.plan[operands.coordinates].ty.components() == ty.components() {
                    self.argument(operands.coordinates, ty);
                } else {
                    self.text.word(ty.name()).byte(b'(');
                    self.argument_as(operands.coordinates, Kind::Float);
                    self.text.byte(b')');
                }
            }
            Op::TextureSize => {
                self.open_texture_call(if is_image { "imageSize" } else { "textureSize" }, inst);
                if has_levels {
                    self.level(operands.level);
                }
            }
            Op::TextureLevels => self.open_texture_call("textureQueryLevels", inst),
            Op::TextureSamples => {
                self.open_texture_call(
                    if is_image { "imageSamples" } else { "textureSamples" },
                    inst,
                );
            }
            Op::ImageLoad => {
                self.text.push("imageLoad(");
                self.texel(inst);
            }
            _ => {
                self.text.push("imageStore(");
                self.texel(inst);
                self.text.push(", ");
                self.argument(
                    operands.reference_or_value,
                    Ty::new(texture.component_type.into(), 4),
                );
            }
        }
        self.text.byte(b')');
    }

    fn sample(&mut self, inst: &Inst) {
        let (texture, operands) = self.texture_of(inst);
        let name = match inst.op {
            Op::Sample => "texture",
            Op::SampleLod => "textureLod",
            _ => "textureGrad",
        };
        self.open_texture_call(name, inst);
        self.sampling_coordinates(texture, &operands);
        if inst.op == Op::SampleLod {
            self.text.push(", ");
            self.argument(operands.level, Ty::FLOAT);
        }
        self.further(operands.dx_or_comparator, Kind::Float);
        self.further(operands.dy, Kind::Float);
        self.further(operands.offset, Kind::Signed);
        if inst.op == Op::Sample {
            self.further(operands.level, Kind::Float);
        }
    }

    /// Writes the coordinates, which end with the depth reference where there is room for it.
    fn sampling_coordinates(&mut self, texture: &Texture, operands: &TextureOperands) {
        let (coordinates, reference) = (operands.coordinates, operands.reference_or_value);
        let count = usize::from(self.plan[coordinates].ty.components());
        if !texture.shadow || count == 4 {
            self.further(coordinates, Kind::Float);
            return self.further(reference, Kind::Float);
        }
        self.text.push(", ").word(Ty::new(Scalar::Float, count.max(2) + 1).name()).byte(b'(');
        let inst = &self.function[coordinates];
        if inst.op == Op::Vector && !self.plan[coordinates].has_variable() {
            self.components(self.function.list(inst), Scalar::Float);
        } else {
            self.argument_as(coordinates, Kind::Float);
        }
        self.call(if count == 1 { ", 0.0, " } else { ", " }, [(reference, Ty::FLOAT)]);
    }

    /// Writes an image, the coordinates and, if it has several, the sample.
    pub(super) fn texel(&mut self, inst: &Inst) {
        let (texture, operands) = self.texture_of(inst);
        self.array_element(inst.texture(), operands.element);
        self.further(operands.coordinates, Kind::Signed);
        if texture.multisample {
            self.level(operands.level);
        }
    }

    /// Writes a function's name and its first argument, the texture.
    fn open_texture_call(&mut self, name: &str, inst: &Inst) {
        let (texture, operands) = self.texture_of(inst);
        self.text.push(name).push(if operands.offset == Value::NONE { "(" } else { "Offset(" });
        match texture.kind {
            TextureKind::Separate(sampler) if texture.dimension != Dimension::Buffer => {
                self.require(Extension::NonUniformIndex);
                self.text.push("nonuniformEXT(").opaque_type("sampler", texture).byte(b'(');
                self.array_element(inst.texture(), operands.element);
                self.text.push(", ");
                self.array_element(sampler, operands.sampler_element);
                self.text.push("))");
            }
            _ => self.array_element(inst.texture(), operands.element),
        }
    }

    fn array_element(&mut self, texture: TextureId, element: Value) {
        self.text.word(&self.symbols.textures[usize::from(texture.0)]);
        let count = self.program[texture].count;
        if count == 1 {
            return;
        }
        if self.profile.features.descriptor_indexing && self.function.constant(element).is_none() {
            self.require(Extension::NonUniformIndex);
            if self.profile.api == Api::Vulkan {
                self.text.push("[nonuniformEXT(");
                self.argument_as(element, Kind::Integer);
                self.text.push(")]");
                return;
            }
        }
        self.index(element, count);
    }

    /// Writes an argument after a comma, if it is present.
    fn further(&mut self, value: Value, kind: Kind) {
        if value != Value::NONE {
            self.text.push(", ");
            self.argument_as(value, kind);
        }
    }

    /// Writes a level or a sample number after a comma: the first, if it is absent.
    fn level(&mut self, level: Value) {
        self.text.push(", ");
        self.argument(level, Ty::INT);
    }
}
