//! Inputs and outputs.

use heaviside::{
    BuiltIn, ComponentType, Direction, Interpolation, ProgramKind, Rate, Semantic, Stage, Variable,
};
use heaviside_dumps::SymbolKind;
use heaviside_ir::Program;

use super::Declarer;
use super::members::parse_type;
use crate::input::header;
use crate::tree::{Global, GlobalId, Kind, Role, Shader, Sign, Ty};

/// The first attribute word of a patch, and how far into those its location 0 starts.
const PATCH: u16 = 256;
const PATCH_GENERICS: u8 = 8;
const PATCH_LOCATIONS: u8 = 30;
/// The first word of location 0 of a vertex.
const GENERICS: u32 = 32;
const PER_VERTEX: [(BuiltIn, &str); 4] = [
    (BuiltIn::Position, "vec4"),
    (BuiltIn::PointSize, "float"),
    (BuiltIn::ClipDistance, "float"),
    (BuiltIn::CullDistance, "float"),
];

/// The global that stands for one of the IR's variables.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Port {
    pub(crate) global: GlobalId,
    /// A bit for each component that is worth a store. The others only ever get their defaults.
    pub(crate) stored: u8,
}

pub(super) fn kind_and_sign(component_type: ComponentType) -> (Kind, Sign) {
    match component_type {
        ComponentType::Float => (Kind::Float, Sign::Either),
        ComponentType::Uint => (Kind::Int, Sign::Unsigned),
        ComponentType::Sint => (Kind::Int, Sign::Signed),
    }
}

