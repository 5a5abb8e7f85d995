//! Typed access to the fields whose meaning depends on an instruction's operation.
//!
//! Each reader names the operations that have its field, and debug builds check that.

use crate::subject::Subject;
use crate::{
    Atomic, BufferId, FloatMode, Function, Inst, MemoryScope, Op, Place, Relations, TextureId,
    TextureOperands, Type, Value,
};

/// Constants.
impl Inst {
    /// An [`Op::Const`].
    #[inline]
    pub const fn constant(ty: Type, bits: u64) -> Self {
        Self { op: Op::Const, ty, aux: 0, args: [bits as u32, (bits >> 32) as u32, 0] }
    }

    /// The bits of an [`Op::Const`]; zero for an undefined or absent value.
    #[inline]
    pub const fn bits(&self) -> u64 {
        debug_assert!(matches!(self.op, Op::Const | Op::Undef | Op::Nop));
        self.args[0] as u64 | (self.args[1] as u64) << 32
    }

    /// The low 32 of [`Inst::bits`].
    #[inline]
    pub const fn word(&self) -> u32 {
        self.bits() as u32
    }
}

/// Resources.
impl Inst {
    /// The buffer that it accesses.
    #[inline]
    pub fn buffer(&self) -> BufferId {
        debug_assert_eq!(self.op.subject(), Subject::Buffer);
        BufferId(self.aux)
    }

    /// The same access to this buffer.
    #[inline]
    pub const fn with_buffer(self, buffer: BufferId) -> Self {
        self.with_aux(buffer.0)
    }

    /// Where in its buffer an [`Op::Uniform`] reads, in bytes.
    #[inline]
    pub const fn uniform_offset(&self) -> u32 {
        debug_assert!(matches!(self.op, Op::Uniform));
        self.args[0]
    }

    /// The texture or image that it accesses.
    #[inline]
    pub fn texture(&self) -> TextureId {
        debug_assert_eq!(self.op.subject(), Subject::Texture);
        TextureId(self.aux)
    }

    /// The same access to this texture or image.
    #[inline]
    pub const fn with_texture(self, texture: TextureId) -> Self {
        self.with_aux(texture.0)
    }

    /// The input or output that it accesses.
    #[inline]
    pub fn place(&self) -> Place {
        debug_assert_eq!(self.op.subject(), Subject::Place);
        Place::from_aux(self.aux)
    }

    /// The same access to this input or output.
    #[inline]
    pub fn with_place(self, place: Place) -> Self {
        self.with_aux(place.to_aux())
    }

    /// The guest's attribute address that it accesses, divided by 4; the first, if it can reach several.
    #[inline]
    pub fn attribute(&self) -> u16 {
        debug_assert_eq!(self.op.subject(), Subject::Attribute);
        self.aux
    }

    /// The same access to this word of the guest's attributes.
    #[inline]
    pub const fn with_attribute(self, word: u16) -> Self {
        self.with_aux(word)
    }

    /// The run-time address of an access to the guest's attributes. It is absent from most.
    #[inline]
    pub const fn attribute_address(&self) -> Value {
        match self.op {
            Op::LoadAttributeAt | Op::ReadBackAttribute => self.operand(1),
            Op::StoreAttribute => self.operand(0),
            _ => Value::NONE,
        }
    }

    /// Whether a load or store of a [`Place`] names a vertex or an element of an array.
    #[inline]
    pub fn is_indexed_place(&self) -> bool {
        debug_assert!(matches!(self.op, Op::LoadInput | Op::LoadOutput | Op::StoreOutput));
        [self.operand(0), self.operand(1)] != [Value::NONE; 2]
    }

    /// The component of each texel that an [`Op::Gather`] gives.
    #[inline]
    pub const fn gathered_component(&self) -> u32 {
        debug_assert!(matches!(self.op, Op::Gather));
        self.immediate()
    }

    /// The position of an [`Op::Parameter`] among its function's.
    #[inline]
    pub const fn parameter(&self) -> u32 {
        debug_assert!(matches!(self.op, Op::Parameter));
        self.immediate()
    }

    /// Which of [`Program::helpers`](crate::Program::helpers) an [`Op::Call`] calls.
    #[inline]
    pub const fn callee(&self) -> usize {
        debug_assert!(matches!(self.op, Op::Call | Op::Perform));
        self.aux as usize
    }

    /// The same call, of this helper.
    #[inline]
    pub const fn with_callee(self, helper: u16) -> Self {
        self.with_aux(helper)
    }
}

/// Modifiers.
impl Inst {
    /// The guarantees of a float operation.
    #[inline]
    pub const fn float_mode(&self) -> FloatMode {
        FloatMode::from_bits_truncate(self.aux)
    }

