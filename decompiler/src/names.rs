//! Names: those that a user or a container gives, and making identifiers of them.

use std::collections::BTreeMap;

use hashbrown::{HashMap, HashSet};
use heaviside::Stage;
use heaviside_dumps::{Member, Symbol, SymbolKind, ValueType};
use serde::Deserialize;

use crate::Error;
use crate::tree::Function;

/// GLSL's keywords and reserved words, but for the names of types, and the functions that operators stand for.
const RESERVED: &str = "active asm atomic_uint attribute bool break buffer case cast centroid class \
    coherent common const continue default discard do double else enum equal extern external false \
    filter fixed flat float floatBitsToInt floatBitsToUint for goto greaterThan greaterThanEqual half \
    highp if imulExtended in inline inout input int int64_t intBitsToFloat interface invariant layout \
    lessThan lessThanEqual long lowp main mediump namespace noinline noperspective not notEqual out \
    output partition patch precise precision public readonly resource restrict return sample shared \
    short sizeof smooth static struct subroutine superp switch template this true typedef uint \
    uint64_t uintBitsToFloat umulExtended uniform union unsigned using varying void volatile while \
    writeonly packed row_major";
/// The longest identifier that is kept whole. GLSL allows 1,024 characters.
const LONGEST: usize = 200;

/// The names in a TOML file that a user writes. They win over those of a container.
#[derive(Clone, Debug, Default)]
pub struct Names(Vec<Symbol>);

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Section {
    inputs: BTreeMap<String, String>,
    outputs: BTreeMap<String, String>,
    samplers: BTreeMap<String, String>,
    images: BTreeMap<String, String>,
    storage: BTreeMap<String, String>,
    uniforms: BTreeMap<String, BlockNames>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct BlockNames {
    name: String,
    /// By offset, a declaration such as `vec4 lights[16]`.
    #[serde(default)]
    members: BTreeMap<String, String>,
}

impl Names {
    /// Reads the form that the manual describes.
    pub fn from_toml(text: &str) -> Result<Self, Error> {
        let sections: BTreeMap<String, Section> =
            toml::from_str(text).map_err(|error| Error::Names(error.to_string()))?;
        let mut symbols = Vec::new();
        // A stage's own section comes first, and so wins.
        for (key, section) in sections.iter().rev() {
            let stages = Stage::ALL.into_iter().filter(|it| key == "all" || key == it.name());
            if stages.clone().next().is_none() {
                return Err(Error::Names(format!("`{key}` is neither a stage nor `all`")));
            }
            for stage in stages {
                section.list(stage, &mut symbols)?;
            }
        }
        Ok(Self(symbols))
    }
}

fn number(text: &str) -> Result<u32, Error> {
    let parsed = text.strip_prefix("0x").map_or(text.parse(), |hex| u32::from_str_radix(hex, 16));
    parsed.map_err(|_| Error::Names(format!("`{text}` is not a number")))
}

impl Section {
    fn list(&self, stage: Stage, symbols: &mut Vec<Symbol>) -> Result<(), Error> {
        for (kind, names) in [
            (SymbolKind::Input, &self.inputs),
            (SymbolKind::Output, &self.outputs),
            (SymbolKind::Sampler, &self.samplers),
            (SymbolKind::Image, &self.images),
            (SymbolKind::StorageBlock, &self.storage),
        ] {
            for (slot, name) in names {
                symbols.push(Symbol::new(stage, kind, number(slot)?, name));
            }
        }
        for (slot, block) in &self.uniforms {
            let mut symbol =
                Symbol::new(stage, SymbolKind::UniformBlock, number(slot)?, &block.name);
            for (offset, declaration) in &block.members {
                symbol.members.push(member(number(offset)?, declaration)?);
            }
            symbol.members.sort_by_key(|member| member.offset);
            symbols.push(symbol);
        }
        Ok(())
    }
}

fn member(offset: u32, declaration: &str) -> Result<Member, Error> {
    let fault = |what: &str| Error::Names(format!("`{declaration}` {what}"));
    let (type_name, rest) = (declaration.trim().trim_end_matches(';').split_once(' '))
        .ok_or_else(|| fault("needs a type and a name, as in `vec4 tint`"))?;
    let mut value_type = ValueType::default();
    value_type.name = type_name.into();
    let (name, length) = rest.split_once('[').unzip();
    value_type.length = length.map(|it| number(it.trim_end_matches(']').trim())).transpose()?;
    let mut member = Member::new(name.unwrap_or(rest).trim(), offset);
    member.value_type = Some(value_type);
    match crate::declare::fits_std140(&member) {
        true => Ok(member),
        false => Err(fault(&format!("is no member that `std140` allows at offset {offset}"))),
    }
}

/// What is known of the names of one stage.
#[derive(Clone, Copy)]
pub(crate) struct Symbols<'a> {
    pub(crate) given: &'a Names,
    pub(crate) recorded: &'a [Symbol],
    pub(crate) stage: Stage,
}

