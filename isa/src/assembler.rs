//! From a text to a program.

use std::collections::HashMap;

use crate::error::excerpt;
use crate::listing::ELF_DIRECTIVES;
use crate::schedule::{DEFAULT_SCHEDULE, control_shift, reuse_shift};
use crate::scoreboard::safe_control;
use crate::syntax::{self, Scanner};
use crate::{
    AssemblyError, AssemblyErrorKind, GROUP_SIZE, Listing, ProgramHeader, WORD_SIZE, directive,
    is_scheduling_word,
};

/// An assembled program.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Assembly {
    /// The header, if `.stage` named a graphics stage.
    pub header: Option<ProgramHeader>,
    /// Whole groups of a scheduling word and three instructions.
    pub code: Vec<u8>,
}

impl Assembly {
    /// The program as it lies in guest memory: the header, if there is one, and then the code.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.header
            .iter()
            .flat_map(ProgramHeader::to_bytes)
            .chain(self.code.iter().copied())
            .collect()
    }
}

/// Assembles nvdisasm's syntax, with labels and directives; `docs/assembly.md` describes them.
/// The scheduling words that it adds suit a recompiler or an emulator, but not a real GPU.
///
/// ```
/// let program = heaviside_isa::assemble("top: IADD R0, R0, 0x1 ; @P0 BRA top ; EXIT")?;
/// assert_eq!(program.code.len(), 32);
/// # Ok::<(), heaviside_isa::AssemblyError>(())
/// ```
///
/// # Errors
/// Gives the line and the cause of a fault.
pub fn assemble(text: &str) -> Result<Assembly, AssemblyError> {
    assemble_with(text, Scheduling::Plain)
}

/// As [`assemble`], with scheduling words that are safe on a real GPU wherever `.schedule` gives none.
///
/// # Errors
/// Gives the line and the cause of a fault.
pub fn assemble_for_hardware(text: &str) -> Result<Assembly, AssemblyError> {
    assemble_with(text, Scheduling::Safe)
}

/// The scheduling words that the assembler adds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Scheduling {
    /// Without scoreboards.
    Plain,
    Safe,
}

fn assemble_with(text: &str, scheduling: Scheduling) -> Result<Assembly, AssemblyError> {
    let text = text.trim_start_matches('\u{feff}');
    match Listing::parse(text).as_ref().map_or(&[][..], Listing::kernels) {
        [] => assemble_part(text, scheduling),
        [only] => only.assemble_with(scheduling),
        [_, second, ..] => Err(AssemblyError {
            line: second.first_line - 1,
            kind: AssemblyErrorKind::SecondKernel,
        }),
    }
}

pub(crate) fn assemble_part(text: &str, scheduling: Scheduling) -> Result<Assembly, AssemblyError> {
    let text = without_comments(text)?;
    let mut layout = Layout::default();
    for (line, content) in (1..).zip(text.lines()) {
        for statement in content.split(';') {
            layout
                .add(line, without_pairing(statement))
                .map_err(|kind| AssemblyError { line, kind })?;
        }
    }
    layout.finish(scheduling)
}

/// Replaces each comment with a space, and each line break with `\n`.
fn without_comments(text: &str) -> Result<String, AssemblyError> {
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let (mut kept, mut rest) = (String::with_capacity(text.len()), text.as_str());
    while let Some(start) = rest.find(['/', '#', '(']) {
        kept += &rest[..start];
        rest = &rest[start..];
        // nvdisasm notes the targets of a jump in the second form.
        let closer =
            [("/*", "*/"), ("(*", "*)")].into_iter().find(|(opener, _)| rest.starts_with(opener));
        let (length, replacement) = if let Some((_, closer)) = closer {
            let line = || kept.matches('\n').count() + 1;
            let end = rest[2..].find(closer).ok_or_else(|| AssemblyError {
                line: line(),
                kind: AssemblyErrorKind::UnclosedComment,
            })?;
            (end + "/**/".len(), ' ')
        } else if rest.starts_with("//") || rest.starts_with('#') {
            (rest.find('\n').unwrap_or(rest.len()), ' ')
        } else {
            (1, char::from(rest.as_bytes()[0]))
        };
        kept.push(replacement);
        kept.extend(rest[..length].matches('\n'));
        rest = &rest[length..];
    }
    Ok(kept + rest)
}

/// Drops the braces that nvdisasm puts around instructions that issue together.
fn without_pairing(statement: &str) -> &str {
    let statement = statement.trim();
    let statement = statement.strip_prefix('{').unwrap_or(statement);
    let is_unpaired = statement.matches('}').count() > statement.matches('{').count();
    statement.strip_suffix('}').filter(|_| is_unpaired).unwrap_or(statement)
}

/// A word whose address is known.
enum Word<'a> {
    Bits(u64),
    /// A scheduling word that the text leaves out.
    Implied,
    Instruction {
        line: usize,
        text: &'a str,
    },
}

