//! `S2R` and `CS2R`: the special registers.

use heaviside_ir::{Builder, BuiltIn, Inst, Op, Stage, Type, Value};
use heaviside_isa::{Register, SpecialRegister};

use crate::ErrorKind;
use crate::attribute::PATCH_VERTICES;
use crate::lift::{Lifted, Lifter};

/// The size of the shared and of the local window of the generic address space.
const WINDOW_BYTES: u32 = 1 << 24;
const SHARED_MEMORY_BANKS: u32 = 32;
/// The most workgroups along x, y and z.
const GRID_LIMITS: [u32; 3] = [i32::MAX as u32, u16::MAX as u32, u16::MAX as u32];

impl Lifter<'_> {
    pub(in crate::lift) fn read_special_register(
        &mut self,
        dest: Register,
        register: SpecialRegister,
    ) -> Lifted {
        let value = self.special_register(register)?;
        self.set_register(dest, value);
        Ok(())
    }

    fn special_register(&mut self, register: SpecialRegister) -> Lifted<Value> {
        use SpecialRegister as S;
        let axis = |first: S| usize::from(register.0 - first.0);
        let known = match (register, self.stage) {
            (S::LANE_ID, _) => return Ok(self.lane_id()),
            (S::EQ_MASK | S::LT_MASK | S::LE_MASK | S::GT_MASK | S::GE_MASK, _) => {
                return Ok(self.lane_mask(register));
            }
            (S::TID_X | S::TID_Y | S::TID_Z, Stage::Compute) => {
                return Ok(self.thread_id(axis(S::TID_X)));
            }
            (S::TID, Stage::Compute) => return Ok(self.packed_thread_id()),
            (S::CTAID_X | S::CTAID_Y | S::CTAID_Z, Stage::Compute) => {
                let axis = axis(S::CTAID_X);
                return Ok(self.bounded_component(BuiltIn::WorkgroupId, axis, GRID_LIMITS[axis]));
            }
            (S::INVOCATION_ID, Stage::TessControl | Stage::Geometry) => {
                return Ok(self.invocation_id());
            }
            // The low byte, the primitive's place in its batch, stays 0: a vertex's handle is then its index.
            (S::INVOCATION_INFO, _) if self.stage < Stage::Fragment => {
                return Ok(self.vertex_count(16));
            }
            (S::PRIMITIVE_TYPE, Stage::TessControl | Stage::TessEval | Stage::Geometry) => {
                return Ok(self.vertex_count(8));
            }
            (S::THREAD_KILL, Stage::Fragment) => {
                let is_helper = self.b.push(Inst::new(Op::IsHelper, Type::Bool, []));
                return Ok(self.b.bits_if(is_helper, u32::MAX));
            }
            (S::CLOCK | S::CLOCK_LOW | S::GLOBAL_TIMER_LOW, _) => return Ok(self.clock(0)),
            (S::CLOCK_HIGH | S::GLOBAL_TIMER_HIGH, _) => return Ok(self.clock(1)),
            (S::Y_DIRECTION, _) => if self.guest.y_negate() { -1f32 } else { 1f32 }.to_bits(),
            (S::W_SCALE_FACTOR_XY | S::W_SCALE_FACTOR_Z, _) => 1f32.to_bits(),
            (S::NTID, Stage::Compute) => self.program.modes.workgroup_size.iter().product(),
            (S::SHARED_MEMORY_SIZE, Stage::Compute) => self.guest.shared_memory_size(),
            (S::SHARED_MEMORY_BANKS, _) => SHARED_MEMORY_BANKS,
            (S::SHARED_WINDOW_LOW, _) => {
                self.guest.shared_window().ok_or(ErrorKind::MissingState("shared_window"))?
            }
            (S::LOCAL_WINDOW_LOW, _) => {
                self.guest.local_window().ok_or(ErrorKind::MissingState("local_window"))?
            }
            (S::SHARED_WINDOW_SIZE | S::LOCAL_WINDOW_SIZE, _) => WINDOW_BYTES,
            (S::LOCAL_MEMORY_LOW_SIZE, Stage::Compute) => self.guest.local_memory_size(),
            (S::LOCAL_MEMORY_LOW_SIZE, _) => self.header.local_memory_low(),
            // A kernel checks its stack pointer against this, and its stack may use all local memory.
            (S::LOCAL_MEMORY_HIGH_OFFSET, Stage::Compute) => 0,
            (S::LOCAL_MEMORY_HIGH_OFFSET, _) => {
                WINDOW_BYTES.saturating_sub(self.header.local_memory_high())
            }
            // Only the interlock's subroutines use the last two, and the host's interlock replaces those.
            (
                S::THREAD_KILL | S::INVOCATION_ID | S::GLOBAL_ERROR_STATUS | S::WARP_ERROR_STATUS,
                _,
            )
            | (S::ORDERING_TICKET | S::AFFINITY, Stage::Fragment) => 0,
            _ => {
                self.approximate("a special register that describes the hardware reads as zero");
                0
            }
        };
        Ok(self.b.constant(known))
    }

    /// The invocation's place in its patch, or among those of a geometry stage's primitive.
    fn invocation_id(&mut self) -> Value {
        let id = self.built_in(BuiltIn::InvocationId);
        self.b.assume_at_most(id, self.header.threads_per_primitive().saturating_sub(1));
        id
    }

    /// The vertices of the primitive that comes in, as a field at `shift`.
    fn vertex_count(&mut self, shift: u32) -> Value {
        let vertices = match self.stage {
            Stage::TessControl | Stage::TessEval => {
                let vertices = self.built_in(BuiltIn::PatchVertices);
                self.b.assume_at_most(vertices, PATCH_VERTICES);
                vertices
            }
            Stage::Geometry => self.b.constant(self.program.modes.input_topology.vertices()),
            _ => self.b.constant(1),
        };
        self.b.shl_imm(vertices, shift)
    }

    /// Tessellation control code finds another invocation's outputs by its lane, so each patch counts as a warp.
    fn lane_id(&mut self) -> Value {
        match self.stage {
            Stage::TessControl => self.invocation_id(),
            _ => self.b.number(Inst::new(Op::WarpLane, Type::U32, [])),
        }
    }

    fn lane_mask(&mut self, register: SpecialRegister) -> Value {
        let (at_lane_zero, is_inverted) = match register {
            SpecialRegister::EQ_MASK => (1, false),
            SpecialRegister::GE_MASK => (u32::MAX, false),
            SpecialRegister::LT_MASK => (u32::MAX, true),
            SpecialRegister::GT_MASK => (u32::MAX - 1, false),
            _ => (u32::MAX - 1, true),
        };
        let (lane, at_lane_zero) = (self.lane_id(), self.b.constant(at_lane_zero));
        let mask = self.b.shl(at_lane_zero, lane);
        if is_inverted { self.b.bit_not(mask) } else { mask }
    }

    fn thread_id(&mut self, axis: usize) -> Value {
        self.bounded_component(
            BuiltIn::LocalInvocationId,
            axis,
            self.program.modes.workgroup_size[axis],
        )
    }

    fn packed_thread_id(&mut self) -> Value {
        [0, 16, 26].into_iter().enumerate().fold(Builder::ZERO, |packed, (axis, shift)| {
            let id = self.thread_id(axis);
            let field = self.b.shl_imm(id, shift);
            self.b.bit_or(packed, field)
        })
    }

    /// A component of a built-in that is always below `end`.
    fn bounded_component(&mut self, built_in: BuiltIn, component: usize, end: u32) -> Value {
        if end == 1 {
            return Builder::ZERO;
        }
        let vector = self.built_in(built_in);
        let value = self.b.extract(vector, component);
        self.b.assume_at_most(value, end - 1);
        value
    }

    fn clock(&mut self, half: usize) -> Value {
        let clock = self.b.push(Inst::new(Op::Clock, Type::U32x2, []));
        self.b.extract(clock, half)
    }
}