impl Declarer<'_> {
    /// A port for each variable that the program uses.
    pub(crate) fn interface(
        &mut self,
        shader: &mut Shader,
        program: &Program,
    ) -> Vec<Option<Port>> {
        let mut ports = vec![None; program.variables.len()];
        let mut variables: Vec<_> = program.used_variables().collect();
        variables.sort_by_key(|(_, it)| (it.direction == Direction::Output, location(it)));
        for &(id, variable) in &variables {
            ports[usize::from(id.0)] = Some(match variable.semantic {
                Semantic::BuiltIn(built_in) => {
                    Port { global: built_in_global(shader, built_in, variable), stored: 0xf }
                }
                _ => self.located(shader, variable),
            });
        }
        redeclare_built_ins(shader, variables.iter().map(|it| it.1));
        ports
    }

    /// A bit for each component of a variable that a stage says it reads, or writes.
    fn listed(&self, stage: Stage, direction: Direction, variable: &Variable) -> u8 {
        let first = (stage == Stage::Vertex).then_some(ProgramKind::VertexA);
        let headers =
            first.into_iter().chain([stage.into()]).filter_map(|it| header(self.guest, it));
        headers.fold(0, |mask, header| {
            let words = variable.attributes.iter().take(variable.components.into()).zip(0..);
            words.fold(mask, |mask, (&word, lane)| {
                let is_listed = match direction {
                    Direction::Input => header.reads_attribute(4 * u32::from(word)),
                    Direction::Output => header.writes_attribute(4 * u32::from(word)),
                };
                mask | u8::from(is_listed) << lane
            })
        })
    }

    /// The components that pass in a variable, and its width. Both of its stages must agree on
    /// that, so it is the whole vector unless both are known.
    fn extent(&self, stage: Stage, variable: &Variable) -> (u8, usize) {
        let (direction, whole) = (variable.direction, usize::from(variable.components));
        let is_varying = !matches!(
            (stage, direction),
            (Stage::Vertex, Direction::Input) | (Stage::Fragment, Direction::Output)
        );
        let has = |it: &Stage| self.guest.program_address((*it).into()).is_some();
        if let (Rate::Patch, Some(stored)) = (variable.rate, &self.stored_words) {
            let is_stored = |word: &u8| stored.contains(&(PATCH + u16::from(*word)));
            return (
                if variable.attributes[..whole].iter().any(is_stored) { 0xf } else { 0 },
                whole,
            );
        } else if !is_varying || variable.rate == Rate::Patch || variable.capture.is_some() {
            return (0xf, whole);
        }
        let (other, opposite) = match direction {
            Direction::Input => {
                (Stage::ALL.into_iter().filter(has).rfind(|&it| it < stage), Direction::Output)
            }
            Direction::Output => {
                (Stage::ALL.into_iter().filter(has).find(|&it| it > stage), Direction::Input)
            }
        };
        let own = self.listed(stage, direction, variable);
        let both = own | other.map_or(0, |other| self.listed(other, opposite, variable));
        // A pass-through geometry program forwards what its header does not list.
        if both == 0
            || has(&Stage::Geometry)
                && header(self.guest, ProgramKind::Geometry).is_some_and(|it| it.passthrough())
        {
            return (0xf, whole);
        }
        (both, if other.is_some() { both.ilog2() as usize + 1 } else { whole })
    }

    /// Whether the vertices of a patch use a location. The source then gave the patch's variable
    /// of that number none, and the two stages matched it by name.
    fn is_vertex_location(&self, stage: Stage, location: u32) -> bool {
        let addresses = || (0..4).map(|word| 4 * (GENERICS + 4 * location + word));
        match header(self.guest, ProgramKind::TessControl) {
            Some(control) => addresses().any(|it| control.writes_attribute(it)),
            None => header(self.guest, stage.into())
                .is_some_and(|own| addresses().any(|it| own.reads_attribute(it))),
        }
    }

    fn located(&mut self, shader: &mut Shader, variable: &Variable) -> Port {
        let (stage, location) = (shader.stage, location(variable));
        let is_output = variable.direction == Direction::Output;
        let (symbol_kind, keyword) =
            if is_output { (SymbolKind::Output, "out") } else { (SymbolKind::Input, "in") };
        let is_second = variable.semantic == Semantic::SecondBlendSource;
        let (stored, width) = self.extent(stage, variable);
        let (kind, sign) = kind_and_sign(variable.component_type);
        let recorded = self.symbols.all(symbol_kind, location).find_map(|symbol| {
            let value_type = symbol.value_type.as_ref().filter(|it| it.length.is_none())?;
            parse_type(&value_type.name).filter(|(ty, _)| ty.columns == 1 && ty.kind != Kind::Bool)
        });
        let (ty, sign) = recorded.unwrap_or((Ty::new(kind, width), sign));

        let mut layout = format!("location = {location}");
        if is_second {
            layout += ", index = 1";
        }
        if let Semantic::Location { component: component @ 1.., .. } = variable.semantic {
            layout += &format!(", component = {component}");
        }
        if variable.stream != 0 {
            layout += &format!(", stream = {}", variable.stream);
        }
        if let Some(it) = variable.capture {
            layout += &format!(
                ", xfb_buffer = {}, xfb_stride = {}, xfb_offset = {}",
                it.buffer, it.stride, it.offset
            );
        }
        let qualifier = match variable.interpolation {
            _ if variable.rate == Rate::Patch => "patch ",
            _ if stage != Stage::Fragment || is_output => "",
            Interpolation::Perspective if ty.kind == Kind::Float => "",
            Interpolation::Linear if ty.kind == Kind::Float => "noperspective ",
            _ => "flat ",
        };
        let stem = match variable.rate {
            Rate::Patch => "patch",
            _ if is_second => "second_color",
            _ if is_output && stage == Stage::Fragment => "color",
            _ => keyword,
        };
        let name = match self.symbols.name(symbol_kind, location).filter(|_| !is_second) {
            Some(name) => self.namer.safe(name),
            None => self.namer.fresh(&format!("{stem}{location}")),
        };
        let role = Role::Qualified(match variable.rate {
            Rate::Patch if self.is_vertex_location(stage, location) => format!("patch {keyword}"),
            _ => format!("layout({layout}) {qualifier}{keyword}"),
        });
        let global = shader.declare(Global {
            length: (variable.rate == Rate::Vertex)
                .then_some(0)
                .or(variable.elements.map(u32::from)),
            is_output,
            plain_name: is_output.then(|| format!("{stem}{location}")),
            is_required: is_output && stored != 0,
            ..Global::new(name, role, ty, sign)
        });
        Port { global, stored: stored & ((1 << ty.lanes) - 1) }
    }

    /// A built-in input that the IR has no variable for.
    pub(crate) fn built_in(shader: &mut Shader, name: &str, ty: Ty, sign: Sign) -> GlobalId {
        match shader.globals.iter().position(|it| it.role == Role::BuiltIn && it.name == name) {
            Some(known) => GlobalId(known as u32),
            None => shader.declare(Global::new(name, Role::BuiltIn, ty, sign)),
        }
    }

    pub(crate) fn built_in_input(shader: &mut Shader, built_in: BuiltIn) -> GlobalId {
        built_in_global(shader, built_in, &Variable::built_in(Direction::Input, built_in))
    }
}

