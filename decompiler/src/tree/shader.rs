//! Statements, routines and what a shader declares.

use heaviside::{Modes, Source, Stage};

use super::{Id, Ids, Op, Sign, Table, Tree, Ty};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct GlobalId(pub(crate) u32);

/// What kind of thing a global is, and so how it is declared.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Role {
    /// GLSL declares it.
    BuiltIn,
    /// An input, an output, a sampler or an image, with all that stands before its type.
    Qualified(String),
    /// A member of a uniform block, with what its `layout` says.
    Member { block: usize, offset: u32, is_row_major: bool },
    /// The words of a storage block.
    Words { block: usize },
    /// Shared or private memory.
    Array { is_shared: bool },
    /// An array of these constants.
    Table(Vec<Id>),
}

/// Something that is declared outside of the routines.
#[derive(Clone, Debug)]
pub(crate) struct Global {
    /// The name in code, which includes that of a block's instance.
    pub(crate) name: String,
    /// The name of an output that nothing names, by which it can be asked for all the same.
    pub(crate) plain_name: Option<String>,
    /// What follows the first index, as in `gl_in[0].gl_Position`.
    pub(crate) field: Option<&'static str>,
    pub(crate) role: Role,
    /// The type of one element.
    pub(crate) ty: Ty,
    /// The name of a sampler's or an image's type.
    pub(crate) opaque_type: Option<String>,
    pub(crate) sign: Sign,
    /// The length of an array; 0 leaves it open.
    pub(crate) length: Option<u32>,
    pub(crate) is_output: bool,
    /// Whether it is declared even if no code names it.
    pub(crate) is_required: bool,
    pub(crate) remark: Option<String>,
}

impl Global {
    pub(crate) fn new(name: impl Into<String>, role: Role, ty: Ty, sign: Sign) -> Self {
        Self {
            name: name.into(),
            plain_name: None,
            field: None,
            role,
            ty,
            opaque_type: None,
            sign,
            length: None,
            is_output: false,
            is_required: false,
            remark: None,
        }
    }
}

/// A uniform block or a storage block.
#[derive(Clone, Debug)]
pub(crate) struct Block {
    /// All that stands before its name.
    pub(crate) qualifiers: String,
    pub(crate) name: String,
    pub(crate) instance: Option<String>,
    pub(crate) remark: Option<String>,
}

/// One step of a routine. As in the IR, markers in a flat list bracket the control flow.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Statement {
    /// Starts an epoch, which lasts up to the next statement that is no store to an output.
    Epoch(u32),
    /// Gives each variable its value, all at once.
    Assign(Vec<[Id; 2]>),
    /// Place, value.
    Store([Id; 2]),
    /// Evaluates a node for its effect.
    Do(Id),
    If(Id),
    Else,
    Loop,
    Switch(Id),
    /// An arm for these values; the default lists none.
    Case(Vec<u32>),
    /// Closes the innermost construct. The epoch that follows has the construct's variables.
    End,
    Break,
    Continue,
    Return(Option<Id>),
    Discard,
}

impl Statement {
    /// The nodes that it evaluates.
    pub(crate) fn roots(&self) -> Ids {
        match self {
            Self::Assign(copies) => copies.iter().map(|&[_, value]| value).collect(),
            Self::Store(nodes) => Ids::from_slice(nodes),
            Self::Do(root) | Self::If(root) | Self::Switch(root) | Self::Return(Some(root)) => {
                Ids::from_slice(&[*root])
            }
            _ => Ids::new(),
        }
    }

    fn map_roots(&mut self, mut map: impl FnMut(Id) -> Id) {
        match self {
            Self::Assign(copies) => copies.iter_mut().for_each(|[_, value]| *value = map(*value)),
            Self::Store(nodes) => *nodes = nodes.map(map),
            Self::Do(root) | Self::If(root) | Self::Switch(root) | Self::Return(Some(root)) => {
                *root = map(*root);
            }
            _ => {}
        }
    }

    pub(crate) fn opens(&self) -> bool {
        matches!(self, Self::If(_) | Self::Loop | Self::Switch(_))
    }

