//! The reusable context, and the walk over a program's functions.

use std::ops::Range;

use heaviside_ir::{Api, BufferId, Function, Inst, Op, Profile, Program, Value, refill};
use spirv::{FunctionControl, Op as Spv};

use crate::buffers::DeclaredBuffer;
use crate::error::{EmitError, Refusal};
use crate::flow::Flow;
use crate::interface::DeclaredVariable;
use crate::module::{MAIN, Module};
use crate::run::write_run;
use crate::section::{ABSENT, Id};
use crate::texture_types::DeclaredTexture;
use crate::typed::needs_types;
use crate::values::Values;

/// Turns programs into SPIR-V modules. It keeps its buffers, so a warm call allocates only its result.
#[derive(Debug, Default)]
pub struct EmitContext {
    module: Module,
    values: Values,
    flow: Flow,
    declared: Declared,
}

/// What stands for each of a program's declarations; the vectors run parallel to the program's.
#[derive(Debug, Default)]
pub(crate) struct Declared {
    pub variables: Vec<DeclaredVariable>,
    pub buffers: Vec<DeclaredBuffer>,
    pub textures: Vec<DeclaredTexture>,
    /// Each variable that is a view of a storage buffer.
    pub storage_views: Vec<(BufferId, Id)>,
    /// The id of each helper that is called.
    helpers: Vec<Id>,
    /// The type of each function that has been written, after where its operands lie in the globals.
    function_types: Vec<(usize, usize, Id)>,
    /// The operands of the long instruction at hand.
    pub operands: Vec<Id>,
}

impl EmitContext {
    /// Spells a program that has been lowered for the profile, cleaned up and given its bindings.
    ///
    /// # Errors
    ///
    /// When the program holds an operation that the profile cannot express.
    ///
    /// # Panics
    ///
    /// It may, when the program does not pass the IR's verifier.
    pub fn emit(&mut self, program: &Program, profile: &Profile) -> Result<Vec<u32>, EmitError> {
        let Self { module, values, flow, declared } = self;
        module.reset(profile.spirv_minor_version, program.main.insts.len());
        values.reset(program);
        refill(&mut declared.helpers, program.helpers.len(), ABSENT);
        refill(&mut declared.buffers, program.buffers.len(), DeclaredBuffer::default());
        declared.storage_views.clear();
        declared.function_types.clear();
        let mut emitter = Emitter {
            program,
            profile,
            function: &program.main,
            has_streams: crate::entry::has_streams(program),
            module,
            values,
            flow,
            declared,
        };
        emitter.program()?;
        self.module.finish()
    }
}

/// The state of one emission. Each module of the crate adds the methods for its operations.
pub(crate) struct Emitter<'a> {
    pub program: &'a Program,
    pub profile: &'a Profile,
    /// The function being written.
    pub function: &'a Function,
    /// Whether a geometry stage uses any stream but the first.
    pub has_streams: bool,
    pub module: &'a mut Module,
    pub values: &'a mut Values,
    pub flow: &'a mut Flow,
    pub declared: &'a mut Declared,
}

impl<'a> Emitter<'a> {
    /// OpenGL drivers link by name, and invent names that clash between stages where there are none.
    pub fn has_names(&self) -> bool {
        self.profile.debug_names || self.profile.api == Api::OpenGl
    }

    fn program(&mut self) -> Result<(), EmitError> {
        let program = self.program;
        self.declare_variables();
        self.declare_textures();
        self.function(MAIN, &program.main)?;
        // Callers come first, so a helper that nothing calls is known and left out.
        for (index, helper) in program.helpers.iter().enumerate().rev() {
            let id = self.declared.helpers[index];
            if id != ABSENT {
                self.values.forget(helper);
                self.function(id, helper)?;
            }
        }
        self.qualify_memory();
        self.entry_point();
        Ok(())
    }

    fn function(&mut self, id: Id, function: &'a Function) -> Result<(), EmitError> {
        self.function = function;
        let (result, ty) = (self.module.ty(function.result), self.function_type());
        self.module.code.write(Spv::Function, [result, id, FunctionControl::NONE.bits(), ty]);
        if self.profile.debug_names {
            self.module.name(id, &function.name);
        }
        self.values.first_parameter = self.module.ids(function.parameters.len());
        for (id, &ty) in (self.values.first_parameter..).zip(&function.parameters) {
            let ty = self.module.ty(ty);
            self.module.code.write(Spv::FunctionParameter, [ty, id]);
        }
        self.begin_body();
        let mut start = 0;
        if self.profile.workarounds.signedness_from_types {
            while let Some(skipped) =
                function.insts[start..].iter().position(|inst| needs_types(inst.op))
            {
                let value = Value((start + skipped) as u32);
                self.instructions(start..value.index())?;
                self.write_typed(value, &function[value])
                    .map_err(|reason| self.unspellable(value, reason))?;
                start = value.index() + 1;
            }
        }
        self.instructions(start..function.insts.len())?;
        self.module.code.write(Spv::FunctionEnd, []);
        Ok(())
    }

