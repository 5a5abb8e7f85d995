//! Turns the IR into a tree of scalars, operation by operation.

mod arithmetic;
mod flow;
mod memory;
mod textures;

use std::collections::BTreeMap;

use hashbrown::HashMap;
use heaviside::Direction;
use heaviside_ir::{self as ir, Behaviour, Inst, Program, Type, Value};

use self::flow::{Open, Results};
use crate::Error;
use crate::declare::{Declarer, Port};
use crate::tree::{Function, GlobalId, Id, Kind, Op, Routine, Shader, Sign, Statement, Tree, Ty};

type Result<T> = std::result::Result<T, Error>;

/// What the IR's resources have become, and what else holds for all of its functions.
struct Context<'a> {
    program: &'a Program,
    declarer: &'a Declarer<'a>,
    /// The contents of the constant buffers that the shader is specialised on.
    constants: &'a BTreeMap<u8, Vec<u8>>,
    ports: Vec<Option<Port>>,
    textures: Vec<Option<GlobalId>>,
    buffers: Vec<Option<GlobalId>>,
    writes_global_memory: bool,
}

/// Imports one function.
struct Importer<'a> {
    context: &'a Context<'a>,
    shader: &'a mut Shader,
    function: &'a ir::Function,
    routine: u32,
    /// What is added to a position in the function to number an epoch or a variable.
    base: u32,
    values: Vec<Id>,
    body: Vec<Statement>,
    open: Vec<Open>,
    /// The positions in `open` of the loops.
    loops: Vec<usize>,
    results: Results,
    /// For a variable of an `if`, the condition and those of its two values that can be computed elsewhere.
    outcomes: HashMap<Id, (Id, [Option<Id>; 2])>,
    is_before_cases: bool,
    epoch: u32,
    /// The instruction in hand.
    at: Value,
}

pub(crate) fn import(
    mut program: Program,
    declarer: &mut Declarer<'_>,
    constants: &BTreeMap<u8, Vec<u8>>,
) -> Result<Shader> {
    let tree = Tree::with_capacity(4 * program.main.insts.len());
    let mut shader =
        Shader { stage: program.stage, modes: program.modes, tree, ..Shader::default() };
    memory::add_measured_buffers(&mut program, declarer.convention);
    textures::restore_measured_images(&mut program, declarer.convention);
    declarer.reserve_bindings(&program);
    let context = Context {
        textures: declarer.textures(&mut shader, &program)?,
        buffers: declarer.buffers(&mut shader, &program)?,
        ports: declarer.interface(&mut shader, &program),
        writes_global_memory: program.writes_global_memory(),
        program: &program,
        declarer,
        constants,
    };
    for (routine, function) in (0..).zip([&program.main].into_iter().chain(&program.helpers)) {
        let base = shader.serial;
        shader.serial += function.insts.len() as u32;
        let importer = Importer {
            context: &context,
            shader: &mut shader,
            function,
            routine,
            base,
            values: Vec::with_capacity(function.insts.len()),
            body: Vec::new(),
            open: Vec::new(),
            loops: Vec::new(),
            results: Results::Variables,
            outcomes: HashMap::new(),
            is_before_cases: false,
            epoch: 0,
            at: Value::NONE,
        };
        let routine = importer.run()?;
        shader.routines.push(routine);
    }
    let approximations = program.approximations.iter();
    shader.remarks.extend(approximations.map(|it| format!("Approximate: {}.", it.description)));
    Ok(shader)
}

fn type_of(ty: Type) -> Ty {
    let kind = match ty {
        Type::Void => Kind::Void,
        Type::Bool => Kind::Bool,
        Type::U64 => Kind::Long,
        Type::F64 => Kind::Double,
        _ if ty.is_float() => Kind::Float,
        _ => Kind::Int,
    };
    Ty::new(kind, ty.components())
}

