//! The program that goes into a container, and what the container must say of it.

use std::hash::{DefaultHasher, Hash, Hasher};

use heaviside::ProgramKind;
use heaviside_isa::{
    GROUP_SIZE, Opcode, Operation, ProgramHeader, Register, Source, assemble, assemble_for_hardware,
};

use super::{Place, put_u32, raise_u32};
use crate::bytes::Fields;
use crate::code::{closed_length, editable_listing, instructions, without_padding};
use crate::draft::{Draft, Home, Program};
use crate::infer::Given;
use crate::source::read_given;
use crate::{Driver, Error, FileFormat, Input, Neighbors, Options, Result, read_text};

const THREADS_PER_WARP: u32 = 32;

pub(super) struct Replacement {
    pub(super) kind: ProgramKind,
    pub(super) header: Option<ProgramHeader>,
    pub(super) code: Vec<u8>,
    pub(super) literals: Vec<u8>,
    /// Whether it comes with constants, or with the word that it has none.
    has_own_literals: bool,
    is_assembled: bool,
    is_scheduled_by_us: bool,
    driver: Option<Driver>,
    /// What its own container says of it, if that is of the same kind as this field's name.
    pub(super) dksh_entry: Option<Vec<u8>>,
    pub(super) nvn_control: Option<Vec<u8>>,
    pub(super) early_fragment_tests: Option<bool>,
    workgroup_size: Option<[u32; 3]>,
    shared_memory_size: Option<u32>,
    local_memory_size: Option<u32>,
}

impl Replacement {
    pub(super) fn read(Place { path, record }: Place, options: &Options) -> Result<Self> {
        let in_file = |error: Error| Error::malformed(format!("{}: {error}", path.display()));
        let given = read_given(path, Neighbors::default(), options)?;
        let input = Input::open(path, Neighbors::default())?;
        let (format, mut found) = (input.format(options), Vec::new());
        let is_wanted = |it: &&Program| {
            given.settings.stage.is_none_or(|stage| it.kind.is_none_or(|kind| kind == stage))
        };
        input
            .read_drafts(format, options, &mut |name, draft| match draft {
                _ if found.len() > 1 || record.is_some() && record != name.as_deref() => {}
                Ok(draft) => found.extend(
                    draft.programs.iter().filter(is_wanted).map(|it| Self::new(&draft, it, &given)),
                ),
                Err(error) => found.push(Err(error)),
            })
            .map_err(in_file)?;
        let Ok([only]) = <[_; 1]>::try_from(found) else {
            return Err(in_file(Error::malformed(
                "it must hold one program; choose with FILE:RECORD and --stage",
            )));
        };
        let mut new = only.map_err(in_file)?;
        if format == FileFormat::Assembly {
            let assembly = assemble_for_hardware(&read_text(path)?);
            let code =
                assembly.map_err(|error| Error::syntax(&path.to_string_lossy(), error))?.code;
            new.is_scheduled_by_us = std::mem::replace(&mut new.code, code) != new.code;
            new.is_assembled = true;
        }
        Ok(new)
    }

    fn new(
        draft: &Draft,
        program: &Program,
        Given { changes, settings, banks }: &Given,
    ) -> Result<Self> {
        let kind = program.kind.or(settings.stage).unwrap_or(ProgramKind::Compute);
        let is_graphics = program.kind != Some(ProgramKind::Compute)
            && crate::infer::graphics_kind(&program.code).is_some();
        if program.header.is_none() && (kind != ProgramKind::Compute || is_graphics) {
            return Err(Error::malformed(
                "a graphics program needs its header; in assembly, `.stage` begins one",
            ));
        }
        let given_literals = banks.iter().find(|(bank, _)| *bank == Driver::Nvn.literal_bank());
        let (mut dksh_entry, mut nvn_control) = (None, None);
        match program.home {
            Some(Home::Dksh { entry, .. }) => dksh_entry = Some(entry.to_vec()),
            Some(Home::Nvn { control: Some(control), .. } | Home::Bnsh { control, .. }) => {
                nvn_control =
                    Some(control.range(0_u32, super::nvn::CONTROL_FIELDS_END as u64)?.to_vec());
            }
            Some(Home::Nvn { control: None, .. }) | None => {}
        }
        let (state, is_given) = (&settings.state, |key| changes.changes(key));
        Ok(Self {
            kind,
            header: program.header,
            code: without_padding(&program.code).to_vec(),
            literals: given_literals.map_or(&program.literals[..], |(_, bytes)| bytes).to_vec(),
            has_own_literals: given_literals.is_some()
                || program.home.is_some()
                || !program.literals.is_empty(),
            is_assembled: false,
            is_scheduled_by_us: false,
            driver: settings.driver.or(draft.driver),
            dksh_entry,
            nvn_control,
            early_fragment_tests: is_given("early_fragment_tests")
                .then_some(state.early_fragment_tests),
            workgroup_size: is_given("workgroup_size")
                .then_some(state.workgroup_size)
                .or(draft.workgroup_size),
            shared_memory_size: is_given("shared_memory_size")
                .then_some(state.shared_memory_size)
                .or(draft.shared_memory_size),
            local_memory_size: is_given("local_memory_size")
                .then_some(state.local_memory_size)
                .or(draft.local_memory_size),
        })
    }

