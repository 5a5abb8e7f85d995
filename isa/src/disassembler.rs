//! From a program to its listing.

use std::cell::RefCell;
use std::collections::HashSet;

use crate::schedule::reuse_shift;
use crate::{Instruction, ProgramHeader, WORD_SIZE, directive, is_scheduling_word, syntax};

/// What a listing shows besides instructions. The default is nvdisasm's listing.
#[derive(Clone, Copy, Debug, Default)]
pub struct DisassemblyOptions {
    /// A header, printed as directives before the code.
    pub header: Option<ProgramHeader>,
    /// Prints scheduling words, and as a `.word` any instruction whose text would lose bits, such
    /// as a NaN's. The listing then assembles to the very same bytes.
    pub scheduling_words: bool,
    /// Names the targets of relative branches, so that the listing can be edited.
    pub labels: bool,
}

/// Lists `code`, which starts with a scheduling word, an instruction to a line:
/// `/*0010*/ S2R R0, SR_TID.X ;`. A word that is no instruction is listed as a `.word`.
pub fn disassemble(code: &[u8], options: DisassemblyOptions) -> String {
    let (words, stray) = code.as_chunks::<{ WORD_SIZE as usize }>();
    let targets = RefCell::new(HashSet::new());
    let label = |target: u32| {
        let is_listed =
            target.is_multiple_of(WORD_SIZE) && ((target / WORD_SIZE) as usize) < words.len();
        (options.labels && is_listed).then(|| {
            targets.borrow_mut().insert(target);
            label_name(target)
        })
    };
    let addresses = || (0..=u32::MAX).step_by(WORD_SIZE as usize);
    let mut schedule = 0;
    let mut statements = Vec::with_capacity(words.len());
    for (address, word) in addresses().zip(words.iter().copied().map(u64::from_le_bytes)) {
        statements.push(if is_scheduling_word(address) {
            schedule = word;
            options.scheduling_words.then(|| format!(".schedule {word:#018x} ;"))
        } else {
            let reuse = (schedule >> reuse_shift(address)) as u8;
            Some(statement(word, address, reuse, &label, options.scheduling_words))
        });
    }

    let mut lines = options.header.as_ref().map(directive::print).unwrap_or_default();
    for (address, statement) in addresses().zip(statements) {
        lines.extend(targets.borrow().contains(&address).then(|| label_name(address) + ":"));
        lines.extend(statement.map(|statement| format!("/*{address:04x}*/ {statement}")));
    }
    lines.extend(
        (!stray.is_empty()).then(|| format!("// part of a word is left over: {stray:02x?}")),
    );
    lines.into_iter().map(|line| line + "\n").collect()
}

fn label_name(address: u32) -> String {
    format!("L_{address:04x}")
}

fn statement(
    word: u64,
    address: u32,
    reuse: u8,
    label: &dyn Fn(u32) -> Option<String>,
    exact: bool,
) -> String {
    let raw = format!(".word {word:#018x} ;");
    let Some(instruction) = Instruction::decode(word) else { return raw };
    let Some(text) = syntax::print(instruction, address, reuse, label) else { return raw };
    let assembles_back = || {
        let parsed = syntax::parse(&instruction.display(address).to_string(), address, &|_| None);
        parsed.is_ok_and(|(parsed, _)| parsed == instruction)
    };
    if exact && !assembles_back() { format!("{raw} // {text}") } else { text + " ;" }
}