/// The location in the source.
fn location(variable: &Variable) -> u32 {
    let Semantic::Location { location, .. } = variable.semantic else { return 0 };
    let word = variable.attributes[0];
    u32::from(match variable.rate {
        Rate::Patch if (PATCH_GENERICS..PATCH_GENERICS + 4 * PATCH_LOCATIONS).contains(&word) => {
            (word - PATCH_GENERICS) / 4
        }
        _ => location,
    })
}

fn built_in_global(shader: &mut Shader, built_in: BuiltIn, variable: &Variable) -> GlobalId {
    use BuiltIn::*;
    let (stage, is_output) = (shader.stage, variable.direction == Direction::Output);
    shader.extensions.extend(match built_in {
        BaseVertex | BaseInstance | DrawIndex => Some("GL_ARB_shader_draw_parameters"),
        Layer | ViewportIndex if is_output && stage != Stage::Geometry => {
            Some("GL_ARB_shader_viewport_layer_array")
        }
        ViewportMask => Some("GL_NV_viewport_array2"),
        _ => None,
    });
    let name = match built_in {
        VertexIndex => "gl_VertexID",
        PrimitiveId if stage == Stage::Geometry && !is_output => "gl_PrimitiveIDIn",
        SampleMask if !is_output => "gl_SampleMaskIn",
        _ => built_in.name(),
    };
    let (kind, sign) = kind_and_sign(variable.component_type);
    let kind = if variable.ty() == heaviside_ir::Type::Bool { Kind::Bool } else { kind };
    let ty = Ty::new(kind, variable.components.into());
    let is_per_vertex =
        variable.rate == Rate::Vertex && PER_VERTEX.iter().any(|it| it.0 == built_in);
    if !is_per_vertex && !is_output {
        return Declarer::built_in(shader, name, ty, sign);
    }
    let array = if is_output { "gl_out" } else { "gl_in" };
    let (name, field) = if is_per_vertex { (array, Some(name)) } else { (name, None) };
    shader.declare(Global { field, is_output, ..Global::new(name, Role::BuiltIn, ty, sign) })
}

/// Declares the built-ins that have a place in a feedback buffer.
fn redeclare_built_ins<'a>(shader: &mut Shader, variables: impl Iterator<Item = &'a Variable>) {
    let (mut members, mut buffer) = (String::new(), String::new());
    for variable in
        variables.filter(|it| it.rate == Rate::Invocation && it.direction == Direction::Output)
    {
        let is_this = |it: &&(BuiltIn, &str)| variable.semantic == Semantic::BuiltIn(it.0);
        let Some((built_in, ty)) = PER_VERTEX.iter().find(is_this) else { continue };
        let size = variable.elements.map(|it| format!("[{it}]")).unwrap_or_default();
        let declaration = format!("{ty} {}{size};", built_in.name());

        if let Some(it) = variable.capture {
            buffer = format!("layout(xfb_buffer = {}, xfb_stride = {}) ", it.buffer, it.stride);
            members += &format!("layout(xfb_offset = {}) ", it.offset);
        }

        members += &format!("{declaration} ");
    }
    shader
        .redeclarations
        .extend((!buffer.is_empty()).then(|| format!("{buffer}out gl_PerVertex {{ {members}}};")));
}
