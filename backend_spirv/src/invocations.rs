//! Operations that concern other invocations, or the stage itself.

use heaviside_ir::{Inst, MemoryScope, Op, Stage, Type, Value};
use spirv::{Capability, MemorySemantics, Op as Spv, Scope};

use crate::emitter::Emitter;
use crate::error::Refusal;
use crate::section::Id;

impl Emitter<'_> {
    fn scope(&mut self, scope: Scope) -> Id {
        self.module.uint(scope as u32)
    }

    pub fn derivative(&mut self, value: Value, inst: &Inst) {
        self.module.require(Capability::DerivativeControl);
        let op = if inst.op == Op::DerivativeX { Spv::DPdxFine } else { Spv::DPdyFine };
        let source = self.float(inst.operand(0));
        self.define(value, inst.ty, op, [source]);
    }

    /// Before SPIR-V 1.3, subgroups have only the ballot of an extension.
    pub fn has_core_subgroups(&self) -> bool {
        self.profile.spirv_minor_version >= 3
    }

    pub fn ballot(&mut self, value: Value, inst: &Inst) {
        let is_core = self.has_core_subgroups();
        self.module.require(match is_core {
            true => Capability::GroupNonUniformBallot,
            false => Capability::SubgroupBallotKHR,
        });
        let predicate = self.integer(inst.operand(0));
        if is_core {
            let scope = self.scope(Scope::Subgroup);
            self.define(value, inst.ty, Spv::GroupNonUniformBallot, [scope, predicate]);
        } else {
            self.define(value, inst.ty, Spv::SubgroupBallotKHR, [predicate]);
        }
    }

    pub fn subgroup_barrier(&mut self) -> Result<(), Refusal> {
        if !self.has_core_subgroups() {
            return Err("a subgroup's barrier needs SPIR-V 1.3");
        }
        self.module.require(Capability::GroupNonUniform);
        let (scope, no_ordering) = (self.scope(Scope::Subgroup), self.module.uint(0));
        self.module.code.write(Spv::ControlBarrier, [scope, scope, no_ordering]);
        Ok(())
    }

    pub fn shuffle(&mut self, value: Value, inst: &Inst) -> Result<(), Refusal> {
        if !self.has_core_subgroups() {
            return Err("shuffles need SPIR-V 1.3");
        }
        let (op, lane) = if inst.op == Op::SubgroupShuffle {
            self.module.require(Capability::GroupNonUniformShuffle);
            (Spv::GroupNonUniformShuffle, self.integer(inst.operand(1)))
        } else {
            self.module.require(Capability::GroupNonUniformQuad);
            match inst.op {
                // The directions count from zero: horizontal, vertical, diagonal.
                Op::SubgroupQuadSwap => (
                    Spv::GroupNonUniformQuadSwap,
                    self.module.uint(inst.quad_lane().clamp(1, 3) - 1),
                ),
                _ => (Spv::GroupNonUniformQuadBroadcast, self.module.uint(inst.quad_lane())),
            }
        };
        let operands = [self.scope(Scope::Subgroup), self.read(inst.operand(0), inst.ty), lane];
        self.define(value, inst.ty, op, operands);
        Ok(())
    }

    pub fn demote(&mut self) {
        self.module.require(Capability::DemoteToHelperInvocation);
        self.module.code.write(Spv::DemoteToHelperInvocation, []);
    }

    pub fn clock(&mut self, value: Value) {
        self.module.require(Capability::ShaderClockKHR);
        let scope = self.scope(Scope::Subgroup);
        self.define(value, Type::U32x2, Spv::ReadClockKHR, [scope]);
    }

    /// Orders the kinds of memory that the program writes, and `always`.
    fn ordering(&mut self, always: MemorySemantics) -> Id {
        let mut semantics = MemorySemantics::ACQUIRE_RELEASE | always;
        if self.program.stage == Stage::Compute {
            semantics |= MemorySemantics::WORKGROUP_MEMORY;
        }
        if self.program.writes_global_memory() {
            semantics |= MemorySemantics::UNIFORM_MEMORY;
        }
        if self.program.usage.ops.contains_any(&[
            Op::ImageStore,
            Op::ImageAtomic,
            Op::ImageCompareSwap,
        ]) {
            semantics |= MemorySemantics::IMAGE_MEMORY;
        }
        self.module.uint(semantics.bits())
    }

    pub fn barrier(&mut self) {
        let execution = self.scope(Scope::Workgroup);
        // In tessellation control, the barrier itself orders the outputs.
        let [memory, semantics] = match self.program.stage {
            Stage::Compute => [execution, self.ordering(MemorySemantics::empty())],
            _ => [self.scope(Scope::Invocation), self.module.uint(0)],
        };
        self.module.code.write(Spv::ControlBarrier, [execution, memory, semantics]);
    }

    pub fn fence(&mut self, inst: &Inst) {
        let scope = match (inst.memory_scope(), self.program.stage) {
            (MemoryScope::Workgroup, Stage::Compute) => Scope::Workgroup,
            _ => Scope::Device,
        };
        // What the program only reads, another may have written.
        let mut read = MemorySemantics::UNIFORM_MEMORY;
        read.set(MemorySemantics::IMAGE_MEMORY, self.program.usage.ops.contains(Op::ImageLoad));
        let operands = [self.scope(scope), self.ordering(read)];
        self.module.code.write(Spv::MemoryBarrier, operands);
    }

    pub fn emit_geometry(&mut self, inst: &Inst) {
        let (plain, streamed) = match inst.op {
            Op::EmitVertex => (Spv::EmitVertex, Spv::EmitStreamVertex),
            _ => (Spv::EndPrimitive, Spv::EndStreamPrimitive),
        };
        if self.has_streams {
            let stream = self.module.uint(inst.stream());
            self.module.code.write(streamed, [stream]);
        } else {
            self.module.code.write(plain, []);
        }
    }

    pub fn interlock(&mut self, inst: &Inst) {
        self.module.require(Capability::FragmentShaderPixelInterlockEXT);
        let op = match inst.op {
            Op::BeginInterlock => Spv::BeginInvocationInterlockEXT,
            _ => Spv::EndInvocationInterlockEXT,
        };
        self.module.code.write(op, []);
    }
}
