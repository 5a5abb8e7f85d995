//! Accesses to buffers and to the stage's inputs and outputs, and atomic operations.

use heaviside_ir::{Atomic, Direction, Inst, Op, Place, Rate, Semantic, Space, Type, Value};

use super::Writer;
use crate::extensions::Extension;
use crate::forms::{Form, Kind};
use crate::symbols::element_type;
use crate::types::{Scalar, Ty};

/// The length to assume of an array that has none.
const UNSIZED: u32 = 1 << 31;

/// The operands of an atomic operation on a buffer or an image.
struct AtomicOperands {
    /// The type of the memory.
    ty: Ty,
    value: Value,
    comparator: Value,
}

impl Writer<'_> {
    /// Writes an index in brackets.
    pub(super) fn index(&mut self, index: Value, length: u32) {
        self.text.byte(b'[');
        self.bare_index(index, |_| length);
        self.text.byte(b']');
    }

    #[inline(always)]
    fn bare_index(&mut self, index: Value, length: impl FnOnce(&Self) -> u32) {
        let Some(index) = self.function.constant(index) else {
            return self.argument_as(index, Kind::Integer);
        };
        // Out of range, it would be an error even in code that never runs.
        let last = length(self).saturating_sub(1);
        self.text.decimal(index.min(last));
    }

    /// Writes the input or output that an instruction names with its first two operands.
    #[inline(never)]
    pub(super) fn place(&mut self, inst: &Inst) {
        self.variable(inst);
        self.component_of(inst.place());
    }

    /// The same, without the component.
    #[inline]
    pub(super) fn variable(&mut self, inst: &Inst) {
        let place = inst.place();
        if !inst.is_indexed_place() {
            self.text.word(&self.symbols.variables[usize::from(place.variable.0)].name);
        } else {
            self.indexed_variable(place, inst.operand(0), inst.operand(1));
        }
    }

    fn indexed_variable(&mut self, place: Place, vertex: Value, element: Value) {
        let variable = &self.program[place.variable];
        let name = self.symbols.variables[usize::from(place.variable.0)].name;
        let is_member =
            variable.rate == Rate::Vertex && matches!(variable.semantic, Semantic::BuiltIn(_));
        match variable.direction {
            Direction::Input if is_member => self.text.push("gl_in"),
            Direction::Output if is_member => self.text.push("gl_out"),
            _ => self.text.word(&name),
        };
        if vertex != Value::NONE {
            self.index(vertex, crate::declare::vertices(self.program, variable.direction));
        }
        if is_member {
            self.text.byte(b'.').word(&name);
        }
        if element != Value::NONE {
            self.index(element, variable.elements.unwrap_or(1).into());
        }
    }

    #[inline]
    fn component_of(&mut self, place: Place) {
        if let Some(component) = place.component
            && self.symbols.variables[usize::from(place.variable.0)].ty.components() > 1
        {
            self.text.component_of(component);
        }
    }

    pub(super) fn interpolation(&mut self, inst: &Inst) {
        let place = inst.place();
        self.text.push(match inst.op {
            Op::InterpolateAtCentroid => "interpolateAtCentroid(",
            Op::InterpolateAtSample => "interpolateAtSample(",
            _ => "interpolateAtOffset(",
        });
        self.indexed_variable(place, Value::NONE, inst.operand(0));
        if inst.op != Op::InterpolateAtCentroid {
            self.text.push(", ");
            self.argument_as(inst.operand(1), Form::of(inst.op).takes[1]);
        }
        self.text.byte(b')');
        self.component_of(place);
    }

    /// Writes a word at a fixed place, such as `c3.u[2].x`, or `c3_f(2).x` for a float.
    #[inline(never)]
    pub(super) fn uniform<const AS_FLOAT: bool>(&mut self, inst: &Inst) {
        self.uniform_element::<AS_FLOAT>(inst);
        if self.program[inst.buffer()].space == Space::Uniform {
            self.text.component_of(inst.uniform_offset() / 4 % 4);
        }
    }

    /// Writes the element that holds such a word: a row of a uniform buffer, or else the word itself.
    #[inline(always)]
    pub(super) fn uniform_element<const AS_FLOAT: bool>(&mut self, inst: &Inst) {
        let has_rows = self.program[inst.buffer()].space == Space::Uniform;
        let symbol = &mut self.symbols.buffers[usize::from(inst.buffer().0)];
        symbol.read_as_floats |= AS_FLOAT;
        symbol.read_as_words |= !AS_FLOAT;
        let element = inst.uniform_offset() / if has_rows { 16 } else { 4 };
        let (opening, closing) = if AS_FLOAT { (b"_f(", b')') } else { (b".u[", b']') };
        self.text.word(&symbol.name).bytes(opening).decimal(element).byte(closing);
    }

    #[inline(never)]
    pub(super) fn load(&mut self, inst: &Inst, ty: Ty) {
        if ty == self.element_type(inst) {
            self.symbols.buffers[usize::from(inst.buffer().0)].read_as_words = true;
            return self.element(inst, ty);
        }
        let symbol = &mut self.symbols.buffers[usize::from(inst.buffer().0)];
        symbol.read_as_floats = true;
        self.text.word(&symbol.name).push("_f(");
        self.bare_index(inst.operand(0), |writer| writer.length(inst));
        self.text.byte(b')');
    }

    pub(super) fn store(&mut self, inst: &Inst) {
        let ty = self.element_type(inst);
        self.element(inst, ty);
        self.assigned(inst.operand(1), ty);
    }

    pub(super) fn buffer_length(&mut self, inst: &Inst) {
        self.text
            .word(&self.symbols.buffers[usize::from(inst.buffer().0)].name)
            .push(".u.length()");
    }

    fn element_type(&self, inst: &Inst) -> Ty {
        Ty::of(element_type(self.program[inst.buffer()].space, inst.ty, self.profile))
    }

    /// How many elements the buffer that an instruction accesses is declared with.
    fn length(&self, inst: &Inst) -> u32 {
        let buffer = inst.buffer();
        let bytes = self
            .program
            .reachable_bytes(buffer)
            .filter(|_| self.program[buffer].space != Space::Storage);
        bytes.map_or(UNSIZED, |bytes| bytes.div_ceil(inst.ty.bytes()))
    }

    /// Writes the element of a buffer that an instruction names.
    fn element(&mut self, inst: &Inst, ty: Ty) {
        let index = inst.operand(0);
        self.text.word(&self.symbols.buffers[usize::from(inst.buffer().0)].name);
        match self.program[inst.buffer()].space {
            Space::Shared | Space::Private => {}
            Space::Storage | Space::PushConstants(_) => _ = self.text.view_suffix(ty).push(".u"),
            Space::Uniform if ty == Ty::of(Type::U32x4) => _ = self.text.push(".u"),
            Space::Uniform => {
                self.text.byte(b'_').word(ty.name());
                return self.call("(", [(index, Ty::UINT)]);
            }
            Space::Device => {
                self.text.view_suffix(ty);
                self.call("(", [(index, Ty::of(Type::U64))]);
                self.text.push(".value");
                return;
            }
        }
        self.text.byte(b'[');
        self.bare_index(index, |writer| writer.length(inst));
        self.text.byte(b']');
    }

    fn atomic_operands(&self, inst: &Inst) -> AtomicOperands {
        if !inst.op.has_list() {
            let (value, comparator) = (inst.operand(1), inst.operand(2));
            return AtomicOperands { ty: self.element_type(inst), value, comparator };
        }
        let operands = self.function.texture_operands(inst);
        AtomicOperands {
            ty: Ty::new(self.program[inst.texture()].component_type.into(), 1),
            value: operands.reference_or_value,
            comparator: operands.dx_or_comparator,
        }
    }

    /// Whether GLSL has a function for it. It takes signedness from the type of the memory.
    fn has_native_atomic(&self, inst: &Inst) -> bool {
        let ty = self.atomic_operands(inst).ty;
        match inst.atomic() {
            Atomic::UMin | Atomic::UMax => !ty.is_signed(),
            Atomic::SMin | Atomic::SMax => ty.is_signed(),
            Atomic::FAdd => ty.is(Scalar::Float),
            _ => true,
        }
    }

    pub(super) fn atomic(&mut self, inst: &Inst) {
        let operands = self.atomic_operands(inst);
        let is_swap = matches!(inst.op, Op::CompareSwap | Op::ImageCompareSwap);
        if !is_swap && !self.has_native_atomic(inst) {
            return self.refuse("an atomic operation on memory of another type");
        }
        let name = if is_swap {
            "CompSwap("
        } else {
            match inst.atomic() {
                Atomic::IAdd | Atomic::FAdd => "Add(",
                Atomic::UMin | Atomic::SMin => "Min(",
                Atomic::UMax | Atomic::SMax => "Max(",
                Atomic::BitAnd => "And(",
                Atomic::BitOr => "Or(",
                Atomic::BitXor => "Xor(",
                Atomic::Exchange => "Exchange(",
            }
        };
        self.open_atomic(inst, name, operands.ty);
        if is_swap {
            self.argument(operands.comparator, operands.ty);
            self.text.push(", ");
        }
        self.call("", [(operands.value, operands.ty)]);
    }

    /// Writes an atomic function's name and the arguments that say where it works.
    fn open_atomic(&mut self, inst: &Inst, name: &str, ty: Ty) {
        match ty.scalar() {
            Scalar::Uint64 => self.require(Extension::Int64Atomics),
            Scalar::Float if name == "Add(" || !inst.op.has_list() => {
                self.require(Extension::FloatAtomics)
            }
            _ => {}
        }
        if inst.op.has_list() {
            self.text.push("imageAtomic").push(name);
            self.texel(inst);
        } else {
            self.text.push("atomic").push(name);
            self.element(inst, ty);
        }
        self.text.push(", ");
    }
}
