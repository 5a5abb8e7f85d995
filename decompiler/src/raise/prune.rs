//! Removes the statements that nothing needs.

use hashbrown::HashMap;

use crate::Error;
use crate::tree::{Id, Op, Role, Shader, Statement};

/// Keeps the stores to one output, such as `color0` or `color0.a`, and what they may depend on.
pub(crate) fn keep_only(shader: &mut Shader, output: &str) -> Result<bool, Error> {
    let (name, components) = output.split_once('.').unwrap_or((output, "xyzw"));
    let lane = |letter| ["xyzw", "rgba", "stpq"].iter().find_map(|set| set.find(letter));
    let wanted: Option<Vec<usize>> = components.chars().map(lane).collect();
    let wanted =
        wanted.filter(|it| !it.is_empty()).ok_or_else(|| Error::NoOutput(output.into()))?;
    let (mut body, mut is_found) = (std::mem::take(&mut shader.routines[0].body), false);
    // What is read back from an output, or from memory, may be what feeds this one.
    let mut others = Vec::new();
    for (position, statement) in body.iter_mut().enumerate() {
        let kept = match *statement {
            Statement::Store([place, value])
                if shader.global_of(place).is_some_and(|it| {
                    it.is_output
                        && [
                            it.field.unwrap_or(&it.name),
                            it.plain_name.as_deref().unwrap_or_default(),
                        ]
                        .contains(&name)
                }) =>
            {
                let tree = &mut shader.tree;
                let lanes = tree.lanes(place).into_iter().zip(tree.lanes(value));
                let is_wanted = |it: &(Id, Id)| {
                    wanted.contains(&tree.as_lane(it.0).map_or(0, |it| it.1.into()))
                };
                let (places, values): (Vec<Id>, Vec<Id>) = lanes.filter(is_wanted).unzip();
                is_found |= !places.is_empty();
                match places.is_empty() {
                    true => Statement::Assign(Vec::new()),
                    false => Statement::Store([tree.construct(&places), tree.construct(&values)]),
                }
            }
            Statement::Store(_) | Statement::Do(_) => {
                others.push((position, statement.clone()));
                Statement::Assign(Vec::new())
            }
            _ => continue,
        };
        *statement = kept;
    }
    shader.routines[0].body = body.clone();
    prune(shader);
    let (uses, tree) = (shader.uses(), &shader.tree);
    let is_stateful = |id: Id| {
        uses[id] > 0
            && tree.pin(id).is_some()
            && !matches!(tree[id].op, Op::Function(it) if it.is_lanewise() || it.name().starts_with("texture"))
    };
    if tree.ids().any(is_stateful) || shader.stage == heaviside::Stage::Geometry {
        let is_needed = |statement: &Statement| match *statement {
            Statement::Store([place, _]) => shader
                .global_of(place)
                .is_some_and(|it| !it.is_output || shader.stage == heaviside::Stage::TessControl),
            _ => true,
        };
        others
            .into_iter()
            .filter(|it| is_needed(&it.1))
            .for_each(|(position, it)| body[position] = it);
        shader.routines[0].body = body;
    }
    for global in shader.globals.iter_mut().filter(|it| matches!(it.role, Role::Qualified(_))) {
        global.is_required = false;
    }
    Ok(is_found)
}

pub(crate) fn prune(shader: &mut Shader) {
    for routine in 0..shader.routines.len() {
        let mut body = std::mem::take(&mut shader.routines[routine].body);
        drop_unreachable(&mut body);
        let is_live = liveness(shader, &body);
        let mut is_live = is_live.into_iter();
        body.retain_mut(|statement| {
            let live = is_live.next().flatten();
            if let (Statement::Assign(copies), Some(live)) = (&mut *statement, &live) {
                *copies = live.clone();
            }
            live.is_some()
        });
        shader.routines[routine].body = body;
    }
}

/// Drops what follows a jump in its arm.
fn drop_unreachable(body: &mut Vec<Statement>) {
    let mut skipped_depth = None;
    body.retain(|statement| match (&mut skipped_depth, statement) {
        (None | Some(0), Statement::End | Statement::Else | Statement::Case(_)) | (None, _) => {
            // A discard may be a demotion, after which the arm still hands on its values.
            skipped_depth = (statement.leaves() && *statement != Statement::Discard).then_some(0);
            true
        }
        (Some(depth), _) => {
            *depth += u32::from(statement.opens());
            *depth -= u32::from(*statement == Statement::End);
            false
        }
    });
}

/// For each statement, `None` if it is dead, and otherwise its copies that are live.
fn liveness(shader: &Shader, body: &[Statement]) -> Vec<Option<Vec<[Id; 2]>>> {
    let tree = &shader.tree;
    // The construct that holds each statement, or that it divides or closes; and each loop's jumps.
    let (mut parents, mut open, mut loops) = (Vec::new(), Vec::<usize>::new(), Vec::new());
    let mut jumps = HashMap::<usize, Vec<usize>>::new();
    let mut assignments = HashMap::<Id, Vec<(usize, Id)>>::new();
    let mut statements = Vec::new();
    for (position, statement) in body.iter().enumerate() {
        parents.push(open.last().copied());
        match statement {
            Statement::If(_) | Statement::Switch(_) => open.push(position),
            Statement::Loop => {
                open.push(position);
                loops.push(position);
            }
            Statement::End => _ = open.pop().map(|opening| loops.pop_if(|it| *it == opening)),
            Statement::Break | Statement::Continue => {
                jumps.entry(loops[loops.len() - 1]).or_default().push(position)
            }
            Statement::Assign(copies) => copies.iter().for_each(|&[variable, value]| {
                assignments.entry(variable).or_default().push((position, value))
            }),
            Statement::Store(_) | Statement::Do(_) | Statement::Return(_) | Statement::Discard => {
                statements.push(position)
            }
            Statement::Epoch(_) | Statement::Else | Statement::Case(_) => {}
        }
    }
    let (mut is_live, mut is_used, mut nodes) =
        (vec![false; body.len()], tree.table(false), Vec::new());
    while !statements.is_empty() || !nodes.is_empty() {
        if let Some(position) =
            statements.pop().filter(|&it| !std::mem::replace(&mut is_live[it], true))
        {
            statements
                .extend(parents[position].iter().chain(jumps.get(&position).into_iter().flatten()));
            if !matches!(body[position], Statement::Assign(_)) {
                nodes.extend(body[position].roots());
            }
        }
        while let Some(id) = nodes.pop() {
            if !std::mem::replace(&mut is_used[id], true) {
                nodes.extend(tree.operands(id));
                let assigned =
                    matches!(tree[id].op, Op::Variable(_)).then(|| assignments.get(&id)).flatten();
                for &(position, value) in assigned.into_iter().flatten() {
                    statements.push(position);
                    nodes.push(value);
                }
            }
        }
    }
    let live = |(position, statement): (usize, &Statement)| match statement {
        Statement::Assign(copies) => {
            is_live[position].then(|| copies.iter().copied().filter(|it| is_used[it[0]]).collect())
        }
        Statement::Epoch(_) | Statement::Else | Statement::Case(_) | Statement::End => {
            parents[position].is_none_or(|parent| is_live[parent]).then(Vec::new)
        }
        _ => is_live[position].then(Vec::new),
    };
    body.iter().enumerate().map(live).collect()
}