/// The first pass: it gives each word and label its address.
#[derive(Default)]
struct Layout<'a> {
    /// Set once `.stage` is seen.
    stage: Option<Option<ProgramHeader>>,
    words: Vec<Word<'a>>,
    labels: HashMap<&'a str, u32>,
    /// Labels that wait for the next word written, which an implied scheduling word is not.
    unplaced: Vec<&'a str>,
}

impl<'a> Layout<'a> {
    fn address(&self) -> u32 {
        self.words.len() as u32 * WORD_SIZE
    }

    fn add(&mut self, line: usize, statement: &'a str) -> Result<(), AssemblyErrorKind> {
        let mut text = Scanner(statement);
        while let Some(name) = text.attempt(|text| text.label().filter(|_| text.eat(":"))) {
            if self.labels.insert(name, 0).is_some() {
                return Err(AssemblyErrorKind::DuplicateLabel(excerpt(name)));
            }
            self.unplaced.push(name);
        }
        if self.address() >= u32::MAX - 2 * GROUP_SIZE {
            return Err(AssemblyErrorKind::TooLong);
        }
        if text.eat(".") {
            self.directive(&mut text)?;
            return if text.is_empty() {
                Ok(())
            } else {
                Err(AssemblyErrorKind::unexpected("the end of the directive", text.0))
            };
        }
        if !text.is_empty() {
            self.push_instruction(Word::Instruction { line, text: text.0 });
        }
        Ok(())
    }

    fn directive(&mut self, text: &mut Scanner) -> Result<(), AssemblyErrorKind> {
        let name = text.word().unwrap_or_default().to_ascii_lowercase();
        let bits = |text: &mut Scanner| {
            text.unsigned()
                .map(Word::Bits)
                .ok_or_else(|| AssemblyErrorKind::unexpected("a number of 64 bits", text.0))
        };
        match name.as_str() {
            "word" => self.push_instruction(bits(text)?),
            "schedule" if is_scheduling_word(self.address()) => self.push(bits(text)?),
            "schedule" => return Err(AssemblyErrorKind::MisplacedSchedule),
            "stage" if self.stage.is_some() => return Err(AssemblyErrorKind::DuplicateStage),
            "stage" => self.stage = Some(directive::stage(text)?),
            name if ELF_DIRECTIVES.contains(&name) => *text = Scanner(""),
            name if directive::exists(name) => {
                let header = self
                    .stage
                    .as_mut()
                    .and_then(Option::as_mut)
                    .ok_or(AssemblyErrorKind::NoHeader)?;
                directive::apply(header, name, text)?;
            }
            name => return Err(AssemblyErrorKind::UnknownDirective(excerpt(name))),
        }
        Ok(())
    }

    fn push_instruction(&mut self, word: Word<'a>) {
        if is_scheduling_word(self.address()) {
            self.words.push(Word::Implied);
        }
        self.push(word);
    }

    fn push(&mut self, word: Word<'a>) {
        let address = self.address();
        self.labels.extend(self.unplaced.drain(..).map(|name| (name, address)));
        self.words.push(word);
    }

    /// The second pass.
    fn finish(mut self, scheduling: Scheduling) -> Result<Assembly, AssemblyError> {
        while !is_scheduling_word(self.address()) || !self.unplaced.is_empty() {
            self.push_instruction(Word::Instruction { line: 0, text: "NOP" });
        }
        let mut words = Vec::with_capacity(self.words.len());
        for (address, word) in (0..).step_by(WORD_SIZE as usize).zip(&self.words) {
            match *word {
                Word::Bits(bits) => words.push(bits),
                Word::Implied if scheduling == Scheduling::Plain => words.push(DEFAULT_SCHEDULE),
                Word::Implied => words.push(0),
                Word::Instruction { line, text } => {
                    let (instruction, reuse) =
                        syntax::parse(text, address, &|name| self.labels.get(name).copied())
                            .map_err(|kind| AssemblyError { line, kind })?;
                    words[(address / GROUP_SIZE * GROUP_SIZE / WORD_SIZE) as usize] |=
                        u64::from(reuse) << reuse_shift(address);
                    words.push(instruction.bits());
                }
            }
        }
        if scheduling == Scheduling::Safe {
            let groups = words.as_chunks_mut::<4>().0.iter_mut().zip(self.words.iter().step_by(4));
            for ([schedule, instructions @ ..], _) in
                groups.filter(|it| matches!(it.1, Word::Implied))
            {
                for (address, &word) in
                    (WORD_SIZE..).step_by(WORD_SIZE as usize).zip(&*instructions)
                {
                    *schedule |= safe_control(word) << control_shift(address);
                }
            }
        }
        Ok(Assembly {
            header: self.stage.flatten(),
            code: words.into_iter().flat_map(u64::to_le_bytes).collect(),
        })
    }
}
