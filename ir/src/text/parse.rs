//! Parses a program.

use std::str::FromStr;

use hashbrown::HashMap;

use super::{COMPONENTS, fields, literal, opens_block, texture_operand_names, type_named};
use crate::subject::Subject;
use crate::{
    Atomic, Behaviour, FloatMode, Function, Inst, Op, Origin, Place, Program, Relations, Type,
    Value, VariableId,
};

/// The most declarations of one kind: what a [`Place`] can name.
const MAX_DECLARATIONS: usize = 1 << 13;

/// Why a text is not a program.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {message}")]
pub struct ParseError {
    /// The line, counted from 1.
    pub line: usize,
    /// What is wrong with it.
    pub message: String,
}

/// The kind and the id of each declaration, by its label.
type Labels<'a> = HashMap<&'a str, (Subject, u16)>;

/// An instruction whose operands are still text.
struct Statement<'a> {
    line: usize,
    result: Option<&'a str>,
    inst: Inst,
    operands: Vec<&'a str>,
    address: Option<u32>,
}

/// Parses the text form. The program is not [verified](crate::verify), and has no usage until it
/// is [cleaned up](crate::Cleanup).
impl FromStr for Program {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let mut program = Self::default();
        let mut labels = Labels::new();
        let mut bodies: Vec<(Option<usize>, Vec<Statement<'_>>)> = Vec::new();
        for (line, text) in (1..).zip(text.trim_start_matches('\u{feff}').lines()) {
            let at_line = |message| ParseError { line, message };
            let text = text.split(';').next().unwrap_or_default().trim();
            let (keyword, rest) = split_word(text);
            match keyword {
                "" => {}
                "main" if !rest.is_empty() || bodies.iter().any(|body| body.0.is_none()) => {
                    return Err(at_line("`main` stands alone on its line, once".to_owned()));
                }
                "main" => bodies.push((None, Vec::new())),
                "stage" | "modes" | "support" | "variable" | "buffer" | "texture" | "helper" => {
                    declare(&mut program, &mut labels, keyword, rest).map_err(at_line)?;
                    if keyword == "helper" {
                        bodies.push((Some(program.helpers.len() - 1), Vec::new()));
                    }
                }
                _ => {
                    let misplaced = || at_line(format!("`{keyword}` is not a declaration"));
                    let body = &mut bodies.last_mut().ok_or_else(misplaced)?.1;
                    body.push(statement(line, text, &labels).map_err(at_line)?);
                }
            }
        }
        if bodies.iter().all(|body| body.0.is_some()) {
            let line = text.lines().count().max(1);
            return Err(ParseError { line, message: "there is no `main`".to_owned() });
        }
        for (helper, body) in bodies {
            assemble(helper.map_or(&mut program.main, |index| &mut program.helpers[index]), &body)?;
        }
        Ok(program)
    }
}

fn split_word(text: &str) -> (&str, &str) {
    text.split_once(char::is_whitespace).map_or((text, ""), |(word, rest)| (word, rest.trim()))
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|it: char| it.is_whitespace() || it == ',').filter(|word| !word.is_empty())
}

fn parse_type(name: &str) -> Result<Type, String> {
    type_named(name).ok_or_else(|| format!("unknown type `{name}`"))
}

fn declare<'a>(
    program: &mut Program,
    labels: &mut Labels<'a>,
    keyword: &str,
    text: &'a str,
) -> Result<(), String> {
    fn add<T>(entries: &mut Vec<T>, entry: T) -> usize {
        entries.push(entry);
        entries.len() - 1
    }
    let (label, rest) = split_word(text);
    let (subject, id) = match keyword {
        "stage" => return fields::parse_value(text).map(|stage| program.stage = stage),
        "modes" => return fields::parse(text).map(|modes| program.modes = modes),
        "support" => return fields::parse_value(text).map(|word| program.support.push(word)),
        _ if !label.starts_with('@') => return Err(format!("a {keyword} needs an @name")),
        "variable" => (Subject::Place, add(&mut program.variables, fields::parse(rest)?)),
        "buffer" => (Subject::Buffer, add(&mut program.buffers, fields::parse(rest)?)),
        "texture" => (Subject::Texture, add(&mut program.textures, fields::parse(rest)?)),
        _ => {
            let (parameters, result) = rest.split_once("->").ok_or("a helper needs `-> type`")?;
            let helper = Function {
                name: label[1..].to_owned(),
                parameters: words(parameters).map(parse_type).collect::<Result<_, _>>()?,
                result: parse_type(result.trim())?,
                ..Function::default()
            };
            (Subject::Helper, add(&mut program.helpers, helper))
        }
    };
    if id >= MAX_DECLARATIONS {
        return Err(format!("a program has at most {MAX_DECLARATIONS} of each declaration"));
    }
    match labels.insert(label, (subject, id as u16)) {
        Some(_) => Err(format!("`{label}` is declared twice")),
        None => Ok(()),
    }
}

