//! What a stage reads from the one before it and hands to the one after.

use serde::{Deserialize, Serialize};

use crate::{ComponentType, Type};

/// An index into [`Program::variables`](crate::Program::variables).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct VariableId(pub u16);

/// Whether a variable is read from the previous stage or written for the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs, reason = "the names are the documentation")]
pub enum Direction {
    Input,
    Output,
}

/// A variable that the host defines, named and meant as in SPIR-V.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs, reason = "the SPIR-V specification defines each")]
pub enum BuiltIn {
    Position,
    PointSize,
    ClipDistance,
    Layer,
    ViewportIndex,
    ViewportMask,
    PrimitiveId,
    /// Includes the base vertex, on both APIs.
    VertexIndex,
    /// Includes the base instance; Vulkan only.
    InstanceIndex,
    /// Excludes the base instance; OpenGL only.
    InstanceId,
    BaseVertex,
    BaseInstance,
    DrawIndex,
    InvocationId,
    PatchVertices,
    TessLevelOuter,
    TessLevelInner,
    TessCoord,
    FragCoord,
    PointCoord,
    FrontFacing,
    SampleId,
    SamplePosition,
    SampleMask,
    FragDepth,
    HelperInvocation,
    LocalInvocationId,
    LocalInvocationIndex,
    WorkgroupId,
    NumWorkgroups,
    SubgroupLocalInvocationId,
    SubgroupSize,
    SubgroupId,
    CullDistance,
}

/// What a variable is connected to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Semantic {
    /// A vertex attribute, a varying or a colour target.
    Location {
        /// The first location that it occupies.
        location: u8,
        /// The first component that it occupies there.
        component: u8,
    },
    /// The second colour of dual-source blending: location 0, index 1.
    SecondBlendSource,
    /// A variable of the host's.
    BuiltIn(BuiltIn),
}

/// How a fragment input varies across a primitive.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Interpolation {
    /// With perspective correction; also the value for variables that are not interpolated.
    #[default]
    Perspective,
    /// Linearly on the screen.
    Linear,
    /// Not at all.
    Flat,
}

/// How many copies of a variable an invocation sees.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Rate {
    /// One of its own.
    #[default]
    Invocation,
    /// One for each vertex of the patch or primitive: accesses have a vertex operand.
    Vertex,
    /// One that the whole patch shares.
    Patch,
}

/// Where transform feedback records an output.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Capture {
    /// The feedback buffer.
    pub buffer: u8,
    /// Bytes from one vertex to the next.
    pub stride: u16,
    /// Bytes from the start of the vertex.
    pub offset: u16,
}

/// An input or an output of a stage.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Variable {
    /// Input or output.
    pub direction: Direction,
    /// What it is connected to.
    pub semantic: Semantic,
    /// How its components are declared.
    pub component_type: ComponentType,
    /// The number of components of one element, 1 to 4.
    pub components: u8,
    /// The number of elements if it is an array: accesses then have an element operand.
    pub elements: Option<u8>,
    /// For each component, the guest's attribute address divided by 4; 0 where it has none.
    /// A patch variable's addresses are in the patch's own space.
    #[serde(default)]
    pub attributes: [u8; 4],
    /// How many copies there are.
    pub rate: Rate,
    /// How it is interpolated.
    pub interpolation: Interpolation,
    /// The geometry stream of an output.
    pub stream: u8,
    /// Where transform feedback records it.
    pub capture: Option<Capture>,
    /// Declared even when unused, because the neighbouring stage expects it.
    pub required: bool,
}

impl Variable {
    /// A variable at the start of a location.
    pub const fn at_location(
        direction: Direction,
        location: u8,
        component_type: ComponentType,
        components: u8,
    ) -> Self {
        let semantic = Semantic::Location { location, component: 0 };
        Self::new(direction, semantic, component_type, components, None)
    }

    /// A variable of the host's, with the shape that GLSL gives it. Clip distances start with eight elements.
    pub const fn built_in(direction: Direction, built_in: BuiltIn) -> Self {
        use BuiltIn::*;
        use ComponentType::{Float, Sint, Uint};
        let (component_type, components, elements) = match built_in {
            Position | FragCoord => (Float, 4, None),
            TessCoord => (Float, 3, None),
            PointCoord | SamplePosition => (Float, 2, None),
            PointSize | FragDepth => (Float, 1, None),
            ClipDistance | CullDistance => (Float, 1, Some(8)),
            TessLevelOuter => (Float, 1, Some(4)),
            TessLevelInner => (Float, 1, Some(2)),
            SampleMask | ViewportMask => (Sint, 1, Some(1)),
            LocalInvocationId | WorkgroupId | NumWorkgroups => (Uint, 3, None),
            LocalInvocationIndex | SubgroupLocalInvocationId | SubgroupSize | SubgroupId => {
                (Uint, 1, None)
            }
            _ => (Sint, 1, None),
        };
        let mut variable =
            Self::new(direction, Semantic::BuiltIn(built_in), component_type, components, elements);
        if matches!(built_in, TessLevelOuter | TessLevelInner) {
            variable.rate = Rate::Patch;
        }
        variable
    }

    const fn new(
        direction: Direction,
        semantic: Semantic,
        component_type: ComponentType,
        components: u8,
        elements: Option<u8>,
    ) -> Self {
        Self {
            direction,
            semantic,
            component_type,
            components,
            elements,
            attributes: [0; 4],
            rate: Rate::Invocation,
            interpolation: Interpolation::Perspective,
            stream: 0,
            capture: None,
            required: false,
        }
    }

    /// The IR type of one element.
    pub const fn ty(&self) -> Type {
        match self.semantic {
            Semantic::BuiltIn(BuiltIn::FrontFacing | BuiltIn::HelperInvocation) => Type::Bool,
            _ => self.component_type.ir_type(self.components as usize),
        }
    }
}
