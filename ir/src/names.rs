//! The names of resources and variables, which both back ends and the resource table share.

use crate::{
    BufferId, BuiltIn, ConstantAddress, Direction, Program, Rate, Semantic, Source, Space, Stage,
    TextureId, TextureKind, Variable,
};

/// A short ASCII identifier that needs no allocation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Name {
    bytes: [u8; Self::CAPACITY],
    length: u8,
}

impl Name {
    /// No name is longer.
    pub const CAPACITY: usize = 31;

    /// The characters.
    #[inline]
    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes[..usize::from(self.length)]
    }

    /// The text.
    #[inline]
    pub fn as_str(&self) -> &str {
        str::from_utf8(self.as_bytes()).expect("names are built from ASCII")
    }

    /// A name for the type of the block that has this name, where the two must differ.
    pub fn of_block(mut self) -> Self {
        self.bytes[0].make_ascii_uppercase();
        self
    }

    #[inline(always)]
    fn push(&mut self, text: &str) {
        self.bytes[usize::from(self.length)..][..text.len()].copy_from_slice(text.as_bytes());
        self.length += text.len() as u8;
    }

    #[inline]
    fn push_number<const BASE: u16>(&mut self, mut number: u16) {
        let start = usize::from(self.length);
        self.length += number.checked_ilog(BASE).unwrap_or(0) as u8 + 1;
        for digit in self.bytes[start..usize::from(self.length)].iter_mut().rev() {
            *digit = b"0123456789abcdef"[usize::from(number % BASE)];
            number /= BASE;
        }
    }

    /// Starts the name of a binding. OpenGL links those of all stages into one namespace.
    fn of_stage(stage: Stage) -> Self {
        let mut name = Self::default();
        match stage {
            Stage::Vertex => name.push("vs_"),
            Stage::TessControl => name.push("tc_"),
            Stage::TessEval => name.push("te_"),
            Stage::Geometry => name.push("gs_"),
            Stage::Fragment => name.push("fs_"),
            Stage::Compute => name.push("cs_"),
        }
        name
    }

    fn push_address(&mut self, address: ConstantAddress) {
        self.push("c");
        self.push_number::<10>(address.bank.into());
        self.push("_");
        self.push_number::<16>(address.offset);
    }

    fn push_source(&mut self, source: Source) {
        match source {
            Source::Bank(bank) => {
                self.push("c");
                self.push_number::<10>(bank.into());
            }
            Source::Descriptor(address) | Source::Pointer(address) => {
                self.push("buf_");
                self.push_address(address);
            }
            Source::Handle { location, .. } if location.first.as_constant().is_some() => {
                self.push("pool");
                self.push_number::<10>(location.first.address.offset);
            }
            Source::Handle { location, .. } => self.push_address(location.first.address),
            Source::TexturePool | Source::SamplerPool => self.push("pool"),
            Source::Support => self.push("support"),
            Source::MemoryMap => self.push("memory_map"),
            Source::Lock => self.push("lock"),
            Source::WorkgroupScratch(_) => self.push("workgroup_scratch"),
            Source::Internal => self.push("scratch"),
            Source::Draw(buffer) => {
                let (name, number) = buffer.name();
                self.push(name);
                number.into_iter().for_each(|number| self.push_number::<10>(number.into()));
            }
        }
    }

    fn numbered(mut self, namesakes: u16) -> Self {
        if namesakes != 0 {
            self.push("_");
            self.push_number::<10>(namesakes);
        }
        self
    }
}

impl Program {
    /// The name of a buffer, such as `fs_c3` for a bank or `cs_buf_c0_310` for a descriptor's memory.
    pub fn buffer_name(&self, id: BufferId) -> Name {
        let buffer = &self[id];
        let mut name = Name::default();
        match buffer.space {
            Space::Shared => name.push("smem"),
            Space::Private => name.push("lmem"),
            Space::Device => name.push("device"),
            Space::Uniform | Space::Storage | Space::PushConstants(_) => {
                name = Name::of_stage(self.stage);
                name.push_source(buffer.source);
                return name.numbered(buffer.namesakes);
            }
        }
        let earlier = &self.buffers[..usize::from(id.0)];
        name.numbered(earlier.iter().filter(|other| other.space == buffer.space).count() as u16)
    }

    /// The name of a texture, an image or a sampler, such as `fs_tex_c2_20`: its handle's bank and
    /// hexadecimal offset.
    pub fn texture_name(&self, id: TextureId) -> Name {
        let texture = &self[id];
        let mut name = Name::of_stage(self.stage);
        match texture.kind {
            TextureKind::Combined | TextureKind::Separate(_) => name.push("tex_"),
            TextureKind::Sampler => name.push("smp_"),
            TextureKind::Image => name.push("img_"),
        }
        name.push_source(texture.source);
        name.numbered(texture.namesakes)
    }
}

impl Variable {
    /// The name, such as `in2`, `out0_z` for one that starts at a component, or `gl_Position`.
    pub fn name(&self) -> Name {
        let mut name = Name::default();
        match self.semantic {
            Semantic::BuiltIn(built_in) => name.push(built_in.name()),
            Semantic::SecondBlendSource => name.push("out0_second"),
            Semantic::Location { location, component } => {
                if self.rate == Rate::Patch {
                    name.push("patch_");
                }
                match self.direction {
                    Direction::Input => name.push("in"),
                    Direction::Output => name.push("out"),
                }
                name.push_number::<10>(location.into());
                if component != 0 {
                    name.push(["_x", "_y", "_z", "_w"][usize::from(component & 3)]);
                }
            }
        }
        name
    }
}

impl BuiltIn {
    /// The name that Vulkan's GLSL gives it.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Position => "gl_Position",
            Self::PointSize => "gl_PointSize",
            Self::ClipDistance => "gl_ClipDistance",
            Self::CullDistance => "gl_CullDistance",
            Self::Layer => "gl_Layer",
            Self::ViewportIndex => "gl_ViewportIndex",
            Self::ViewportMask => "gl_ViewportMask",
            Self::PrimitiveId => "gl_PrimitiveID",
            Self::VertexIndex => "gl_VertexIndex",
            Self::InstanceIndex => "gl_InstanceIndex",
            Self::InstanceId => "gl_InstanceID",
            Self::BaseVertex => "gl_BaseVertexARB",
            Self::BaseInstance => "gl_BaseInstanceARB",
            Self::DrawIndex => "gl_DrawIDARB",
            Self::InvocationId => "gl_InvocationID",
            Self::PatchVertices => "gl_PatchVerticesIn",
            Self::TessLevelOuter => "gl_TessLevelOuter",
            Self::TessLevelInner => "gl_TessLevelInner",
            Self::TessCoord => "gl_TessCoord",
            Self::FragCoord => "gl_FragCoord",
            Self::PointCoord => "gl_PointCoord",
            Self::FrontFacing => "gl_FrontFacing",
            Self::SampleId => "gl_SampleID",
            Self::SamplePosition => "gl_SamplePosition",
            Self::SampleMask => "gl_SampleMask",
            Self::FragDepth => "gl_FragDepth",
            Self::HelperInvocation => "gl_HelperInvocation",
            Self::LocalInvocationId => "gl_LocalInvocationID",
            Self::LocalInvocationIndex => "gl_LocalInvocationIndex",
            Self::WorkgroupId => "gl_WorkGroupID",
            Self::NumWorkgroups => "gl_NumWorkGroups",
            Self::SubgroupLocalInvocationId => "gl_SubgroupInvocationID",
            Self::SubgroupSize => "gl_SubgroupSize",
            Self::SubgroupId => "gl_SubgroupID",
        }
    }
}
