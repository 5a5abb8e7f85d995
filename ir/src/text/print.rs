//! Prints a program. A malformed one prints too, as that is when the text is needed most.

use std::fmt::{self, Display, Formatter};

use hashbrown::HashSet;

use super::{COMPONENTS, fields, literal, opens_block, texture_operand_names, type_name};
use crate::subject::Subject;
use crate::{
    Atomic, Behaviour, BufferId, FloatMode, Function, Inst, Modes, Op, Place, Program, Relations,
    TextureId, Type, Value,
};

/// Indentation stops at this depth, so that the text grows no faster than the program.
const DEEPEST_INDENT: usize = 32;

/// The names of a program's declarations, made distinct.
struct Labels {
    variables: Vec<String>,
    buffers: Vec<String>,
    textures: Vec<String>,
    helpers: Vec<String>,
}

impl Labels {
    fn new(program: &Program) -> Self {
        let mut taken = HashSet::new();
        let mut label = |name: &str| {
            let mut label = format!("@{name}");
            while !taken.insert(label.clone()) {
                label = format!("{label}_{}", taken.len());
            }
            label
        };
        let buffers = (0..program.buffers.len()).map(|id| program.buffer_name(BufferId(id as u16)));
        let textures =
            (0..program.textures.len()).map(|id| program.texture_name(TextureId(id as u16)));
        Self {
            variables: program.variables.iter().map(|it| label(it.name().as_str())).collect(),
            buffers: buffers.map(|name| label(name.as_str())).collect(),
            textures: textures.map(|name| label(name.as_str())).collect(),
            helpers: program.helpers.iter().map(|helper| label(&helper.name)).collect(),
        }
    }

    /// The words for an instruction's `aux`.
    fn subject(&self, inst: &Inst) -> Vec<String> {
        let label = |labels: &[String], id: u16| labels.get(usize::from(id)).cloned();
        let mut words = Vec::new();
        let named = match inst.op.subject() {
            Subject::Buffer => label(&self.buffers, inst.aux),
            Subject::Texture => label(&self.textures, inst.aux),
            Subject::Helper => label(&self.helpers, inst.aux),
            Subject::Attribute => Some(format!("a[{:#x}]", 4 * u32::from(inst.aux))),
            Subject::Place => {
                let Place { variable, component } = Place::from_aux(inst.aux);
                label(&self.variables, variable.0).map(|label| match component {
                    Some(component) => format!("{label}.{}", COMPONENTS[usize::from(component)]),
                    None => label,
                })
            }
            Subject::FloatFlags
                if inst.aux & !(FloatMode::all().bits() | Relations::all().bits()) == 0 =>
            {
                words.extend(inst.relations().iter_names().map(|(name, _)| name.to_lowercase()));
                words.extend(inst.float_mode().iter_names().map(|(name, _)| name.to_lowercase()));
                return words;
            }
            _ if inst.aux == 0 && !matches!(inst.op, Op::Extract | Op::UnpackHalf) => return words,
            _ => None,
        };
        vec![named.unwrap_or_else(|| format!("aux={}", inst.aux))]
    }
}

/// Prints the instructions of one function.
struct Printer<'a> {
    labels: &'a Labels,
    function: &'a Function,
    /// The number that names each result.
    numbers: Vec<Option<usize>>,
}

impl<'a> Printer<'a> {
    fn new(labels: &'a Labels, function: &'a Function, by_position: bool) -> Self {
        let mut dense = 0..;
        let numbers = function.iter().map(|(value, inst)| {
            let is_named = inst.has_result() && inst.op.behaviour() != Behaviour::Constant;
            is_named.then(|| if by_position { Some(value.index()) } else { dense.next() })?
        });
        Self { labels, function, numbers: numbers.collect() }
    }

    fn operand(&self, user: &Inst, position: usize, value: Value) -> String {
        match (self.function.insts.get(value.index()), self.numbers.get(value.index())) {
            _ if value == Value::NONE => "_".to_owned(),
            (_, Some(Some(number))) => format!("%{number}"),
            (Some(inst), _) if matches!(inst.op, Op::Const | Op::Undef | Op::Parameter) => {
                literal::print(inst, user.read_type(user.op.read(position), inst.ty))
            }
            _ => format!("%missing_{}", value.0),
        }
    }

    fn operands(&self, inst: &Inst) -> Vec<String> {
        if inst.op.has_list() && self.function.lists.get(inst.list()).is_none() {
            return vec!["%missing_list".to_owned()];
        }
        let texts = self.function.operands(inst).enumerate();
        let mut texts: Vec<_> = texts.map(|(at, value)| self.operand(inst, at, value)).collect();
        if inst.op.is_texture_access() {
            let named = texture_operand_names(inst.op).into_iter().zip(texts);
            let present = named.filter(|(_, text)| text != "_");
            return present.map(|(name, text)| format!("{name}={text}")).collect();
        }
        while !inst.op.has_list() && texts.pop_if(|text| text == "_").is_some() {}
        texts
    }