impl<'a> Symbols<'a> {
    /// All that name a slot, the user's first.
    pub(crate) fn all(self, kind: SymbolKind, slot: u32) -> impl Iterator<Item = &'a Symbol> {
        let all = self.given.0.iter().chain(self.recorded);
        all.filter(move |it| (it.stage, it.kind, it.slot) == (self.stage, kind, slot))
    }

    pub(crate) fn name(self, kind: SymbolKind, slot: u32) -> Option<&'a str> {
        self.all(kind, slot).next().map(|symbol| symbol.name.as_str())
    }
}

/// Hands out identifiers, each once.
#[derive(Clone, Debug, Default)]
pub(crate) struct Namer {
    /// Those of globals, while a routine's are handed out.
    outer: HashSet<String>,
    taken: HashSet<String>,
    /// The last number that has been put after each stem.
    numbers: HashMap<String, u32>,
}

impl Namer {
    /// A new identifier that is as like any text as GLSL allows.
    pub(crate) fn safe(&mut self, text: &str) -> String {
        let words = text.split(|it: char| !it.is_ascii_alphanumeric()).filter(|it| !it.is_empty());
        let mut name = words.collect::<Vec<_>>().join("_");
        name.truncate(LONGEST);
        name.truncate(name.trim_end_matches('_').len());
        if !name.starts_with(|it: char| it.is_ascii_alphabetic())
            || name.get(..3).is_some_and(|start| start.eq_ignore_ascii_case("gl_"))
            || is_reserved(&name)
        {
            name.insert(0, '_');
        }
        self.fresh(&name)
    }

    fn take(&mut self, name: &str) -> bool {
        !self.outer.contains(name) && self.taken.insert(name.to_owned())
    }

    /// The identifier itself if it is free, and otherwise with a number.
    pub(crate) fn fresh(&mut self, name: &str) -> String {
        if self.take(name) {
            return name.to_owned();
        }
        self.numbers.entry_ref(name).or_insert(1);
        self.numbered(name)
    }

    /// The identifier with the next number.
    pub(crate) fn numbered(&mut self, stem: &str) -> String {
        let gap = if stem.ends_with(|it: char| it.is_ascii_digit()) { "_" } else { "" };
        loop {
            let last = self.numbers.entry_ref(stem).or_insert(0);
            *last += 1;
            let name = format!("{stem}{gap}{last}");
            if !is_type(&name) && self.take(&name) {
                return name;
            }
        }
    }

    /// Frees an identifier whose scope has ended.
    pub(crate) fn release(&mut self, name: &str) {
        self.taken.remove(name);
    }

    /// Keeps the identifiers so far for good.
    pub(crate) fn end_globals(&mut self) {
        self.outer.extend(self.taken.drain());
    }

    /// Frees the identifiers of the last routine.
    pub(crate) fn begin_routine(&mut self) {
        self.taken.clear();
        self.numbers.clear();
    }
}

fn is_reserved(name: &str) -> bool {
    RESERVED.split(' ').chain(Function::NAMES.iter().copied()).any(|word| word == name)
        || is_type(name)
}

/// Whether a name is that of a vector, a matrix, a sampler or an image, or very like one.
fn is_type(name: &str) -> bool {
    let after =
        |start: &str| name.strip_prefix(start).or_else(|| name.get(1..)?.strip_prefix(start));
    let is_size = |rest: &str| !rest.is_empty() && rest.bytes().all(|it| b"234x".contains(&it));
    let shapes = ["1D", "2D", "3D", "Cube", "Buffer", "Shadow"];
    let is_shape = |rest: &str| rest.is_empty() || shapes.iter().any(|it| rest.starts_with(it));
    ["vec", "mat"].into_iter().filter_map(after).any(is_size)
        || ["sampler", "image", "texture"].into_iter().filter_map(after).any(is_shape)
}

/// Text from a file, as part of a comment.
pub(crate) fn in_comment(text: &str) -> String {
    text.chars()
        .map(|it| if it == ' ' || it.is_ascii_graphic() && it != '\\' { it } else { '?' })
        .collect()
}
