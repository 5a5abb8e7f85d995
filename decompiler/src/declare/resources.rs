//! Samplers, images, storage blocks, and shared and private memory.

use heaviside::{ComponentType, Dimension, Encoding, Format, Source};
use heaviside_dumps::SymbolKind;
use heaviside_ir::{Atomic, BufferId, Op, Program, Read, Space, Texture, TextureKind, Type};

use super::Declarer;
use super::interface::kind_and_sign;
use crate::Error;
use crate::tree::{Global, GlobalId, Kind, Role, Shader, Sign, Ty};

/// What a program does with the words of a buffer.
#[derive(Clone, Copy, Default)]
struct Traffic {
    /// How many more accesses are of floats than of integers.
    floats: i32,
    has_atomics: bool,
    has_signed_extremes: bool,
    has_unsigned_extremes: bool,
}

fn symbol_kind(texture: &Texture) -> SymbolKind {
    if texture.kind == TextureKind::Image { SymbolKind::Image } else { SymbolKind::Sampler }
}

fn memory_qualifiers(is_coherent: bool, is_volatile: bool, is_read_only: bool) -> String {
    let all = [(is_coherent, "coherent "), (is_volatile, "volatile "), (is_read_only, "readonly ")];
    all.iter().filter(|it| it.0).map(|it| it.1).collect()
}

impl Declarer<'_> {
    /// Notes the bindings that the convention gives, so that no other resource is given one of them.
    pub(crate) fn reserve_bindings(&mut self, program: &Program) {
        let textures =
            program.used_textures().map(|(_, it)| (symbol_kind(it), it.source, it.count));
        let buffers = program.used_buffers().map(|(_, it)| match it.space {
            Space::Uniform => (SymbolKind::UniformBlock, it.source, 1),
            _ => (SymbolKind::StorageBlock, it.source, 1),
        });
        for (kind, source, count) in textures.chain(buffers) {
            self.taken
                .extend(self.convention.binding(kind, source).map(|it| (kind, it + count - 1)));
        }
    }

    /// A global for each texture and image that the program uses.
    pub(crate) fn textures(
        &mut self,
        shader: &mut Shader,
        program: &Program,
    ) -> Result<Vec<Option<GlobalId>>, Error> {
        let mut globals = vec![None; program.textures.len()];
        let mut used: Vec<_> = program.used_textures().collect();
        used.sort_by_key(|(_, it)| {
            (symbol_kind(it), self.convention.binding(symbol_kind(it), it.source))
        });
        for (id, texture) in used {
            if !matches!(texture.source, Source::Handle { .. }) {
                return Err(Error::Inexpressible("a texture handle that is computed"));
            }
            let (kind, access) =
                (symbol_kind(texture), program.usage.textures[usize::from(id.0)].access);
            let bound = self.bind(kind, texture.source, texture.count);
            let is_image = kind == SymbolKind::Image;
            let mut layout = format!("binding = {}", bound.binding);
            let mut qualifiers = String::new();
            if is_image {
                qualifiers = memory_qualifiers(texture.coherent, texture.volatile, !access.written);
                match texture.format {
                    Some(format) => layout += &format!(", {}", format_name(format)),
                    None if access.read
                        && program.main.insts.iter().any(|it| {
                            it.op.is_texture_access()
                                && it.texture() == id
                                && !matches!(it.op, Op::TextureSize | Op::TextureSamples)
                        }) =>
                    {
                        shader.extensions.push("GL_EXT_shader_image_load_formatted")
                    }
                    None => qualifiers += "writeonly ",
                }
            }
            let name = match self.known_name(kind, &bound) {
                Some(name) => self.namer.safe(name),
                None => self.namer.fresh(&format!(
                    "{}{}",
                    if is_image { "img" } else { "tex" },
                    bound.binding
                )),
            };
            let role = Role::Qualified(format!("layout({layout}) {qualifiers}uniform"));
            let (_, sign) = kind_and_sign(texture.component_type);
            shader.bindings.push((texture.source, bound.binding));
            globals[usize::from(id.0)] = Some(shader.declare(Global {
                opaque_type: Some(opaque_type(texture)),
                length: (texture.count > 1).then_some(texture.count),
                remark: bound.remark,
                ..Global::new(name, role, Ty::new(Kind::Opaque, 1), sign)
            }));
        }
        Ok(globals)
    }

    /// A global for each buffer that the program uses, but for the constant buffers.
    pub(crate) fn buffers(
        &mut self,
        shader: &mut Shader,
        program: &Program,
    ) -> Result<Vec<Option<GlobalId>>, Error> {
        let mut traffic = vec![Traffic::default(); program.buffers.len()];
        let functions = program.helpers.iter().chain([&program.main]);
        for (function, inst) in functions.flat_map(|it| it.insts.iter().map(move |inst| (it, inst)))
        {
            // The IR sees only words in memory, so their type shows where they come from and go.
            for (position, operand) in function.operands(inst).enumerate() {
                if function[operand].op == Op::Load && inst.op.read(position) != Read::Any {
                    let is_float = inst.read_type(inst.op.read(position), Type::U32).is_float();
                    traffic[usize::from(function[operand].buffer().0)].floats +=
                        if is_float { 1 } else { -1 };
                }
            }
            if matches!(inst.op, Op::Load | Op::Store | Op::Atomic | Op::CompareSwap) {
                let entry = &mut traffic[usize::from(inst.buffer().0)];
                let atomic = (inst.op == Op::Atomic).then(|| inst.atomic());
                if inst.op == Op::Store && function.constant(inst.operand(1)).is_none() {
                    entry.floats += if function[inst.operand(1)].ty.is_float() { 1 } else { -1 };
                }
                entry.has_atomics |= matches!(inst.op, Op::Atomic | Op::CompareSwap);
                entry.has_signed_extremes |= matches!(atomic, Some(Atomic::SMin | Atomic::SMax));
                entry.has_unsigned_extremes |= matches!(atomic, Some(Atomic::UMin | Atomic::UMax));
            }
        }
        let mut globals = vec![None; program.buffers.len()];
        for (id, buffer) in program.used_buffers() {
            if matches!(buffer.space, Space::Storage | Space::Shared | Space::Private) {
                let position = usize::from(id.0);
                globals[position] = Some(self.words(shader, program, id, traffic[position]));
            }
        }
        Ok(globals)
    }

    fn words(
        &mut self,
        shader: &mut Shader,
        program: &Program,
        id: BufferId,
        traffic: Traffic,
    ) -> GlobalId {
        let buffer = &program[id];
        let ty = if traffic.floats > 0 && !traffic.has_atomics { Ty::FLOAT } else { Ty::INT };
        let sign = match traffic {
            Traffic { has_unsigned_extremes: true, .. } => Sign::Unsigned,
            Traffic { has_signed_extremes: true, .. } => Sign::Signed,
            _ => Sign::Either,
        };
        if buffer.space != Space::Storage {
            let is_shared = buffer.space == Space::Shared;
            let bytes = match is_shared {
                true => {
                    buffer.bytes.min(self.guest.state().shared_memory_size.next_multiple_of(16))
                }
                false => buffer.bytes,
            };
            let name = self.namer.fresh(if is_shared { "shared_words" } else { "local_words" });
            let global = Global::new(name, Role::Array { is_shared }, ty, sign);
            return shader.declare(Global { length: Some(bytes.div_ceil(4).max(1)), ..global });
        }
        let bound = self.bind(SymbolKind::StorageBlock, buffer.source, 1);
        let known = self.known_name(SymbolKind::StorageBlock, &bound);
        let names = self.block_names(known, "storage", bound.binding);
        let name = format!("{}.words", names[1].as_deref().unwrap_or_default());
        let memory =
            memory_qualifiers(buffer.coherent, buffer.volatile, !program.writes_global_memory());
        let qualifiers = format!("layout(std430, binding = {}) {memory}buffer", bound.binding);
        let block = shader.add_block(qualifiers, names, bound.remark);
        shader.bindings.push((buffer.source, bound.binding));
        shader.declare(Global {
            length: Some(0),
            ..Global::new(name, Role::Words { block }, ty, sign)
        })
    }
}

