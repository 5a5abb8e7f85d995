//! The state that alters each vertex on its way to the rasteriser.
//!
//! Transform feedback and the next stage's varyings have outputs of their own, which stay as they were.

use heaviside_ir::{
    Builder, BuiltIn, Direction, Feature, FloatMode, Inst, Op, OutputTopology, Place, Program,
    Stage, SupportValue, Value, Variable, VariableId,
};

use super::{Changed, ends_vertex, store, stored_to};
use crate::link::Neighbours;
use crate::lower::Context;

/// Takes x and y from pixels to clip space, and depth from the range that starts at minus w.
pub(super) fn adjust_position(
    context: &mut Context<'_>,
    neighbours: &Neighbours<'_>,
    program: &mut Program,
) -> Changed {
    let guest = &mut context.guest;
    let halves_depth = !context.profile.features.depth_clip_control && guest.depth_from_minus_one();
    let is_in_pixels = guest.viewport_transform_off();
    if !(halves_depth || is_in_pixels) || !neighbours.feeds_rasterizer(guest) {
        return Ok(false);
    }
    if halves_depth {
        program.fall_back(Feature::DepthClipControl);
    }
    let variable = program.declare(Variable::built_in(Direction::Output, BuiltIn::Position));
    alter_output(context, program, variable, |b, program, position| {
        let [mut x, mut y, mut z, w] = std::array::from_fn(|at| b.extract(position, at));
        if is_in_pixels {
            for (axis, extent) in
                [(&mut x, SupportValue::RenderWidth), (&mut y, SupportValue::RenderHeight)]
            {
                let extent = program.load_support(b, extent);
                let doubled = b.float_op(Op::FAdd, FloatMode::PRECISE, [*axis, *axis]);
                let scaled = b.float_op(Op::FDiv, FloatMode::PRECISE, [doubled, extent]);
                *axis = b.float_op(Op::FSub, FloatMode::PRECISE, [scaled, w]);
            }
        }
        if halves_depth {
            let (sum, half) = (b.float_op(Op::FAdd, FloatMode::PRECISE, [z, w]), b.float(0.5));
            z = b.float_op(Op::FMul, FloatMode::PRECISE, [sum, half]);
        }
        b.vector(&[x, y, z, w])
    })
}

/// Takes the size of points from the state where that fixes it or the program gives none, and scales
/// it with the resolution.
pub(super) fn adjust_point_size(
    context: &mut Context<'_>,
    neighbours: &Neighbours<'_>,
    program: &mut Program,
) -> Changed {
    let guest = &mut context.guest;
    let is_given = program.find_built_in(Direction::Output, BuiltIn::PointSize).is_some();
    let is_fixed = match program.stage {
        Stage::Geometry if program.modes.output_topology != OutputTopology::Points => false,
        Stage::Geometry => !is_given || guest.fixed_point_size(),
        Stage::TessEval => {
            !is_given && program.modes.tessellation.point_mode || guest.fixed_point_size()
        }
        _ => !is_given && guest.draws_points() || guest.fixed_point_size(),
    };
    let is_scaled = (is_fixed || is_given) && guest.resolution_scaling();
    if !(is_fixed || is_scaled) || !neighbours.feeds_rasterizer(guest) {
        return Ok(false);
    }
    let variable = program.declare(Variable::built_in(Direction::Output, BuiltIn::PointSize));
    let scale = |b: &mut Builder, program: &mut Program, size| {
        if !is_scaled {
            return size;
        }
        let scale = program.load_support(b, SupportValue::RenderScale);
        b.float_op(Op::FMul, FloatMode::empty(), [size, scale])
    };
    if !is_fixed {
        return alter_output(context, program, variable, scale);
    }
    let keeps_stores = is_read_back(program, variable);
    context.rewrite(program, |b, program, inst| {
        if ends_vertex(program.stage, inst.op) {
            let size = program.load_support(b, SupportValue::PointSize);
            let size = scale(b, program, size);
            store(b, program, variable, Value::NONE, size);
        }
        Ok(stored_to(variable, &inst).filter(|_| !keeps_stores).map(|_| Value::NONE))
    })
}

fn is_read_back(program: &Program, variable: VariableId) -> bool {
    let loads = |inst: &Inst| inst.op == Op::LoadOutput && inst.place().variable == variable;
    program.main.insts.iter().any(loads)
}

/// Gives each vertex what `alter` makes of an output. That is done at each store if those are whole
/// and the program never sees them again; otherwise the output is read back when its vertex is complete.
fn alter_output(
    context: &mut Context<'_>,
    program: &mut Program,
    variable: VariableId,
    alter: impl Fn(&mut Builder, &mut Program, Value) -> Value,
) -> Changed {
    let stores_part =
        |inst: &Inst| stored_to(variable, inst).is_some() && inst.place().component.is_some();
    let waits = program.main.insts.iter().any(stores_part) || is_read_back(program, variable);
    context.rewrite(program, |b, program, inst| {
        let given = if waits {
            let load = Inst::new(Op::LoadOutput, program[variable].ty(), []);
            ends_vertex(program.stage, inst.op)
                .then(|| b.push(load.with_place(Place::whole(variable))))
        } else {
            stored_to(variable, &inst)
        };
        let Some(given) = given else { return Ok(None) };
        let altered = alter(b, program, given);
        store(b, program, variable, Value::NONE, altered);
        Ok((!waits).then_some(Value::NONE))
    })
}
