//! The names that a shader's source gave to things, as its container records them.
//!
//! All text here comes from a file. Make it safe before it goes into code, a path or a terminal.

use heaviside::{ConstantAddress, HandleLocation, Source, Stage};
use serde::{Deserialize, Serialize};

use crate::Driver;

/// What a [`Symbol`] names, and so what its slot counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum SymbolKind {
    /// An input of the stage. Its slot is its location.
    Input,
    /// An output of the stage. Its slot is its location.
    Output,
    /// A uniform block. Its slot is its binding, as for all that follow.
    UniformBlock,
    /// A storage buffer.
    StorageBlock,
    /// A texture with its sampler.
    Sampler,
    /// An image.
    Image,
}

/// One declaration in the source of a stage.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Symbol {
    /// The stage that declares it.
    pub stage: Stage,
    /// What it is.
    pub kind: SymbolKind,
    /// Its `location` or its `binding` in the source.
    pub slot: u32,
    /// Its name.
    pub name: String,
    /// The type of an input or an output, where the file records it.
    #[serde(default, rename = "type", skip_serializing_if = "Option::is_none")]
    pub value_type: Option<ValueType>,
    /// The members of a block, by rising offset, as far as the file records them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub members: Vec<Member>,
}

/// A member of a block.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Member {
    /// Its name. That of a field of a struct is a path, such as `lights[0].color`.
    pub name: String,
    /// Its offset in the block, in bytes.
    pub offset: u32,
    /// Its type, where the file records it.
    #[serde(default, rename = "type", skip_serializing_if = "Option::is_none")]
    pub value_type: Option<ValueType>,
}

/// The type of a variable or of a member.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ValueType {
    /// How GLSL spells it, or its element if it is an array: `vec3`, `mat4x3`.
    pub name: String,
    /// The number of elements of an array; 0 if the buffer's size decides.
    pub length: Option<u32>,
    /// The bytes from one element of an array in a block to the next.
    pub array_stride: Option<u32>,
    /// The bytes from one column of a matrix in a block to the next, or from one row.
    pub matrix_stride: Option<u32>,
    /// Whether a matrix is stored row by row.
    pub is_row_major: bool,
}

/// The shader model of a BFSHA archive that a pipeline was compiled from.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Model {
    /// Its name.
    pub name: String,
    /// Each of its options, with the choice that gave this pipeline.
    pub options: Vec<(String, String)>,
}

impl Symbol {
    /// A symbol without a type or members.
    pub fn new(stage: Stage, kind: SymbolKind, slot: u32, name: impl Into<String>) -> Self {
        Self { stage, kind, slot, name: name.into(), value_type: None, members: Vec::new() }
    }

    /// Where NVN keeps the resource, as a resource table gives it. A variable has no such place.
    pub fn nvn_source(&self) -> Option<Source> {
        let slot = u8::try_from(self.slot).ok()?;
        let handle = |first: u16| {
            let (bank, offset) = (Driver::Nvn.texture_handle_bank(), first + 8 * u16::from(slot));
            Source::Handle {
                location: HandleLocation::at(ConstantAddress { bank, offset }),
                stride: 0,
            }
        };
        Some(match self.kind {
            SymbolKind::Input | SymbolKind::Output => return None,
            SymbolKind::UniformBlock => Source::Bank(slot.checked_add(3)?),
            SymbolKind::StorageBlock => {
                let first = Driver::Nvn.storage_descriptors(self.stage).first;
                let offset = first.offset + 16 * u16::from(slot);
                Source::Descriptor(ConstantAddress { offset, ..first })
            }
            SymbolKind::Sampler => handle(0x20),
            SymbolKind::Image => handle(0x120),
        })
    }
}

impl Member {
    /// A member without a type.
    pub fn new(name: impl Into<String>, offset: u32) -> Self {
        Self { name: name.into(), offset, value_type: None }
    }
}