    fn instructions(&mut self, mut range: Range<usize>) -> Result<(), EmitError> {
        let function = self.function;
        while let Some(position) = write_run(self.module, self.values, function, range.clone()) {
            let value = Value(position as u32);
            self.instruction(value, &function[value])
                .map_err(|reason| self.unspellable(value, reason))?;
            range.start = position + 1;
        }
        Ok(())
    }

    #[cold]
    fn unspellable(&self, value: Value, reason: Refusal) -> EmitError {
        let address = self.function.address(value).unwrap_or(0);
        EmitError::Unspellable { op: self.function[value].op, address, reason }
    }

    fn function_type(&mut self) -> Id {
        let Declared { function_types, operands, .. } = self.declared;
        let types = std::iter::once(&self.function.result).chain(&self.function.parameters);
        operands.clear();
        operands.extend(types.map(|&ty| self.module.ty(ty)));
        let globals = &self.module.globals.words;
        let known =
            function_types.iter().find(|&&(start, end, _)| globals[start..end] == **operands);
        known.map(|known| known.2).unwrap_or_else(|| {
            let id = self.module.id();
            let globals = &mut self.module.globals;
            globals.write_with(Spv::TypeFunction, |words| {
                words.push(id);
                words.extend_from_slice(operands);
            });
            function_types.push((globals.words.len() - operands.len(), globals.words.len(), id));
            id
        })
    }

    /// Writes an instruction that has no recipe.
    #[inline(always)]
    fn instruction(&mut self, value: Value, inst: &Inst) -> Result<(), Refusal> {
        use Op::*;
        match inst.op {
            Select => self.select_vector(value, inst),
            Vector => self.vector(value, inst),
            ExtractDynamic => self.extract_dynamic(value, inst),
            Pack64 | Unpack64 | PackHalves | UnpackHalf | PackFloatsAsHalves
            | UnpackHalvesAsFloats => self.repack(value, inst),
            UMulHigh | SMulHigh => self.multiply_high(value, inst),
            InsertField => self.insert_field(value, inst),
            Saturate => self.saturate(value, inst),
            FCompare => self.compare_floats(value, inst)?,
            Call | Perform => self.call(value, inst),

            Uniform => self.uniform(value, inst)?,
            Load => self.load(value, inst)?,
            Store => self.store(inst)?,
            Atomic | CompareSwap => self.buffer_atomic(value, inst)?,
            BufferWords => self.buffer_words(value, inst)?,

            LoadInput | LoadOutput => self.load_variable(value, inst),
            StoreOutput => self.store_output(inst),
            InterpolateAtCentroid | InterpolateAtSample | InterpolateAtOffset => {
                self.interpolate(value, inst);
            }

            Sample | SampleLod | SampleGrad | Gather => self.sample(value, inst),
            Fetch | ImageLoad => self.load_texel(value, inst),
            ImageStore => self.store_texel(inst),
            ImageAtomic | ImageCompareSwap => self.image_atomic(value, inst),
            TextureLod | TextureSize | TextureLevels | TextureSamples => self.query(value, inst),

            DerivativeX | DerivativeY => self.derivative(value, inst),
            SubgroupBallot => self.ballot(value, inst),
            SubgroupBarrier => self.subgroup_barrier()?,
            SubgroupShuffle | SubgroupQuadBroadcast | SubgroupQuadSwap => {
                self.shuffle(value, inst)?
            }
            Clock => self.clock(value),
            Barrier => self.barrier(),
            Fence => self.fence(inst),
            Demote => self.demote(),
            EmitVertex | EndPrimitive => self.emit_geometry(inst),
            BeginInterlock | EndInterlock => self.interlock(inst),

            If => self.begin_if(value, inst),
            Switch => self.begin_switch(value, inst),
            Else | Case => self.begin_arm(value, inst),
            EndIf | EndSwitch => self.end_branch(value),
            Loop => self.begin_loop(value, inst),
            EndLoop => self.end_loop(value),
            Break | Continue | Return | Kill | Unreachable => self.terminate(inst),

            _ => return Err("it must be lowered first"),
        }
        Ok(())
    }

    fn call(&mut self, value: Value, inst: &Inst) {
        let index = inst.callee();
        let callee = &self.program.helpers[index];
        if self.declared.helpers[index] == ABSENT {
            self.declared.helpers[index] = self.module.id();
        }
        self.declared.operands.clear();
        self.declared.operands.push(self.declared.helpers[index]);
        for (&argument, &ty) in self.function.list(inst).iter().zip(&callee.parameters) {
            let argument = self.read(argument, ty);
            self.declared.operands.push(argument);
        }
        let ty = self.module.ty(callee.result);
        let id = self.module.compute_present(Spv::FunctionCall, ty, &self.declared.operands);
        self.values.define(value, callee.result, id);
    }
}