fn statement<'a>(line: usize, text: &'a str, labels: &Labels<'_>) -> Result<Statement<'a>, String> {
    let (result, text) = match text.split_once('=') {
        Some((result, rest)) if result.starts_with('%') => (Some(result.trim()), rest),
        _ => (None, text),
    };
    let mut words = words(text);
    let name = words.next().unwrap_or_default();
    let mut ops = Op::ALL.iter().filter(|op| op.behaviour() != Behaviour::Constant);
    let op = ops.find(|op| op.signature().name == name);
    let op = *op.ok_or_else(|| format!("unknown operation `{name}`"))?;

    let mut inst = Inst::new(op, Type::Void, []);
    let mut operands = if op.is_texture_access() { vec!["_"; 8] } else { Vec::new() };
    let mut immediate_positions = if op.has_list() { 2 } else { op.inline_operands() }..3;
    let (mut address, mut has_subject) = (None, false);
    for word in words {
        let unexpected = || format!("unexpected `{word}` in {name}");
        if let Some(block) = word.strip_prefix('^') {
            let digits = block.rsplit('_').next().unwrap_or_default();
            address = Some(u32::from_str_radix(digits, 16).map_err(|_| unexpected())?);
        } else if let Some(text) = word.strip_prefix('#') {
            let atomic = Atomic::ALL.iter().position(|kind| format!("{kind:?}") == text);
            let value = atomic.map(|kind| kind as u32).or_else(|| literal::parse_number(text));
            let (position, value) = immediate_positions.next().zip(value).ok_or_else(unexpected)?;
            inst.args[position] = value;
        } else if word.starts_with('@') {
            (inst.aux, has_subject) = (reference(word, op, labels)?, true);
        } else if let Some(address) = word.strip_prefix("a[").and_then(|it| it.strip_suffix(']')) {
            let address: u16 = literal::parse_number(address).ok_or_else(unexpected)?;
            (inst.aux, has_subject) = (address / 4, true);
        } else if let Some(number) = word.strip_prefix("aux=") {
            (inst.aux, has_subject) = (literal::parse_number(number).ok_or_else(unexpected)?, true);
        } else if let Some(bit) = float_flag(word).filter(|_| op.subject() == Subject::FloatFlags) {
            inst.aux |= bit;
        } else if let Some(ty) = type_named(word) {
            inst.ty = ty;
        } else if op.is_texture_access() {
            let (role, operand) = word.split_once('=').ok_or_else(unexpected)?;
            let position = texture_operand_names(op).iter().position(|&known| known == role);
            operands[position.ok_or_else(unexpected)?] = operand;
        } else if op.has_list() || operands.len() < op.inline_operands() {
            operands.push(word);
        } else {
            return Err(unexpected());
        }
    }
    if !has_subject && !matches!(op.subject(), Subject::FloatFlags | Subject::Number) {
        return Err(format!("{name} needs the @name of what it uses"));
    }
    Ok(Statement { line, result, inst, operands, address })
}

fn float_flag(word: &str) -> Option<u16> {
    let name = word.to_uppercase();
    let mode = FloatMode::from_name(&name).map(|mode| mode.bits());
    mode.or_else(|| Relations::from_name(&name).map(|relation| relation.bits()))
}