    /// Takes from the old program what this one lacks. Says whether anything then differs.
    pub(super) fn adapt_to(&mut self, draft: &Draft, old: &Program) -> Result<bool> {
        if let (Some(theirs), Some(ours)) = (draft.driver, self.driver)
            && theirs != ours
        {
            return Err(Error::malformed(format!(
                "the container is for {theirs:?} and the program for {ours:?}, which binds resources elsewhere; \
                 if it does follow the container's conventions, say so with --driver"
            )));
        }
        if !self.has_own_literals {
            self.literals = old.literals.to_vec();
        }
        // The compiler's scheduling is better than ours, and still right if no instruction has changed.
        let plain = |code: &[u8]| assemble(&editable_listing(None, code)).ok();
        if self.is_scheduled_by_us
            && plain(&self.code).is_some_and(|new| Some(new) == plain(&old.code))
        {
            self.code = without_padding(&old.code).to_vec();
        }
        let is_same_code = self.code == without_padding(&old.code);
        if !is_same_code {
            self.check_jump_tables(old)?;
            self.close()?;
        }
        let keeps = |new: Option<u32>, old| new.is_none_or(|new| Some(new) == old);
        Ok(!(is_same_code
            && (self.header, &self.literals[..]) == (old.header, &old.literals[..])
            && self.early_fragment_tests.is_none_or(|it| it == draft.state.early_fragment_tests)
            && self.workgroup_size.is_none_or(|it| Some(it) == draft.workgroup_size)
            && keeps(self.shared_memory_size, draft.shared_memory_size)
            && keeps(self.local_memory_size, draft.local_memory_size)
            && self.fields_equal(old.home)))
    }

    /// Whether a compiled program's own container says the same of its stage as the old one's.
    fn fields_equal(&self, home: Option<Home>) -> bool {
        let same = |ours: &Option<Vec<u8>>, theirs: &[u8], range: std::ops::Range<usize>| {
            ours.as_ref().is_none_or(|ours| ours.get(range.clone()) == theirs.get(range))
        };
        match home {
            Some(Home::Dksh { entry, .. }) => {
                same(&self.dksh_entry, entry, super::dksh::STAGE_FIELDS)
            }
            Some(Home::Nvn { control: Some(control), .. } | Home::Bnsh { control, .. }) => {
                super::nvn::STAGE_FIELDS
                    .into_iter()
                    .all(|range| same(&self.nvn_control, control, range))
            }
            _ => true,
        }
    }

    /// Jump tables hold addresses, which an edit moves.
    fn check_jump_tables(&self, old: &Program) -> Result<()> {
        let is_jump = |opcode| matches!(opcode, Opcode::Brx | Opcode::Jmx);
        let control_flow = |code| {
            let moves = instructions(code).filter(|(_, it)| {
                is_jump(it.opcode())
                    || matches!(
                        it.opcode(),
                        Opcode::Bra | Opcode::Sync | Opcode::Brk | Opcode::Ret | Opcode::Exit
                    )
            });
            Vec::from_iter(moves.map(|(address, it)| (address, it.opcode())))
        };
        let new = control_flow(&self.code);
        let has_old_tables = self.is_assembled && self.literals[..] == old.literals[..];
        if has_old_tables
            && new.iter().any(|&(_, opcode)| is_jump(opcode))
            && new != control_flow(&old.code)
        {
            return Err(Error::malformed(
                "instructions have moved, and the jump tables in constant buffer 1 still hold the old addresses; \
                 give new ones with --constants 1=FILE, or keep the addresses by exchanging instructions for NOPs",
            ));
        }
        Ok(())
    }