    /// The same float operation with these guarantees in place of its own.
    #[inline]
    pub const fn with_float_mode(self, mode: FloatMode) -> Self {
        self.with_aux(self.relations().bits() | mode.bits())
    }

    /// What an [`Op::FCompare`] tests.
    #[inline]
    pub const fn relations(&self) -> Relations {
        Relations::from_bits_truncate(self.aux)
    }

    /// The same comparison, testing for these outcomes in place of its own.
    #[inline]
    pub const fn with_relations(self, relations: Relations) -> Self {
        self.with_aux(relations.bits() | self.float_mode().bits())
    }

    /// The component that an [`Op::Extract`] gives, or the half that an [`Op::UnpackHalf`] does.
    #[inline]
    pub const fn component(&self) -> u8 {
        debug_assert!(matches!(self.op, Op::Extract | Op::UnpackHalf));
        self.aux as u8
    }

    /// The same, giving this component or half.
    #[inline]
    pub const fn with_component(self, component: u8) -> Self {
        self.with_aux(component as u16)
    }

    /// The lane that an [`Op::SubgroupQuadBroadcast`] reads, or the bits that an [`Op::SubgroupQuadSwap`] flips.
    #[inline]
    pub const fn quad_lane(&self) -> u32 {
        debug_assert!(matches!(self.op, Op::SubgroupQuadBroadcast | Op::SubgroupQuadSwap));
        self.aux as u32
    }

    /// The same, reading this lane.
    #[inline]
    pub const fn with_quad_lane(self, lane: u32) -> Self {
        self.with_aux(lane as u16)
    }

    /// The stream of an [`Op::EmitVertex`] or an [`Op::EndPrimitive`].
    #[inline]
    pub const fn stream(&self) -> u32 {
        debug_assert!(matches!(self.op, Op::EmitVertex | Op::EndPrimitive));
        self.aux as u32
    }

    /// The same, for this stream.
    #[inline]
    pub const fn with_stream(self, stream: u8) -> Self {
        self.with_aux(stream as u16)
    }

    /// Who sees the order that an [`Op::Fence`] imposes.
    #[inline]
    pub const fn memory_scope(&self) -> MemoryScope {
        debug_assert!(matches!(self.op, Op::Fence));
        MemoryScope::ALL[self.aux as usize]
    }

    /// The same fence for this scope.
    #[inline]
    pub const fn with_memory_scope(self, scope: MemoryScope) -> Self {
        self.with_aux(scope as u16)
    }

    /// What an [`Op::Atomic`] or an [`Op::ImageAtomic`] does.
    #[inline]
    pub const fn atomic(&self) -> Atomic {
        debug_assert!(matches!(self.op, Op::Atomic | Op::ImageAtomic));
        Atomic::ALL[self.immediate() as usize]
    }

    /// The same atomic operation, doing this.
    #[inline]
    pub const fn with_atomic(self, atomic: Atomic) -> Self {
        self.with_immediate(atomic as u32)
    }
}

/// The links between the markers of a construct.
impl Inst {
    /// The [`Op::Else`] of an [`Op::If`]. While the builder is in the first arm, it is absent.
    #[inline]
    pub const fn else_marker(&self) -> Value {
        debug_assert!(matches!(self.op, Op::If));
        Value(self.args[1])
    }

    /// Links an [`Op::If`] to its [`Op::Else`].
    #[inline]
    pub const fn set_else_marker(&mut self, marker: Value) {
        debug_assert!(matches!(self.op, Op::If));
        self.args[1] = marker.0;
    }

    /// The marker that closes an [`Op::If`], an [`Op::Loop`] or an [`Op::Switch`].
    #[inline]
    pub const fn end_marker(&self) -> Value {
        Value(self.args[self.end_marker_position()])
    }

    /// Links a marker that opens a construct to the one that closes it.
    #[inline]
    pub const fn set_end_marker(&mut self, marker: Value) {
        self.args[self.end_marker_position()] = marker.0;
    }

    #[inline]
    const fn end_marker_position(&self) -> usize {
        debug_assert!(matches!(self.op, Op::If | Op::Loop | Op::Switch));
        match self.op {
            Op::Loop => 0,
            Op::Switch => 1,
            _ => 2,
        }
    }

    /// The marker that opens the construct of a closing marker or an [`Op::Phi`].
    #[inline]
    pub const fn opening_marker(&self) -> Value {
        debug_assert!(matches!(self.op, Op::EndIf | Op::EndLoop | Op::EndSwitch | Op::Phi));
        Value(self.immediate())
    }
}

impl Function {
    /// The operands of an access to a texture or an image.
    #[inline]
    pub fn texture_operands(&self, inst: &Inst) -> TextureOperands {
        debug_assert!(inst.op.is_texture_access());
        TextureOperands::from_list(self.list(inst))
    }
}
