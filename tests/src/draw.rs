//! Graphics tests.

use bytemuck::NoUninit;
use heaviside::{Format, IndexSize, Profile, ProgramKind, Stage};
use heaviside_dumps::case::{self, Attribute, Blob, Description, Indices, Topology};

use crate::{Host, Run, Scene, Work};

const FULL_SCREEN: &str = include_str!("full_screen.s");

/// The [`Work`] of a [`Draw`].
pub struct Graphics;

impl Work for Graphics {
    const STAGES: &[Stage] = Stage::ALL.split_at(Stage::Compute as usize).0;
}

/// A graphics pipeline and its resources.
pub type Draw = Scene<Graphics>;

impl Default for Draw {
    fn default() -> Self {
        Self::new()
    }
}

impl Draw {
    /// A triangle that covers one `rgba32_float` target of 4 by 4 pixels, at depth 0.5. Generic
    /// attribute 0 runs from (0, 0) to (1, 1) across the target.
    pub fn new() -> Self {
        let draw = Some(case::Draw::new(Topology::Triangles, 3, [4, 4, 1]));
        let scene = Self::with(Description { draw, ..Description::default() });
        scene.stage(Stage::Vertex, FULL_SCREEN).targets(&[Format::Rgba32Float])
    }

    /// Sets the assembly of a [`Stage`], or of [`ProgramKind::VertexA`].
    pub fn stage(self, program: impl Into<ProgramKind>, assembly: &str) -> Self {
        self.program(program.into(), assembly.into())
    }

    /// Changes any field of the draw.
    pub fn draw(mut self, change: impl FnOnce(&mut case::Draw)) -> Self {
        change(self.description.draw.as_mut().unwrap());
        self
    }

    /// Sets the width and the height of the targets.
    pub fn size(self, width: u32, height: u32) -> Self {
        self.draw(|draw| draw.size = [width, height, draw.size[2]])
    }

    /// Sets the colour targets.
    pub fn targets(self, formats: &[Format]) -> Self {
        self.draw(|draw| draw.color_targets = formats.to_vec())
    }

    /// Sets what is drawn.
    pub fn vertices(self, topology: Topology, count: u32) -> Self {
        self.draw(|draw| (draw.topology, draw.vertex_count) = (topology, count))
    }

    /// Adds a vertex attribute.
    pub fn attribute<T: NoUninit>(mut self, location: u8, format: Format, values: &[T]) -> Self {
        let data = Blob::append(&mut self.data, bytemuck::cast_slice(values));
        let attribute = Attribute { location, format, data, per_instance: false, scaled: false };
        self.draw(|draw| draw.attributes.push(attribute))
    }

    /// Draws through an index buffer.
    pub fn indices(
        mut self,
        size: IndexSize,
        indices: &[u32],
        restart: Option<u32>,
        base_vertex: i32,
    ) -> Self {
        let bytes =
            indices.iter().flat_map(|index| index.to_le_bytes().into_iter().take(size as usize));
        let data = Blob::append(&mut self.data, &Vec::from_iter(bytes));
        self.draw(|draw| draw.indices = Some(Indices { size, data, restart, base_vertex }))
    }

    /// Runs on the system's driver.
    #[track_caller]
    pub fn run(&self, profile: &Profile) -> Run {
        self.run_on(Host::System, profile)
    }
}