    /// Ends the code as compilers do, since emulators find its end by the closing branch.
    fn close(&mut self) -> Result<()> {
        let group = |text| {
            assemble_for_hardware(text)
                .map(|it| it.code)
                .map_err(|error| Error::syntax(text, error))
        };
        super::align(&mut self.code, GROUP_SIZE as usize);
        if closed_length(&self.code).is_none() {
            self.code.extend(group("end: BRA end")?);
        }
        if !self.code.len().is_multiple_of(2 * GROUP_SIZE as usize) {
            self.code.extend(group("NOP")?);
        }
        Ok(())
    }

    /// The header, if there is one, and the code.
    pub(super) fn bytes(&self) -> Vec<u8> {
        self.header
            .iter()
            .flat_map(ProgramHeader::to_bytes)
            .chain(self.code.iter().copied())
            .collect()
    }

    /// A count of registers that covers all that the code names.
    pub(super) fn registers(&self) -> u32 {
        let mut count = 1;
        for (_, instruction) in instructions(&self.code) {
            let read = instruction.sources().filter_map(|it| match it {
                Source::Register(first) => Some((first, 1)),
                _ => None,
            });
            let runs = read
                .chain(instruction.writes().registers)
                .filter(|&(first, _)| first != Register::ZERO);
            count = runs
                .map(|(first, length)| u32::from(first.0) + u32::from(length))
                .fold(count, u32::max);
        }
        // An operand names only the first register of a vector, which is aligned and has at most four.
        count.next_multiple_of(4).min(Register::ZERO.0.into())
    }

    /// The scratch memory that a warp needs, given the fields of a compute program.
    pub(super) fn scratch_bytes(&self, compute_fields: &[u8]) -> Result<u32> {
        let [low, high, stack] = match self.header {
            Some(it) => [it.local_memory_low(), it.local_memory_high(), it.call_stack_size()],
            None => compute_fields.triple(0x10)?,
        };
        Ok(low.saturating_add(high).saturating_mul(THREADS_PER_WARP).saturating_add(stack))
    }

    /// Writes the fields of a compute program, which DKSH and NVN lay out alike.
    pub(super) fn put_compute_fields(&self, fields: &mut [u8]) -> Result<()> {
        for (at, size) in (0..).step_by(4).zip(self.workgroup_size.into_iter().flatten()) {
            put_u32(fields, at, size)?;
        }
        self.shared_memory_size.map(|size| put_u32(fields, 0x0c, size)).transpose()?;
        let high = fields.u32(0x14)?;
        self.local_memory_size
            .map(|size| put_u32(fields, 0x10, size.saturating_sub(high)))
            .transpose()?;
        let barriers = instructions(&self.code).filter_map(|(_, it)| match it.operation()? {
            Operation::Bar(bar) if let Source::Immediate(number) = bar.barrier => {
                Some(number % 16 + 1)
            }
            Operation::Bar(_) => Some(16),
            _ => None,
        });
        raise_u32(fields, 0x1c, barriers.max().unwrap_or(0))
    }

    /// The number of colour targets up to the last that it writes.
    pub(super) fn color_targets(&self) -> u32 {
        let is_written = |&target: &u32| self.header.is_some_and(|it| it.color_mask(target) != 0);
        (0..ProgramHeader::COLOR_TARGETS).rfind(is_written).map_or(0, |last| last + 1)
    }
}

/// A hash of a program, whatever pads it or its constants.
pub(super) fn hash(header: Option<ProgramHeader>, code: &[u8], literals: &[u8]) -> u64 {
    let code = closed_length(code).map_or(code, |length| &code[..length as usize]);
    let mut hasher = DefaultHasher::new();
    let used = literals.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
    (header.map(|it| it.to_bytes()), without_padding(code), &literals[..used]).hash(&mut hasher);
    hasher.finish()
}