/// The `aux` for a word such as `@colour.x`.
fn reference(word: &str, op: Op, labels: &Labels<'_>) -> Result<u16, String> {
    let (label, component) = match word.split_once('.') {
        Some((label, component)) if op.subject() == Subject::Place => {
            let position = COMPONENTS.iter().position(|&known| known == component);
            (label, Some(position.ok_or_else(|| format!("unknown component in `{word}`"))? as u8))
        }
        _ => (word, None),
    };
    match *labels.get(label).ok_or_else(|| format!("`{label}` is not declared"))? {
        (subject, _) if subject != op.subject() => Err(format!("{op:?} cannot use `{label}`")),
        (Subject::Place, id) => Ok(Place { variable: VariableId(id), component }.to_aux()),
        (_, id) => Ok(id),
    }
}

/// Makes a function's stream: its literals, then its statements.
fn assemble(function: &mut Function, body: &[Statement<'_>]) -> Result<(), ParseError> {
    let fail = |statement: &Statement<'_>, message| ParseError { line: statement.line, message };
    let mut values: HashMap<_, _> = HashMap::from([("_", Value::NONE)]);
    let mut literals = HashMap::new();
    for statement in body {
        for &word in
            statement.operands.iter().filter(|word| !word.starts_with('%') && **word != "_")
        {
            let inst = literal::parse(word, &function.parameters)
                .ok_or_else(|| fail(statement, format!("`{word}` is not an operand")))?;
            let value = literals
                .entry((inst.op, inst.ty, inst.args))
                .or_insert_with(|| push(function, inst));
            values.insert(word, *value);
        }
    }

    let mut positions = Vec::new();
    for statement in body {
        let value = push(function, statement.inst);
        positions.push(value);
        // A block's address is that of what follows its marker.
        let first = if opens_block(statement.inst.op) { push(function, Inst::NOP) } else { value };
        function.origins.extend(statement.address.map(|address| Origin { first, address }));
        if let Some(name) = statement.result.filter(|&name| values.insert(name, value).is_some()) {
            return Err(fail(statement, format!("`{name}` is defined twice")));
        }
    }

    let mut nesting = Nesting::default();
    for (statement, &value) in body.iter().zip(&positions) {
        let start = function.lists.len() as u32;
        for (position, word) in statement.operands.iter().enumerate() {
            let operand = values.get(word).copied();
            let operand =
                operand.ok_or_else(|| fail(statement, format!("`{word}` is not defined")))?;
            if statement.inst.op.has_list() {
                function.lists.push(operand);
            } else {
                function[value].args[position] = operand.0;
            }
        }
        if statement.inst.op.has_list() {
            function[value].args[..2].copy_from_slice(&[start, statement.operands.len() as u32]);
        }
        nesting.link(function, value).map_err(|message| fail(statement, message))?;
    }
    match nesting.open.last().and_then(|marker| positions.binary_search(marker).ok()) {
        Some(index) => Err(fail(&body[index], "this construct is never closed".to_owned())),
        None => Ok(()),
    }
}

fn push(function: &mut Function, inst: Inst) -> Value {
    function.insts.push(inst);
    Value(function.insts.len() as u32 - 1)
}

/// Works out the immediates of markers and phis.
#[derive(Default)]
struct Nesting {
    open: Vec<Value>,
    /// The construct to which a phi here would belong.
    joined: Value,
}

impl Nesting {
    fn link(&mut self, function: &mut Function, value: Value) -> Result<(), String> {
        let op = function[value].op;
        let (opener, link) = match op {
            Op::If | Op::Loop | Op::Switch => {
                self.open.push(value);
                self.joined = value;
                return Ok(());
            }
            Op::Phi => {
                function[value] = function[value].with_immediate(self.joined.0);
                return Ok(());
            }
            Op::Else => (Op::If, 1),
            Op::EndIf => (Op::If, 2),
            Op::EndLoop => (Op::Loop, 0),
            Op::EndSwitch => (Op::Switch, 1),
            _ => return Ok(()),
        };
        let marker = self.open.last().copied().filter(|&marker| function[marker].op == opener);
        let marker = marker.ok_or_else(|| format!("this {op:?} has no {opener:?}"))?;
        function[marker].args[link] = value.0;
        if op != Op::Else {
            function[value] = function[value].with_immediate(marker.0);
            self.joined = marker;
            self.open.pop();
        }
        Ok(())
    }
}