    fn instruction(&self, value: Value) -> String {
        let inst = &self.function[value];
        let mut words =
            Vec::from_iter(self.numbers[value.index()].map(|name| format!("%{name} =")));
        words.push(inst.op.signature().name.to_owned());
        words.extend((inst.ty != Type::Void).then(|| type_name(inst.ty)));
        words.extend(self.labels.subject(inst));
        words.extend(immediates(inst));
        words.extend(Some(self.operands(inst).join(", ")).filter(|text| !text.is_empty()));
        words.join(" ")
    }

    fn body(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        let function = self.function;
        let (mut depth, mut address) = (1usize, 0);
        for (value, inst) in function.iter() {
            if inst.op.behaviour() == Behaviour::Constant {
                continue;
            }
            let opens = matches!(inst.op, Op::If | Op::Loop | Op::Switch);
            let closes = matches!(inst.op, Op::EndIf | Op::EndLoop | Op::EndSwitch);
            depth = depth.saturating_sub(closes.into());
            let divides = matches!(inst.op, Op::Else | Op::Case);
            let indent = 2 * depth.saturating_sub(divides.into()).min(DEEPEST_INDENT);
            depth += usize::from(opens);
            write!(formatter, "{:indent$}{}", "", self.instruction(value))?;
            if opens_block(inst.op) {
                address = function.address(Value(value.0 + 1)).unwrap_or(0);
                write!(formatter, "  ^{}", function.block_name(value))?;
            } else if let Some(own) = function.address(value).filter(|&own| own != address) {
                address = own;
                write!(formatter, "  ^{own:04x}")?;
            }
            writeln!(formatter)?;
        }
        Ok(())
    }
}

/// The words for an instruction's immediates. A marker's follow from the nesting.
fn immediates(inst: &Inst) -> Vec<String> {
    let mut values = &inst.args[if inst.op.has_list() { 2 } else { inst.op.inline_operands() }..];
    while let [rest @ .., 0] = values {
        values = rest;
    }
    match inst.op {
        _ if inst.op.behaviour() == Behaviour::Structure => Vec::new(),
        Op::Uniform => vec![format!("#{:#x}", inst.immediate())],
        Op::Atomic | Op::ImageAtomic if (inst.immediate() as usize) < Atomic::ALL.len() => {
            vec![format!("#{:?}", Atomic::ALL[inst.immediate() as usize])]
        }
        _ => values.iter().map(|&it| format!("#{}", literal::print_number(it.into()))).collect(),
    }
}

/// One instruction, as the program's text has it.
pub(crate) fn instruction_text(program: &Program, function: &Function, value: Value) -> String {
    Printer::new(&Labels::new(program), function, false).instruction(value)
}

/// The text form. Results are numbered densely; with `{:#}`, each by its [`Value`].
impl Display for Program {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        let labels = Labels::new(self);
        writeln!(formatter, "stage {}", self.stage)?;
        if self.modes != Modes::default() {
            writeln!(formatter, "modes {}", fields::print(&self.modes))?;
        }
        for (label, variable) in labels.variables.iter().zip(&self.variables) {
            writeln!(formatter, "variable {label} {}", fields::print(variable))?;
        }
        for (label, buffer) in labels.buffers.iter().zip(&self.buffers) {
            writeln!(formatter, "buffer {label} {}", fields::print(buffer))?;
        }
        for (label, texture) in labels.textures.iter().zip(&self.textures) {
            writeln!(formatter, "texture {label} {}", fields::print(texture))?;
        }
        for word in &self.support {
            writeln!(formatter, "support {}", fields::print_value(word))?;
        }
        for key in &self.fallbacks {
            writeln!(formatter, "; falls back for {key}")?;
        }
        for it in &self.approximations {
            writeln!(formatter, "; approximates at {:04x}: {}", it.address, it.description)?;
        }
        for (label, helper) in labels.helpers.iter().zip(&self.helpers) {
            let parameters: Vec<_> = helper.parameters.iter().copied().map(type_name).collect();
            let (parameters, result) = (parameters.join(", "), type_name(helper.result));
            writeln!(formatter, "\nhelper {label} {parameters} -> {result}")?;
            Printer::new(&labels, helper, formatter.alternate()).body(formatter)?;
        }
        writeln!(formatter, "\nmain")?;
        Printer::new(&labels, &self.main, formatter.alternate()).body(formatter)
    }
}
