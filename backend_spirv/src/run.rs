//! The hot loop, which writes the instructions that have a [recipe](crate::recipes).
//!
//! It stops at whatever needs more than writing words, such as a type to declare or a
//! cast. That keeps its state in registers, which saves nearly 3% of a translation.

use std::ops::Range;

use heaviside_ir::{FloatMode, Function, Inst, Type};
use spirv::{Decoration, GlslStd450Op as Glsl, Op as Spv};

use crate::module::Module;
use crate::recipes::{Form, RECIPES};
use crate::section::{ABSENT, Id};
use crate::values::{Rows, Values, View, views_of, word_constant};

/// The most words that a recipe writes into the code.
const ROOM: usize = 8;

/// Writes a range of instructions up to the first that has no recipe, and gives its position.
#[inline(always)]
pub(crate) fn write_run(
    module: &mut Module,
    values: &mut Values,
    function: &Function,
    mut range: Range<usize>,
) -> Option<usize> {
    let mut prepared = None;
    loop {
        let (ids, rows) = values.split();
        range.start = Run { module, function, ids, rows }
            .write_ready(&function.insts[..range.end], range.start)?;
        let inst = &function.insts[range.start];
        let is_for_caller = matches!(RECIPES[inst.op as usize].form, Form::None | Form::Uniform);
        if is_for_caller || prepared == Some(range.start) {
            return Some(range.start);
        }
        prepare(module, values, function, inst);
        prepared = Some(range.start);
    }
}

/// Provides all that an instruction's recipe needs.
#[inline(never)]
fn prepare(module: &mut Module, values: &mut Values, function: &Function, inst: &Inst) {
    let recipe = &RECIPES[inst.op as usize];
    let view = match recipe.form {
        Form::Extract | Form::Select => View::of(inst.ty),
        _ => recipe.view,
    };
    for position in 0..inst.op.inline_operands() {
        values.view(module, function, inst.operand(position), view);
    }
    module.ty(inst.ty);
    module.code.words.reserve(ROOM);
}

/// The little of an emission that recipes need. Each method gives `None` before it writes any code.
struct Run<'a> {
    module: &'a mut Module,
    function: &'a Function,
    ids: &'a mut [[Id; 2]],
    rows: Rows<'a>,
}

impl Run<'_> {
    /// Writes instructions from `position` on, and gives the position of the first that is not ready.
    #[inline(always)]
    fn write_ready(&mut self, insts: &[Inst], mut position: usize) -> Option<usize> {
        assert!(insts.len() <= self.ids.len());
        while self.write(position, insts.get(position)?).is_some() {
            position += 1;
        }
        Some(position)
    }

    #[inline(always)]
    fn write(&mut self, position: usize, inst: &Inst) -> Option<()> {
        let (recipe, ty) = (&RECIPES[inst.op as usize], inst.ty);
        let id = match recipe.form {
            Form::Nothing => return Some(()),
            Form::None => return None,
            // These two are half of a game's code, and gain from knowing their type.
            Form::Contractible2 if ty == Type::F32 => {
                return self.contractible::<2>(position, inst, Type::F32);
            }
            Form::Fma if ty == Type::F32 => {
                return self.contractible::<3>(position, inst, Type::F32);
            }
            Form::Contractible2 => return self.contractible::<2>(position, inst, ty),
            Form::Fma => return self.contractible::<3>(position, inst, ty),
            Form::Extract => {
                let [vector] = self.operands(inst, View::of(ty))?;
                self.core(Spv::CompositeExtract, ty, [vector, inst.component().into()])
            }
            Form::Uniform => {
                let (row, component) = self.rows.of(inst);
                let row = present(self.ids.get(row)?[View::of(ty) as usize])?;
                self.core(Spv::CompositeExtract, ty, [row, component])
            }
            Form::Select if ty.components() > 1 => return None,
            Form::Select => self.core_of::<3>(Spv::Select, inst, View::of(ty)),
            Form::Core1 => self.core_of::<1>(recipe.core, inst, recipe.view),
            Form::Core2 => self.core_of::<2>(recipe.core, inst, recipe.view),
            Form::Core3 => self.core_of::<3>(recipe.core, inst, recipe.view),
            Form::Extended1 => self.extended_of::<1>(recipe.extended, inst, recipe.view),
            Form::Extended2 => self.extended_of::<2>(recipe.extended, inst, recipe.view),
            Form::Extended3 => self.extended_of::<3>(recipe.extended, inst, recipe.view),
        };
        self.ids[position] = views_of(ty, id?);
        Some(())
    }

    #[inline(always)]
    fn operands<const N: usize>(&mut self, inst: &Inst, view: View) -> Option<[Id; N]> {
        let mut operands = [ABSENT; N];
        for (position, id) in operands.iter_mut().enumerate() {
            let operand = inst.operand(position);
            let known = &mut self.ids.get_mut(operand.index())?[view as usize];
            if *known == ABSENT {
                *known = word_constant(self.module, self.function, operand, view)?;
            }
            *id = *known;
        }
        Some(operands)
    }

    #[inline(always)]
    fn core_of<const N: usize>(&mut self, op: Spv, inst: &Inst, view: View) -> Option<Id> {
        let operands = self.operands::<N>(inst, view)?;
        self.core(op, inst.ty, operands)
    }

    #[inline(always)]
    fn extended_of<const N: usize>(&mut self, op: u8, inst: &Inst, view: View) -> Option<Id> {
        let operands = self.operands::<N>(inst, view)?;
        self.extended(op, inst.ty, operands)
    }

    #[inline(always)]
    fn core<const N: usize>(&mut self, op: Spv, ty: Type, operands: [Id; N]) -> Option<Id> {
        let ty = present(self.module.known_type(ty))?;
        self.module.code.has_room(ROOM).then(|| self.module.compute(op, ty, operands))
    }

    #[inline(always)]
    fn extended<const N: usize>(&mut self, op: u8, ty: Type, operands: [Id; N]) -> Option<Id> {
        let ty = present(self.module.known_type(ty))?;
        self.module
            .code
            .has_room(ROOM)
            .then(|| self.module.compute_extended(op.into(), ty, operands))
    }

    #[inline(always)]
    fn contractible<const N: usize>(
        &mut self,
        position: usize,
        inst: &Inst,
        ty: Type,
    ) -> Option<()> {
        let operands = self.operands::<N>(inst, View::Float)?;
        let id = match N {
            2 => self.core(RECIPES[inst.op as usize].core, ty, operands)?,
            _ => self.extended(Glsl::Fma as u8, ty, operands)?,
        };
        self.ids[position] = views_of(ty, id);
        if inst.float_mode().contains(FloatMode::PRECISE) {
            // A decoration group would be smaller, but crashes some validation layers.
            self.module.decorate(id, Decoration::NoContraction, []);
        }
        Some(())
    }
}

#[inline(always)]
fn present(id: Id) -> Option<Id> {
    (id != ABSENT).then_some(id)
}
