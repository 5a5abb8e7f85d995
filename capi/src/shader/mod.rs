//! A shader's code and resource table.

mod binding;
mod support;

use std::ffi::c_char;

pub use binding::{Binding, SourceKind};
use heaviside::{Semantic, Shader};
pub use support::{SupportKind, SupportWord};

use crate::boundary::{Growable, Text, element, give_json, required, write};
use crate::enums::{ComponentType, Mirrored, Stage};
use crate::error::{Error, guard};

/// One host stage. Its pointers live as long as the shader.
#[repr(C)]
pub struct ShaderInfo {
    /// The size of this struct.
    pub size: usize,
    /// The stage.
    pub stage: Stage,
    /// SPIR-V words, aligned to 4, or GLSL text, which is not terminated.
    pub code: *const u8,
    /// The bytes of the code.
    pub code_size: usize,
    /// The count for `hv_shader_binding`.
    pub binding_count: usize,
    /// The count for `hv_shader_support_word`; 0 if it has no support block.
    pub support_word_count: usize,
    /// Whether the support block is in the push constants. If not, it has a binding.
    pub support_is_pushed: bool,
    /// The block's byte offset in the push constants.
    pub push_constant_offset: u32,
    /// The count of inputs for `hv_shader_variable`.
    pub input_count: usize,
    /// The count of outputs for `hv_shader_variable`.
    pub output_count: usize,
    /// The count for `hv_shader_approximation`.
    pub approximation_count: usize,
    /// Compute: the size of a workgroup.
    pub workgroup_size: [u32; 3],
    /// The subgroup size that the pipeline must be created with, in full subgroups; 0 for any.
    pub subgroup_size: u32,
    /// The bytes of shared memory that it declares.
    pub shared_memory_bytes: u32,
    /// Tessellation control: the control points written. Geometry: the most vertices emitted.
    pub output_vertices: u32,
    /// Four bits for each colour target: the components written.
    pub color_mask: u32,
    /// A bit for each clip distance written.
    pub clip_distance_mask: u8,
    /// The guest stage whose constant buffers, textures and memory its bindings name. It differs
    /// from `stage` where a compute shader stands in for a vertex or a geometry program.
    pub guest_stage: Stage,
}

/// A vertex attribute, a varying or a colour target.
#[repr(C)]
pub struct Variable {
    /// The size of this struct.
    pub size: usize,
    /// Its first location.
    pub location: u8,
    /// Its first component there.
    pub component: u8,
    /// The number of its components.
    pub components: u8,
    /// Whether it is the second colour of dual-source blending.
    pub is_second_blend_source: bool,
    /// How its components are declared.
    pub component_type: ComponentType,
    /// For each component, the guest's attribute address divided by 4; 0 where it has none.
    pub attributes: [u8; 4],
}

/// A place where the output may not do what the guest does.
#[repr(C)]
pub struct Approximation {
    /// The size of this struct.
    pub size: usize,
    /// The address of the first instruction concerned.
    pub address: u32,
    /// What differs, and why.
    pub description: Text,
}

// SAFETY: after the size, each has integers, flags, raw pointers and enumerations that start at zero.
unsafe impl Growable for ShaderInfo {}
// SAFETY: as above.
unsafe impl Growable for Variable {}
// SAFETY: as above.
unsafe impl Growable for Approximation {}

fn support_values(shader: &Shader) -> &[heaviside::SupportValue] {
    shader.resources.support.as_ref().map_or(&[], |support| &support.values)
}

impl From<&Shader> for ShaderInfo {
    fn from(shader: &Shader) -> Self {
        let (code, table) = (shader.code.as_bytes(), &shader.resources);
        let offset = table.support.as_ref().and_then(|support| support.push_constant_offset);
        Self {
            size: size_of::<Self>(),
            stage: table.stage.into(),
            code: code.as_ptr(),
            code_size: code.len(),
            binding_count: table.bindings.len(),
            support_word_count: support_values(shader).len(),
            support_is_pushed: offset.is_some(),
            push_constant_offset: offset.unwrap_or(0),
            input_count: table.inputs.len(),
            output_count: table.outputs.len(),
            approximation_count: table.approximations.len(),
            workgroup_size: table.modes.workgroup_size,
            subgroup_size: table.modes.subgroup_size.unwrap_or(0),
            shared_memory_bytes: table.shared_memory_bytes,
            output_vertices: table.modes.output_vertices,
            color_mask: table.color_mask,
            clip_distance_mask: table.clip_distance_mask,
            guest_stage: table.guest_stage().into(),
        }
    }
}

impl From<&heaviside::Variable> for Variable {
    fn from(variable: &heaviside::Variable) -> Self {
        let (location, component) = match variable.semantic {
            Semantic::Location { location, component } => (location, component),
            _ => (0, 0),
        };
        Self {
            size: size_of::<Self>(),
            location,
            component,
            components: variable.components,
            is_second_blend_source: variable.semantic == Semantic::SecondBlendSource,
            component_type: variable.component_type.into(),
            attributes: variable.attributes,
        }
    }
}

/// Describes a shader.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hv_shader_info(
    shader: Option<&Shader>,
    info: *mut ShaderInfo,
) -> Option<Box<Error>> {
    // SAFETY: the pointer follows the header's rules.
    guard(|| unsafe { write(info, required(shader)?.into()) })
}

/// Describes one of its descriptors.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hv_shader_binding(
    shader: Option<&Shader>,
    index: usize,
    binding: *mut Binding,
) -> Option<Box<Error>> {
    // SAFETY: the pointer follows the header's rules.
    guard(|| unsafe {
        write(binding, element(&required(shader)?.resources.bindings, index)?.into())
    })
}

/// Describes one word of its support block.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hv_shader_support_word(
    shader: Option<&Shader>,
    index: usize,
    word: *mut SupportWord,
) -> Option<Box<Error>> {
    // SAFETY: the pointer follows the header's rules.
    guard(|| unsafe { write(word, element(support_values(required(shader)?), index)?.into()) })
}

/// Describes one of its variables of an `HvDirection` that have locations.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hv_shader_variable(
    shader: Option<&Shader>,
    direction: u32,
    index: usize,
    variable: *mut Variable,
) -> Option<Box<Error>> {
    guard(|| {
        let table = &required(shader)?.resources;
        let variables = match Mirrored::from_c(direction)? {
            heaviside::Direction::Input => &table.inputs,
            heaviside::Direction::Output => &table.outputs,
        };
        // SAFETY: the pointer follows the header's rules.
        unsafe { write(variable, element(variables, index)?.into()) }
    })
}

/// Describes one place where it may differ from the guest.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hv_shader_approximation(
    shader: Option<&Shader>,
    index: usize,
    approximation: *mut Approximation,
) -> Option<Box<Error>> {
    guard(|| {
        let found = element(&required(shader)?.resources.approximations, index)?;
        let (address, description) = (found.address, (*found.description).into());
        let found = Approximation { size: size_of::<Approximation>(), address, description };
        // SAFETY: the pointer follows the header's rules.
        unsafe { write(approximation, found) }
    })
}

/// Its whole resource table as JSON, with the features, modes and built-ins that the structs leave
/// out. Free the string with `hv_string_free`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hv_shader_json(
    shader: Option<&Shader>,
    json: *mut *mut c_char,
) -> Option<Box<Error>> {
    // SAFETY: the pointer follows the header's rules.
    guard(|| unsafe { give_json(json, serde_json::to_string(&required(shader)?.resources)) })
}
