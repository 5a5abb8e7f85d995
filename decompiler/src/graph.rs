//! What each output depends on, as data.

use std::fmt::Write;

use hashbrown::HashMap;
use heaviside::Stage;
use serde::Serialize;

use crate::print::{number, type_name};
use crate::tree::{Id, Kind, Op, Relation, Role, Shader, Sign, Statement, Table};

/// The dependencies of one stage's results. The manual describes its form as JSON.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Graph {
    /// The version of this form.
    pub format: u32,
    /// The stage.
    pub stage: Stage,
    /// The values. Each comes after its operands.
    pub nodes: Vec<GraphNode>,
    /// What the stage does, in order.
    pub results: Vec<GraphResult>,
}

/// One value.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct GraphNode {
    /// Its position among the nodes.
    pub id: usize,
    /// The operation, or the name of a GLSL function.
    pub op: String,
    /// Its type in GLSL. Integers are `int`, unless the operation or a declaration makes them `uint`.
    #[serde(rename = "type")]
    pub ty: String,
    /// The name of what is read, the letters of a swizzle, or a constant as GLSL writes it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    /// The nodes that it is computed from.
    pub operands: Vec<usize>,
    /// For a variable, the values that it is given, which may come later.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub values: Vec<usize>,
    /// For a variable, the conditions that choose among those.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub conditions: Vec<usize>,
}

/// A store, a discard or another effect.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct GraphResult {
    /// The output with its components, such as `color0.xyz`; the memory; or what happens.
    pub name: String,
    /// The node that is stored, or the call.
    pub value: Option<usize>,
    /// The indices of an element that is stored to.
    pub indices: Vec<usize>,
    /// The conditions of the constructs around it.
    pub conditions: Vec<usize>,
}

fn letters(order: [u8; 4], lanes: usize) -> String {
    order[..lanes].iter().map(|&it| char::from(b"xyzw"[usize::from(it)])).collect()
}

fn describe(shader: &Shader, id: Id) -> GraphNode {
    let (node, mut text) = (shader.tree[id], None);
    let global = shader.global_of(id).filter(|_| !matches!(node.op, Op::Swizzle(_)));
    let sign = match node.op {
        Op::Convert(sign) | Op::ShiftRight(sign) | Op::Quotient(sign) => sign,
        Op::Function(function) => function.gives(),
        _ => global.map_or(Sign::Either, |it| it.sign),
    };
    let op = match node.op {
        Op::Constant(bits) => {
            number(text.insert(String::new()), node.ty.kind, bits, sign);
            "constant"
        }
        Op::Literal(values) => {
            text = Some(
                values[..node.ty.width()].iter().map(i8::to_string).collect::<Vec<_>>().join(", "),
            );
            "constant"
        }
        Op::Swizzle(order) => {
            text = Some(letters(order, node.ty.width()));
            "swizzle"
        }
        Op::Read(global) | Op::Place(global) => {
            let global = shader.global(global);
            text = Some(global.field.unwrap_or(&global.name).to_owned());
            match global.role {
                _ if node.ty.kind == Kind::Opaque => "sampler",
                _ if global.is_output => "output",
                Role::BuiltIn | Role::Qualified(_) => "input",
                Role::Member { .. } => "uniform",
                Role::Table(_) => "table",
                Role::Words { .. } | Role::Array { .. } => "memory",
            }
        }
        Op::Call(routine) => {
            text = Some(shader.routines[routine as usize].name.clone());
            "call"
        }
        Op::Function(function) => function.name(),
        Op::Compare(relation, sign) => {
            text = (sign == Sign::Unsigned).then(|| "unsigned".to_owned());
            match relation {
                Relation::Less => "<",
                Relation::LessEqual => "<=",
                Relation::Equal => "==",
                Relation::NotEqual => "!=",
                Relation::GreaterEqual => ">=",
                Relation::Greater => ">",
            }
        }
        Op::Variable(_) => "variable",
        Op::Element => "element",
        Op::Construct | Op::Splat | Op::Matrix => "construct",
        Op::Transform => "transform",
        Op::Add => "+",
        Op::Mul => "*",
        Op::Negate => "negate",
        Op::Reciprocal => "reciprocal",
        Op::Quotient(_) => "/",
        Op::Remainder => "%",
        Op::ShiftLeft => "<<",
        Op::ShiftRight(_) => ">>",
        Op::BitAnd => "&",
        Op::BitOr => "|",
        Op::BitXor => "^",
        Op::BitNot => "~",
        Op::Not => "!",
        Op::And => "&&",
        Op::Or => "||",
        Op::Select => "select",
        Op::Convert(_) => "convert",
        Op::Bitcast => "bitcast",
        Op::Epoch(_) | Op::Parameter(..) | Op::Counter { .. } | Op::Row(_) | Op::Series => {
            unreachable!("a graph is of `main`, with members and before any rolling")
        }
    };
    let mut ty = global.and_then(|it| it.opaque_type.clone()).unwrap_or_default();
    if ty.is_empty() {
        type_name(&mut ty, node.ty, sign);
    }
    GraphNode { op: op.to_owned(), ty, text, ..GraphNode::default() }
}