    /// Whether control never reaches what follows it.
    pub(crate) fn leaves(&self) -> bool {
        matches!(self, Self::Break | Self::Continue | Self::Return(_) | Self::Discard)
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Routine {
    pub(crate) name: String,
    pub(crate) parameters: Vec<Id>,
    pub(crate) result: Ty,
    pub(crate) body: Vec<Statement>,
}

/// One stage, on its way from the IR to text.
#[derive(Debug, Default)]
pub(crate) struct Shader {
    pub(crate) stage: Stage,
    pub(crate) modes: Modes,
    pub(crate) tree: Tree,
    /// The first is `main`.
    pub(crate) routines: Vec<Routine>,
    pub(crate) globals: Vec<Global>,
    pub(crate) blocks: Vec<Block>,
    /// Declarations that stand as they are, such as that of `gl_PerVertex`.
    pub(crate) redeclarations: Vec<String>,
    pub(crate) extensions: Vec<&'static str>,
    /// What a reader should know, for the comment at the top.
    pub(crate) remarks: Vec<String>,
    /// Where the guest keeps each thing that has a binding, with that binding.
    pub(crate) bindings: Vec<(Source, u32)>,
    /// How many variables and series have been numbered.
    pub(crate) serial: u32,
}

impl Shader {
    pub(crate) fn declare(&mut self, global: Global) -> GlobalId {
        self.globals.push(global);
        GlobalId(self.globals.len() as u32 - 1)
    }

    pub(crate) fn add_block(
        &mut self,
        qualifiers: String,
        [name, instance]: [Option<String>; 2],
        remark: Option<String>,
    ) -> usize {
        self.blocks.push(Block { qualifiers, name: name.unwrap_or_default(), instance, remark });
        self.blocks.len() - 1
    }

    pub(crate) fn global(&self, id: GlobalId) -> &Global {
        &self.globals[id.0 as usize]
    }

    /// The global that a place or a read names, under any swizzle.
    pub(crate) fn global_of(&self, id: Id) -> Option<&Global> {
        let is_swizzle = matches!(self.tree[id].op, Op::Swizzle(_));
        match self.tree[if is_swizzle { self.tree.operands(id)[0] } else { id }].op {
            Op::Read(global) | Op::Place(global) => Some(self.global(global)),
            _ => None,
        }
    }

    pub(crate) fn next_serial(&mut self) -> u32 {
        self.serial += 1;
        self.serial
    }

    pub(crate) fn statements(&self) -> impl Iterator<Item = &Statement> {
        self.routines.iter().flat_map(|routine| &routine.body)
    }

    /// How many statements and used nodes have each node as an operand.
    pub(crate) fn uses(&self) -> Table<u32> {
        let mut uses = self.tree.table(0);
        self.statements().flat_map(Statement::roots).for_each(|root| uses[root] += 1);
        for id in self.tree.ids().rev() {
            if uses[id] > 0 {
                self.tree.operands(id).iter().for_each(|&operand| uses[operand] += 1);
            }
        }
        uses
    }

    pub(crate) fn map_roots(&mut self, mut map: impl FnMut(Id) -> Id) {
        let statements = self.routines.iter_mut().flat_map(|routine| &mut routine.body);
        statements.for_each(|statement| statement.map_roots(&mut map));
    }

    /// Drops the nodes that nothing uses, so that the sweeps to come need not pass them. No global
    /// may be a table yet.
    pub(crate) fn compact(&mut self) {
        let mut uses = self.uses();
        let assigned = self
            .statements()
            .flat_map(|it| if let Statement::Assign(copies) = it { &copies[..] } else { &[] });
        let parameters = self.routines.iter().flat_map(|it| &it.parameters);
        assigned.map(|[variable, _]| variable).chain(parameters).for_each(|&leaf| uses[leaf] += 1);
        let (old, mut images) = (&self.tree, self.tree.table(Id::default()));
        let mut tree = Tree::with_capacity(old.len() / 4);
        for id in old.ids().filter(|&id| uses[id] > 0) {
            let operands: Ids = old.operands(id).iter().map(|&it| images[it]).collect();
            images[id] = tree.intern(old[id].op, old[id].ty, &operands);
        }
        self.tree = tree;
        self.map_roots(|root| images[root]);
        for routine in &mut self.routines {
            let assigned = routine.body.iter_mut().flat_map(|it| {
                if let Statement::Assign(copies) = it { &mut copies[..] } else { &mut [] }
            });
            assigned
                .map(|[variable, _]| variable)
                .chain(&mut routine.parameters)
                .for_each(|leaf| *leaf = images[*leaf]);
        }
    }

    /// Replaces each node that is used, operands first. The rule gets the node, its new operands
    /// and the uses that all nodes had before.
    pub(crate) fn rewrite(
        &mut self,
        mut rule: impl FnMut(&mut Self, Id, &[Id], &Table<u32>) -> Id,
    ) {
        let uses = self.uses();
        let (mut images, mut operands) = (self.tree.table(Id::default()), Vec::new());
        for id in self.tree.ids().filter(|&id| uses[id] > 0) {
            operands.clear();
            operands.extend(self.tree.operands(id).iter().map(|&it| images[it]));
            images[id] = rule(self, id, &operands, &uses);
        }
        self.map_roots(|root| images[root]);
    }
}