fn opaque_type(texture: &Texture) -> String {
    let prefix = match texture.component_type {
        ComponentType::Float => "",
        ComponentType::Uint => "u",
        ComponentType::Sint => "i",
    };
    let stem = if texture.kind == TextureKind::Image { "image" } else { "sampler" };
    let shape = match texture.dimension {
        Dimension::D1 | Dimension::D1Array => "1D",
        Dimension::D2 | Dimension::D2Array if texture.multisample => "2DMS",
        Dimension::D2 | Dimension::D2Array => "2D",
        Dimension::D3 => "3D",
        Dimension::Cube | Dimension::CubeArray => "Cube",
        Dimension::Buffer => "Buffer",
    };
    let array = if texture.dimension.is_array() { "Array" } else { "" };
    format!("{prefix}{stem}{shape}{array}{}", if texture.shadow { "Shadow" } else { "" })
}

fn format_name(format: Format) -> String {
    let channels = match format.bits() {
        [11, ..] => return "r11f_g11f_b10f".to_owned(),
        [10, ..] => "rgb10_a2".to_owned(),
        [bits, ..] => format!("{}{bits}", &"rgba"[..format.components()]),
    };
    channels
        + match format.encoding() {
            Encoding::Unorm => "",
            Encoding::Snorm => "_snorm",
            Encoding::Uint => "ui",
            Encoding::Sint => "i",
            Encoding::Float => "f",
        }
}