impl Importer<'_> {
    fn run(mut self) -> Result<Routine> {
        let function = self.function;
        let nothing = self.shader.tree.int(0);
        let choices = self.find_choices();
        self.start_epoch();
        for (value, inst) in function.iter() {
            self.at = value;
            let id = match inst.op.behaviour() {
                Behaviour::Structure | Behaviour::Terminator => self.flow(inst, &choices),
                _ => self.instruction(inst)?,
            };
            self.values.push(id.unwrap_or(nothing));
        }
        let parameters = (0..).zip(&function.parameters);
        let tree = &mut self.shader.tree;
        Ok(Routine {
            name: function.name.clone(),
            parameters: parameters
                .map(|(at, &ty)| tree.intern(Op::Parameter(self.routine, at), type_of(ty), &[]))
                .collect(),
            result: type_of(function.result),
            body: self.body,
        })
    }

    fn tree(&mut self) -> &mut Tree {
        &mut self.shader.tree
    }

    /// A value, with its words read as this kind.
    fn read(&mut self, value: Value, kind: Kind) -> Id {
        let id = self.under_conditions(self.values[value.index()]);
        self.shader.tree.bitcast(id, kind)
    }

    fn optional(&mut self, value: Value, kind: Kind) -> Option<Id> {
        value.present().map(|value| self.read(value, kind))
    }

    fn start_epoch(&mut self) {
        self.epoch = self.base + self.at.0;
        self.body.push(Statement::Epoch(self.epoch));
    }

    /// Adds a statement, after which nothing from before may be evaluated.
    fn push(&mut self, statement: Statement) {
        self.body.push(statement);
        self.start_epoch();
    }

    /// A node that must be evaluated in the present epoch.
    fn pinned(&mut self, op: impl Into<Op>, ty: Ty, operands: &[Id]) -> Id {
        let epoch = self.shader.tree.intern(Op::Epoch(self.epoch), Ty::VOID, &[]);
        self.tree().intern(op.into(), ty, &[operands, &[epoch]].concat())
    }

    /// A node that is evaluated here, whether anything uses it or not.
    fn effect(&mut self, op: impl Into<Op>, ty: Ty, operands: &[Id]) -> Id {
        let id = self.pinned(op, ty, operands);
        self.push(Statement::Do(id));
        id
    }

    fn built_in(&mut self, name: &str, ty: Ty, sign: Sign) -> Op {
        Op::Read(Declarer::built_in(self.shader, name, ty, sign))
    }

    /// Whether an instruction can be evaluated anywhere after its operands.
    fn is_movable(&self, inst: &Inst) -> bool {
        use ir::Op::*;
        match inst.op {
            Load => match self.context.program[inst.buffer()].space {
                ir::Space::Uniform => true,
                ir::Space::Storage => {
                    !self.context.writes_global_memory
                        && !self.context.program[inst.buffer()].volatile
                }
                _ => false,
            },
            LoadOutput | ImageLoad | IsHelper | Clock => false,
            op => op.behaviour().is_pure() || op.behaviour() == Behaviour::Reads,
        }
    }

    fn instruction(&mut self, inst: &Inst) -> Result<Option<Id>> {
        use ir::Op::*;
        let ty = type_of(inst.ty);
        if matches!(inst.ty, Type::F16 | Type::U8 | Type::U16)
            && !matches!(inst.op, Nop | Const | Undef)
        {
            return Err(Error::Inexpressible("a value of fewer than 32 bits"));
        }
        Ok(Some(match inst.op {
            Nop => return Ok(None),
            Const | Undef => {
                let bits = if inst.op == Const { inst.bits() } else { 0 };
                let scalar = self.tree().constant(ty.kind, bits);
                self.tree().splat(scalar, ty.width())
            }
            Parameter => {
                self.shader.tree.intern(Op::Parameter(self.routine, inst.parameter()), ty, &[])
            }
            Call | Perform => {
                let (callee, function) = (usize::from(inst.aux), self.function);
                let types = &self.context.program.helpers[callee].parameters;
                let arguments = function.list(inst).iter().zip(types);
                let arguments: Vec<_> =
                    arguments.map(|(&it, &ty)| self.read(it, type_of(ty).kind)).collect();
                let op = Op::Call(callee as u32 + 1);
                if inst.op == Call {
                    self.tree().intern(op, ty, &arguments)
                } else {
                    self.effect(op, ty, &arguments)
                }
            }
            Uniform => self.uniform(inst)?,
            Load | Store | Atomic | CompareSwap | BufferWords => self.memory(inst)?,
            LoadInput
            | LoadOutput
            | InterpolateAtCentroid
            | InterpolateAtSample
            | InterpolateAtOffset => self.load(inst),
            StoreOutput => return Ok(self.store_output(inst)),
            op if op.is_texture_access() => self.texture(inst)?,
            op if op.behaviour() == Behaviour::Pure && op != WarpLane => self.arithmetic(inst)?,
            _ => return self.special(inst),
        }))
    }

    /// The global of a place, and the indices that an access has.
    fn port(&mut self, inst: &Inst, indices: &[Value]) -> (Port, Vec<Id>) {
        let port = self.context.ports[usize::from(inst.place().variable.0)];
        let indices = indices.iter().filter_map(|&it| self.optional(it, Kind::Int)).collect();
        (port.expect("a variable that the code names is in use"), indices)
    }

    fn load(&mut self, inst: &Inst) -> Id {
        let is_interpolated = !matches!(inst.op, ir::Op::LoadInput | ir::Op::LoadOutput);
        let indices = [inst.operand(0), inst.operand(1)];
        let (Port { global, .. }, indices) =
            self.port(inst, &indices[..2 - usize::from(is_interpolated)]);
        let (ty, variable) =
            (self.shader.global(global).ty, &self.context.program[inst.place().variable]);
        let whole = match inst.op {
            _ if variable.direction == Direction::Output => {
                self.pinned(Op::Read(global), ty, &indices)
            }
            ir::Op::LoadInput => self.tree().intern(Op::Read(global), ty, &indices),
            op => {
                let place = self.tree().intern(Op::Place(global), ty, &indices);
                let (function, site) = match op {
                    ir::Op::InterpolateAtCentroid => (Function::AtCentroid, None),
                    ir::Op::InterpolateAtSample => {
                        (Function::AtSample, self.optional(inst.operand(1), Kind::Int))
                    }
                    _ => (Function::AtOffset, self.optional(inst.operand(1), Kind::Float)),
                };
                let operands: Vec<_> = [place].into_iter().chain(site).collect();
                self.tree().intern(function.into(), ty, &operands)
            }
        };
        // The declaration may be narrower than the variable, of which the rest has its default.
        let tree = self.tree();
        let mut lanes = tree.lanes(whole);
        while lanes.len() < variable.components.into() {
            lanes.push(tree.number(ty.kind, (lanes.len() == 3).into()));
        }
        match inst.place().component {
            Some(component) => lanes[usize::from(component)],
            None => tree.construct(&lanes[..variable.components.into()]),
        }
    }

    fn store_output(&mut self, inst: &Inst) -> Option<Id> {
        let (Port { global, stored }, indices) =
            self.port(inst, &[inst.operand(0), inst.operand(1)]);
        let (ty, first) = (self.shader.global(global).ty, inst.place().component.unwrap_or(0));
        let value = self.read(inst.operand(2), ty.kind);
        let tree = &mut self.shader.tree;
        let whole = tree.intern(Op::Place(global), ty, &indices);
        let given = (first..).zip(tree.lanes(value)).filter(|(lane, _)| stored >> lane & 1 == 1);
        let (mut order, mut lanes): (Vec<u8>, Vec<Id>) = given.unzip();
        // Stores to the components of one output, one after the other, are one store.
        if let Some(&Statement::Store([place, earlier])) = self.body.last()
            && let Op::Swizzle(known) = tree[place].op
            && tree.operands(place) == [whole]
            && order.first().is_some_and(|&next| next > known[tree[place].ty.width() - 1])
        {
            order.splice(..0, known.into_iter().take(tree[place].ty.width()));
            lanes.splice(..0, tree.lanes(earlier));
            self.body.pop();
        }
        order.first()?;
        let store = Statement::Store([tree.swizzle(whole, &order), tree.construct(&lanes)]);
        match self.context.program.usage.ops.contains(ir::Op::LoadOutput) {
            true => self.push(store),
            false => self.body.push(store),
        }
        None
    }

    /// What involves other invocations, or the stage.
    fn special(&mut self, inst: &Inst) -> Result<Option<Id>> {
        use ir::Op::*;
        let (ty, first) = (type_of(inst.ty), inst.operand(0));
        let mut statement = |function: Function, stream: u32| {
            let stream = (stream != 0)
                .then(|| self.tree().intern(Op::Literal([stream as i8, 0, 0]), Ty::INT, &[]));
            self.effect(function, Ty::VOID, stream.as_slice())
        };
        Ok(Some(match inst.op {
            Barrier => statement(Function::Barrier, 0),
            Fence if inst.memory_scope() == ir::MemoryScope::Workgroup => {
                statement(Function::GroupFence, 0)
            }
            Fence => statement(Function::DeviceFence, 0),
            EmitVertex if inst.stream() == 0 => statement(Function::EmitVertex, 0),
            EmitVertex => statement(Function::EmitStreamVertex, inst.stream()),
            EndPrimitive if inst.stream() == 0 => statement(Function::EndPrimitive, 0),
            EndPrimitive => statement(Function::EndStreamPrimitive, inst.stream()),
            BeginInterlock => statement(Function::BeginInterlock, 0),
            EndInterlock => statement(Function::EndInterlock, 0),
            Clock => self.effect(Function::Clock, ty, &[]),
            Demote => {
                self.push(Statement::Discard);
                return Ok(None);
            }
            IsHelper => {
                let read = self.built_in("gl_HelperInvocation", ty, Sign::Either);
                self.tree().intern(read, ty, &[])
            }
            DerivativeX | DerivativeY => {
                let function = if inst.op == DerivativeX {
                    Function::DerivativeX
                } else {
                    Function::DerivativeY
                };
                let value = self.read(first, Kind::Float);
                self.pinned(function, Ty::FLOAT, &[value])
            }
            WarpLane => self.lane(),
            WarpBallot => {
                let vote = self.read(first, Kind::Bool);
                let ballot = self.pinned(Function::Ballot, Ty::new(Kind::Long, 1), &[vote]);
                self.tree().intern(Op::Convert(Sign::Unsigned), Ty::INT, &[ballot])
            }
            WarpShuffle | QuadShuffle => {
                let (value, mut lane) =
                    (self.read(first, ty.kind), self.read(inst.operand(1), Kind::Int));
                if inst.op == QuadShuffle {
                    let (own, mask) = (self.lane(), self.tree().int(!3));
                    let quad = self.tree().apply(Op::BitAnd, &[own, mask]);
                    lane = self.tree().sum(&[quad, lane]);
                }
                self.pinned(Function::ReadLane, ty, &[value, lane])
            }
            op => return Err(Error::Inexpressible(op.signature().name)),
        }))
    }

    fn lane(&mut self) -> Id {
        self.shader.extensions.extend(Function::Ballot.extension());
        let read = self.built_in("gl_SubGroupInvocationARB", Ty::INT, Sign::Unsigned);
        self.tree().intern(read, Ty::INT, &[])
    }
}
