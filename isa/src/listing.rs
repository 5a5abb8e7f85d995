//! The listings that nvdisasm and cuobjdump make of cubins, which may hold several kernels.

use std::collections::HashMap;

use crate::assembler::{Scheduling, assemble_part};
use crate::syntax::Scanner;
use crate::{Assembly, AssemblyError};

/// The directives that describe an ELF file, and say nothing of the code.
pub(crate) const ELF_DIRECTIVES: [&str; 11] = [
    "align",
    "elftype",
    "global",
    "headerflags",
    "other",
    "sectionflags",
    "sectioninfo",
    "size",
    "target",
    "type",
    "weak",
];

/// The listing of a cubin, split into its sections.
#[derive(Clone, Debug)]
pub struct Listing<'a> {
    kernels: Vec<ListedKernel<'a>>,
    data: HashMap<&'a str, &'a str>,
}

/// The code of one kernel in a [`Listing`].
#[derive(Clone, Copy, Debug)]
pub struct ListedKernel<'a> {
    /// Its name.
    pub name: &'a str,
    pub(crate) first_line: usize,
    text: &'a str,
}

/// What a line begins.
enum Start<'a> {
    Kernel(&'a str),
    Data(&'a str),
    Nothing,
}

impl<'a> Start<'a> {
    fn of(line: &'a str) -> Option<Self> {
        let line = line.trim();
        if let Some(name) = line.strip_prefix("Function : ") {
            return Some(Self::Kernel(name));
        } else if line == ".........." {
            return Some(Self::Nothing);
        }
        let rest = line.strip_prefix(".section")?.strip_prefix([' ', '\t'])?;
        let name = rest.split(',').next()?.trim();
        Some(name.strip_prefix(".text.").map_or(Self::Data(name), Self::Kernel))
    }
}

impl<'a> Listing<'a> {
    /// `None` if the text is no such listing.
    pub fn parse(text: &'a str) -> Option<Self> {
        let (mut starts, mut offset) = (Vec::new(), 0);
        for (number, line) in (1..).zip(text.split_inclusive('\n')) {
            starts
                .extend(Start::of(line).map(|start| (start, number, offset..offset + line.len())));
            offset += line.len();
        }
        let mut listing = Self { kernels: Vec::new(), data: HashMap::new() };
        for (index, (start, number, line)) in starts.iter().enumerate() {
            let text =
                &text[line.end..starts.get(index + 1).map_or(text.len(), |next| next.2.start)];
            match *start {
                Start::Kernel(name) => {
                    listing.kernels.push(ListedKernel { name, first_line: number + 1, text })
                }
                Start::Data(name) => drop(listing.data.insert(name, text)),
                Start::Nothing => {}
            }
        }
        (!listing.kernels.is_empty()).then_some(listing)
    }

    /// The kernels, in the listing's order.
    pub fn kernels(&self) -> &[ListedKernel<'a>] {
        &self.kernels
    }

    /// The bytes of a section such as `.nv.constant2.NAME`. `None` if the listing lacks it, if it has
    /// more than `most` bytes, or if a loader must fill in some of them.
    pub fn data(&self, section: &str, most: usize) -> Option<Vec<u8>> {
        let mut bytes = Vec::new();
        for line in self.data.get(section)?.lines() {
            let mut text = Scanner(line.rsplit("*/").next()?);
            let width = match text.expect(".").and_then(|()| text.word()) {
                Some("byte") => 1,
                Some("short") => 2,
                Some("word") => 4,
                Some("dword") => 8,
                Some("zero") => {
                    let count = usize::try_from(text.unsigned()?).ok().filter(|&it| it <= most)?;
                    bytes.resize(bytes.len() + count, 0);
                    0
                }
                _ => continue,
            };
            while width > 0 && !text.is_empty() {
                bytes.extend(&text.unsigned()?.to_le_bytes()[..width]);
                text.eat(",");
            }
            if bytes.len() > most {
                return None;
            }
        }
        Some(bytes)
    }
}

impl ListedKernel<'_> {
    /// Assembles it as [`assemble`](crate::assemble) does. An error's line counts in the whole listing.
    pub fn assemble(&self) -> Result<Assembly, AssemblyError> {
        self.assemble_with(Scheduling::Plain)
    }

    pub(crate) fn assemble_with(&self, scheduling: Scheduling) -> Result<Assembly, AssemblyError> {
        // A label after the last instruction marks the kernel's end, and needs no word of its own.
        let mut text = self.text.trim_end();
        while let Some((before, last)) = text.rsplit_once('\n')
            && (last.ends_with(':') || last.trim_start().starts_with("//"))
        {
            text = before.trim_end();
        }
        let in_listing = |error: AssemblyError| AssemblyError {
            line: error.line + self.first_line - 1,
            ..error
        };
        assemble_part(text, scheduling).map_err(in_listing)
    }
}
