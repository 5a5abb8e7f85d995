//! The members of a uniform block, as `std140` lays them out.

use std::ops::Range;

use crate::tree::{Kind, Sign, Ty};

pub(super) const ROW_BYTES: u32 = 16;

/// A member's place and type.
#[derive(Clone, Copy, Debug)]
pub(super) struct Shape {
    pub(super) offset: u32,
    pub(super) ty: Ty,
    pub(super) sign: Sign,
    pub(super) length: Option<u32>,
    pub(super) is_row_major: bool,
}

impl Shape {
    pub(super) fn at_row(row: u32, ty: Ty) -> Self {
        Self { offset: row * ROW_BYTES, ty, sign: Sign::Either, length: None, is_row_major: false }
    }

    /// What a container or a user says of a member, if `std140` has such a member.
    pub(super) fn of(member: &heaviside_dumps::Member) -> Option<Self> {
        let given = member.value_type.as_ref()?;
        let (ty, sign) = parse_type(&given.name)?;
        // A boolean is a word that is true unless it is zero, and the code tests that.
        let ty = if ty.kind == Kind::Bool { ty.with_kind(Kind::Int) } else { ty };
        let is_row_major = given.is_row_major && ty.columns > 1;
        let shape = Self { offset: member.offset, ty, sign, length: given.length, is_row_major };
        let alignment = match (ty.columns, given.length) {
            (1, None) => 4 * u32::from(ty.lanes.next_power_of_two()),
            _ => ROW_BYTES,
        };
        let strides_fit = given.length.is_none_or(|length| {
            (1..=4096).contains(&length)
                && given.array_stride.is_none_or(|it| it == shape.element_rows() * ROW_BYTES)
        }) && (ty.columns == 1
            || given.matrix_stride.is_none_or(|it| it == ROW_BYTES));
        (strides_fit && member.offset.is_multiple_of(alignment) && member.offset < 1 << 16)
            .then_some(shape)
    }

    /// The rows of one element.
    pub(super) fn element_rows(&self) -> u32 {
        if self.is_row_major { self.ty.lanes } else { self.ty.columns }.into()
    }

    /// The words that each of those rows has.
    pub(super) fn row_words(&self) -> u32 {
        if self.is_row_major { self.ty.columns } else { self.ty.lanes }.into()
    }

    pub(super) fn bytes(&self) -> Range<u32> {
        let size = match (self.ty.columns, self.length) {
            (1, None) => 4 * self.row_words(),
            (_, length) => length.unwrap_or(1) * self.element_rows() * ROW_BYTES,
        };
        self.offset..self.offset + size
    }
}

pub(crate) fn fits_std140(member: &heaviside_dumps::Member) -> bool {
    Shape::of(member).is_some()
}

/// The type that GLSL calls so, if it is made of words.
pub(super) fn parse_type(name: &str) -> Option<(Ty, Sign)> {
    let size = |text: &str| text.parse().ok().filter(|size| (2..=4).contains(size));
    if let Some(sizes) = name.strip_prefix("mat") {
        let (columns, lanes) = sizes.split_once('x').unwrap_or((sizes, sizes));
        let ty = Ty { kind: Kind::Float, lanes: size(lanes)?, columns: size(columns)? };
        return Some((ty, Sign::Either));
    }
    let (stem, lanes) = match name.split_once("vec") {
        Some((stem, lanes)) => (stem, size(lanes)?),
        None => (name, 1),
    };
    let (kind, sign) = match (stem, lanes) {
        ("float", 1) | ("", 2..) => (Kind::Float, Sign::Either),
        ("int", 1) | ("i", 2..) => (Kind::Int, Sign::Signed),
        ("uint", 1) | ("u", 2..) => (Kind::Int, Sign::Unsigned),
        ("bool", 1) | ("b", 2..) => (Kind::Bool, Sign::Unsigned),
        _ => return None,
    };
    Some((Ty::new(kind, lanes.into()), sign))
}