impl Graph {
    pub(crate) fn new(shader: &mut Shader) -> Self {
        shader.routines[1..].iter_mut().for_each(|it| it.body.clear());
        let (tree, body) = (&shader.tree, &shader.routines[0].body);
        let mut uses = shader.uses();
        for statement in body {
            if let Statement::Store([place, _]) = *statement {
                uses[place] = 0;
                uses[tree
                    .inside(place, tree[place].op)
                    .filter(|_| matches!(tree[place].op, Op::Swizzle(_)))
                    .unwrap_or(place)] = 0;
            }
        }
        let mut graph =
            Self { format: 1, stage: shader.stage, nodes: Vec::new(), results: Vec::new() };
        let mut numbers: Table<Option<usize>> = tree.table(None);
        for id in tree.ids().filter(|&id| uses[id] > 0 && !matches!(tree[id].op, Op::Epoch(_))) {
            let operands = tree.values(id).iter().filter_map(|&it| numbers[it]).collect();
            numbers[id] = Some(graph.nodes.len());
            graph.nodes.push(GraphNode { id: graph.nodes.len(), operands, ..describe(shader, id) });
        }
        // The condition of each open construct, and all that have been seen within the construct that just closed.
        let (mut open, mut seen, mut starts) = (Vec::new(), Vec::new(), Vec::new());
        let mut spans = HashMap::<u32, std::ops::Range<usize>>::new();
        for (position, statement) in body.iter().enumerate() {
            let conditions = || open.iter().copied().flatten().collect();
            let next_epoch = || {
                if let Some(&Statement::Epoch(epoch)) = body.get(position + 1) {
                    Some(epoch)
                } else {
                    None
                }
            };
            let (name, value, indices) = match *statement {
                Statement::Store([place, value]) => {
                    let (whole, components) = match tree[place].op {
                        Op::Swizzle(order) => (
                            tree.operands(place)[0],
                            format!(".{}", letters(order, tree[place].ty.width())),
                        ),
                        _ => (place, String::new()),
                    };
                    (
                        describe(shader, whole).text.unwrap_or_default() + &components,
                        Some(value),
                        tree.values(whole),
                    )
                }
                Statement::Do(call) => (describe(shader, call).op, Some(call), &[][..]),
                Statement::Discard => ("discard".to_owned(), None, &[][..]),
                Statement::Assign(ref copies) => {
                    for [variable, value] in
                        copies.iter().filter_map(|it| Some([numbers[it[0]]?, numbers[it[1]]?]))
                    {
                        graph.nodes[variable].values.push(value);
                    }
                    continue;
                }
                Statement::If(_) | Statement::Switch(_) | Statement::Loop => {
                    let condition = statement.roots().first().and_then(|&it| numbers[it]);
                    starts.push((seen.len(), next_epoch()));
                    seen.extend(condition);
                    open.push(condition);
                    continue;
                }
                Statement::End => {
                    let (start, first_epoch) = starts.pop().expect("the markers are balanced");
                    spans.extend(
                        [first_epoch, next_epoch()]
                            .into_iter()
                            .flatten()
                            .map(|it| (it, start..seen.len())),
                    );
                    open.pop();
                    continue;
                }
                _ => continue,
            };
            let indices = indices.iter().filter_map(|&it| numbers[it]).collect();
            graph.results.push(GraphResult {
                name,
                value: value.and_then(|it| numbers[it]),
                indices,
                conditions: conditions(),
            });
        }
        for id in tree.ids().filter(|&id| matches!(tree[id].op, Op::Variable(_))) {
            if let (Some(number), Some(span)) = (numbers[id], spans.get(&tree[id].anchor)) {
                graph.nodes[number].conditions = seen[span.clone()].to_vec();
            }
        }
        graph
    }

    /// The graph as JSON.
    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("it has only text and numbers") + "\n"
    }

    /// The graph in the DOT language. Conditions have dashed edges.
    pub fn to_dot(&self) -> String {
        let mut text = format!("digraph {} {{\n    rankdir = LR;\n", self.stage);
        let edges = |text: &mut String, to: &str, solid: &[usize], dashed: &[usize]| {
            solid.iter().for_each(|from| _ = writeln!(text, "    n{from} -> {to};"));
            dashed
                .iter()
                .for_each(|from| _ = writeln!(text, "    n{from} -> {to} [style = dashed];"));
        };
        for node in &self.nodes {
            let label =
                node.text.as_ref().map_or(node.op.clone(), |text| format!("{} {text}", node.op));
            _ = writeln!(text, "    n{} [label = \"{label}\\n{}\"];", node.id, node.ty);
            edges(
                &mut text,
                &format!("n{}", node.id),
                &[&node.operands[..], &node.values].concat(),
                &node.conditions,
            );
        }
        for (number, result) in self.results.iter().enumerate() {
            _ = writeln!(text, "    r{number} [label = \"{}\", shape = box];", result.name);
            edges(
                &mut text,
                &format!("r{number}"),
                &[result.value.as_slice(), &result.indices].concat(),
                &result.conditions,
            );
        }
        text + "}\n"
    }
}
