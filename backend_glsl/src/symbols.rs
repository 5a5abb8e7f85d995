//! What the code calls each global, and what it has asked of each so far.

use heaviside_ir::{
    Api, BuiltIn, Direction, Name, Profile, Program, Semantic, Space, Stage, Type, Variable, refill,
};

use crate::extensions::{Extensions, has_khr_subgroups};
use crate::text::{Text, Word};
use crate::types::Ty;

/// The length of `fs_` and its like.
const STAGE_PREFIX: usize = 3;

/// A global's name.
pub type Identifier = Word<32>;

/// A buffer as the code sees it.
#[derive(Clone, Copy, Debug, Default)]
pub struct BufferSymbol {
    /// The name that the resource table gives it.
    pub block: Name,
    /// The block's instance, which is private to the stage and so needs no prefix, or the array.
    pub name: Identifier,
    /// Whether the code uses the macro that reads its words as floats.
    pub read_as_floats: bool,
    /// Whether it reads them in any other way.
    pub read_as_words: bool,
}

/// An input or an output as the code sees it.
#[derive(Clone, Copy, Debug, Default)]
pub struct VariableSymbol {
    pub name: Identifier,
    /// The type of one element.
    pub ty: Ty,
    /// Whether operations that must not be contracted rely on its being declared `precise`.
    pub precise: bool,
}

/// The globals; the vectors run parallel to the program's.
#[derive(Debug, Default)]
pub struct Symbols {
    pub buffers: Vec<BufferSymbol>,
    pub textures: Vec<Identifier>,
    pub variables: Vec<VariableSymbol>,
    pub extensions: Extensions,
    /// A bit for the width of each vector whose `fma` has a wrapper.
    pub wrapped_widths: u8,
    /// Whether the program writes any storage buffer, and whether it writes one of those or an image.
    pub writes_buffers: bool,
    pub writes_memory: bool,
}

impl Symbols {
    /// Names what the program uses.
    pub fn reset(&mut self, program: &Program, profile: &Profile) {
        refill(&mut self.buffers, program.buffers.len(), BufferSymbol::default());
        refill(&mut self.textures, program.textures.len(), Identifier::default());
        refill(&mut self.variables, program.variables.len(), VariableSymbol::default());
        self.extensions = Extensions::default();
        self.wrapped_widths = 0;
        self.writes_buffers = program.writes_global_memory();
        self.writes_memory =
            self.writes_buffers || program.usage.textures.iter().any(|usage| usage.access.written);
        for (id, buffer) in program.used_buffers() {
            let is_block = !matches!(buffer.space, Space::Shared | Space::Private | Space::Device);
            let start = if is_block { STAGE_PREFIX } else { 0 };
            let symbol = &mut self.buffers[usize::from(id.0)];
            symbol.block = program.buffer_name(id);
            symbol.name = Word::new(&symbol.block.as_bytes()[start..]);
        }
        for (id, _) in program.used_textures() {
            self.textures[usize::from(id.0)] = Word::new(program.texture_name(id).as_bytes());
        }
        for (id, variable) in program.used_variables() {
            let symbol = &mut self.variables[usize::from(id.0)];
            symbol.name = match local_name(variable, program.stage, profile) {
                Some(name) => Word::new(name.as_bytes()),
                // It has no location, so both stages must call it the same.
                None if program.shares_location(variable) => Word::new(
                    Variable { direction: Direction::Output, ..*variable }.name().as_bytes(),
                ),
                None => Word::new(variable.name().as_bytes()),
            };
            symbol.ty = match variable.ty() {
                Type::Bool => Ty::BOOL,
                ty => Ty::of(ty).with(variable.component_type.into()),
            };
        }
    }
}

/// The name of a built-in where it depends on the stage, the direction or the API.
fn local_name(variable: &Variable, stage: Stage, profile: &Profile) -> Option<&'static str> {
    let Semantic::BuiltIn(built_in) = variable.semantic else { return None };
    let is_input = variable.direction == Direction::Input;
    Some(match built_in {
        BuiltIn::VertexIndex if profile.api == Api::OpenGl => "gl_VertexID",
        BuiltIn::PrimitiveId if is_input && stage == Stage::Geometry => "gl_PrimitiveIDIn",
        BuiltIn::SampleMask if is_input => "gl_SampleMaskIn",
        BuiltIn::SubgroupSize if !has_khr_subgroups(profile) => "gl_SubGroupSizeARB",
        BuiltIn::SubgroupLocalInvocationId if !has_khr_subgroups(profile) => {
            "gl_SubGroupInvocationARB"
        }
        _ => return None,
    })
}

/// The type as which a buffer in this space holds the elements that are accessed as `ty`.
pub fn element_type(space: Space, ty: Type, profile: &Profile) -> Type {
    let has_typed_views = match space {
        Space::Storage => profile.features.descriptor_aliasing,
        space => space == Space::Device,
    };
    if has_typed_views { ty } else { ty.as_integer() }
}

impl Text {
    /// Appends what tells one view of a buffer from the others: nothing for plain words.
    pub fn view_suffix(&mut self, element: Ty) -> &mut Self {
        if element == Ty::UINT { self } else { self.byte(b'_').word(element.name()) }
    }
}
