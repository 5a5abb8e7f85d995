//! A guest that keeps to its first answers.

use std::cell::RefCell;
use std::collections::HashMap;

use foldhash::fast::RandomState;
use heaviside::{Guest, HandleLocation, PipelineState, ProgramKind, Stage, TextureInfo, copy_code};

const PROGRAMS: usize = ProgramKind::ALL.len();

type Answers<Question, Answer> = RefCell<HashMap<Question, Option<Answer>, RandomState>>;

/// Asks a running guest each question once. A miss hashes, translates and records through one of
/// these, so all three see the same bytes, whatever the guest writes or binds meanwhile.
pub(crate) struct Frozen<'a> {
    live: &'a dyn Guest,
    state: &'a PipelineState,
    addresses: [Option<u32>; PROGRAMS],
    code: [RefCell<Code>; PROGRAMS],
    constants: Answers<(Stage, u8, u32), u32>,
    textures: Answers<(Stage, HandleLocation), TextureInfo>,
}

/// A program's bytes, as far as they have been asked for.
#[derive(Default)]
struct Code {
    bytes: Vec<u8>,
    /// Whether the guest's memory ends here.
    is_complete: bool,
    /// Whether the guest bound another program while this one was read.
    was_rebound: bool,
}

impl<'a> Frozen<'a> {
    pub(crate) fn new(live: &'a dyn Guest) -> Self {
        let addresses = ProgramKind::ALL.map(|program| live.program_address(program));
        let (code, constants, textures) = Default::default();
        Self { live, state: live.state(), addresses, code, constants, textures }
    }

    /// Whether all that was read of a program came from the address that this guest gives for it.
    pub(crate) fn was_read_in_place(&self, program: ProgramKind) -> bool {
        !self.code[program as usize].borrow().was_rebound
    }

    /// Copies a program's bytes, after `read` has been asked for those that are not known yet.
    fn copy(
        &self,
        program: ProgramKind,
        offset: u32,
        buffer: &mut [u8],
        read: impl FnOnce(u32, &mut [u8]) -> usize,
    ) -> usize {
        let code = &mut *self.code[program as usize].borrow_mut();
        let (known, wanted) = (code.bytes.len(), offset as usize + buffer.len());
        if known < wanted && !code.is_complete {
            code.bytes.resize(wanted, 0);
            let given = read(known as u32, &mut code.bytes[known..]);
            code.bytes.truncate(known.saturating_add(given));
            code.was_rebound |= self.live.program_address(program) != self.program_address(program);
        }
        copy_code(&code.bytes, offset, buffer)
    }
}

impl Guest for Frozen<'_> {
    fn program_address(&self, program: ProgramKind) -> Option<u32> {
        self.addresses[program as usize]
    }

    fn read_code(&self, program: ProgramKind, offset: u32, buffer: &mut [u8]) -> usize {
        let read = |offset, buffer: &mut _| self.live.read_code(program, offset, buffer);
        let copied = self.copy(program, offset, buffer, read);
        self.code[program as usize].borrow_mut().is_complete |= copied < buffer.len();
        copied
    }

    fn read_ahead(&self, program: ProgramKind, offset: u32, buffer: &mut [u8]) -> usize {
        let read = |offset, buffer: &mut _| self.live.read_ahead(program, offset, buffer);
        self.copy(program, offset, buffer, read)
    }

    fn constant(&self, stage: Stage, bank: u8, offset: u32) -> Option<u32> {
        let ask = || self.live.constant(stage, bank, offset);
        *self.constants.borrow_mut().entry((stage, bank, offset)).or_insert_with(ask)
    }

    fn texture(&self, stage: Stage, handle: &HandleLocation) -> Option<TextureInfo> {
        let ask = || self.live.texture(stage, handle);
        *self.textures.borrow_mut().entry((stage, *handle)).or_insert_with(ask)
    }

    fn state(&self) -> &PipelineState {
        self.state
    }
}
