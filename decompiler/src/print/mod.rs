//! Prints a tree as GLSL. What has been written is never looked at again to change it.

mod declarations;
mod expression;
mod locals;
mod schedule;
mod signs;
mod spelling;
mod statement;

use hashbrown::{HashMap, HashSet};

use self::schedule::Schedule;
use self::signs::Signs;
pub(crate) use self::spelling::{number, type_name};
use crate::names::Namer;
use crate::tree::{Function, Id, Kind, Op, Shader, Tree};

/// Deeper blocks are indented no further, or the text would grow with the square of their depth.
const DEEPEST_INDENT: usize = 24;

struct Printer<'a> {
    shader: &'a Shader,
    tree: &'a Tree,
    signs: Signs,
    schedule: Schedule,
    shared_storage: HashMap<Id, Id>,
    /// The variables of loops whose names are still in use after them.
    outliving: HashSet<Id>,
    /// The nodes that say where a texture is read.
    coordinates: HashSet<Id>,
    namer: Namer,
    names: HashMap<Id, String>,
    used_globals: Vec<bool>,
    used_functions: Vec<Function>,
    has_longs: bool,
    text: String,
    depth: usize,
    loop_depth: usize,
}

/// `namer` has handed out the names of the shader's globals.
pub(crate) fn print(shader: &mut Shader, mut namer: Namer) -> String {
    for global in shader.globals.iter_mut().filter(|it| it.name.is_empty()) {
        global.name = namer.numbered("table");
    }
    let order = callees_first(shader);
    for &number in order.iter().filter(|&&it| it > 0) {
        let name = &mut shader.routines[number].name;
        *name = if name.is_empty() { namer.numbered("function") } else { namer.safe(name) };
    }
    namer.end_globals();
    let (shader, tree) = (&*shader, &shader.tree);
    let shared_storage = statement::shared_storage(shader);
    let coordinates = tree.ids().filter_map(|id| match *tree.operands(id) {
        [texture, coordinates, ..] if tree[texture].ty.kind == Kind::Opaque => Some(coordinates),
        _ => None,
    });
    let mut printer = Printer {
        shader,
        tree,
        signs: Signs::new(shader, &shared_storage),
        schedule: Schedule::new(tree),
        outliving: shared_storage.values().copied().collect(),
        shared_storage,
        coordinates: coordinates.collect(),
        namer,
        names: HashMap::new(),
        used_globals: vec![false; shader.globals.len()],
        used_functions: Vec::new(),
        has_longs: false,
        text: String::new(),
        depth: 0,
        loop_depth: 0,
    };
    for number in order {
        printer.namer.begin_routine();
        printer.routine(number);
    }
    let routines = std::mem::take(&mut printer.text);
    printer.declarations();
    printer.text + &routines
}

/// The routines that `main` reaches, each after those that it calls.
fn callees_first(shader: &Shader) -> Vec<usize> {
    enum Step {
        Visit(Id),
        Enter(usize),
        Leave(usize),
    }
    let (mut order, mut stack) = (Vec::new(), vec![Step::Enter(0)]);
    let (mut is_entered, mut is_seen) =
        (vec![false; shader.routines.len()], shader.tree.table(false));
    while let Some(step) = stack.pop() {
        match step {
            Step::Leave(routine) => order.push(routine),
            Step::Enter(routine) if !std::mem::replace(&mut is_entered[routine], true) => {
                stack.push(Step::Leave(routine));
                stack.extend(
                    shader.routines[routine]
                        .body
                        .iter()
                        .rev()
                        .flat_map(|it| it.roots())
                        .map(Step::Visit),
                );
            }
            Step::Visit(id)
                if shader.routines.len() > 1 && !std::mem::replace(&mut is_seen[id], true) =>
            {
                if let Op::Call(routine) = shader.tree[id].op {
                    stack.push(Step::Enter(routine as usize));
                }
                stack.extend(shader.tree.operands(id).iter().rev().map(|&it| Step::Visit(it)));
            }
            Step::Enter(_) | Step::Visit(_) => {}
        }
    }
    order
}

impl Printer<'_> {
    fn start_line(&mut self) {
        self.text.extend(std::iter::repeat_n("    ", self.depth.min(DEEPEST_INDENT)));
    }

    fn open_block(&mut self) {
        self.text.push_str(" {\n");
        self.depth += 1;
    }

    fn close_block(&mut self) {
        self.depth -= 1;
        self.start_line();
        self.text.push('}');
    }
}
