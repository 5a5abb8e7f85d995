//! A guest pipeline from any bytes: settings, then programs between separators.

use std::collections::BTreeMap;
use std::fmt;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::LazyLock;

use heaviside::instructions::Treatment;
use heaviside::{
    Bindings, Compiler, Dimension, Error, ErrorKind, Format, Guest, HandleLocation, PipelineState,
    Profile, ProgramKind, Shader, Stage, TextureInfo, copy_code,
};
use heaviside_isa::{
    DisassemblyOptions, Encoding, Instruction, Opcode, ProgramHeader, assemble, disassemble,
};

use super::input::{SETTINGS_BYTES, parts};
use super::settings::Choices;

/// The bytes that make one instruction in [`Pipeline::of_instructions`].
pub const INSTRUCTION_BYTES: usize = 12;

/// How many refused instructions are taken out before a pipeline is given up.
const REPAIRS: usize = 12;

static ROWS: LazyLock<Vec<Encoding>> = LazyLock::new(|| {
    let is_refused = |opcode| matches!(Treatment::of(opcode), Treatment::Refused(_));
    let opcodes = Opcode::ALL.iter().copied().filter(|&opcode| !is_refused(opcode));
    // Each opcode is as likely as any other, however many forms it has.
    opcodes.flat_map(|it| Vec::from_iter(it.encodings()).into_iter().cycle().take(6)).collect()
});

static NOP_AND_EXIT: LazyLock<[u64; 2]> = LazyLock::new(|| {
    let code = assemble("NOP; EXIT").unwrap().code;
    [1, 2].map(|word| u64::from_le_bytes(code.as_chunks().0[word]))
});

/// Panics if the compiler blames itself.
pub fn assert_not_internal(error: &Error) {
    assert!(!matches!(error.kind, ErrorKind::Internal(_)), "{error}");
}

/// A guest, and what to translate it for.
pub struct Pipeline {
    /// The host.
    pub profile: Profile,
    state: PipelineState,
    is_linked: bool,
    /// Decides every constant and texture.
    salt: u8,
    programs: BTreeMap<ProgramKind, Vec<u8>>,
}

impl Pipeline {
    /// Each part is a byte for the program's kind, then its header and code.
    pub fn of_code(input: &[u8]) -> Self {
        Self::new(input, |_, code| code.to_vec())
    }

    /// Each part is a byte for the program's kind, then bytes from which a plausible header and
    /// mostly valid instructions are made. These get far deeper than raw code does.
    pub fn of_instructions(input: &[u8]) -> Self {
        Self::new(input, |kind, bytes| {
            let (header, rest) = bytes.split_at((kind.header_bytes() as usize).min(bytes.len()));
            let mut program = plausible_header(kind, header);
            let records = rest.as_chunks::<INSTRUCTION_BYTES>().0;
            let words =
                records.iter().enumerate().map(|(at, it)| instruction(it, at, records.len()));
            for (index, word) in words.chain([NOP_AND_EXIT[1]]).enumerate() {
                program.extend(if index % 3 == 0 { &[0; 8][..] } else { &[] });
                program.extend(word.to_le_bytes());
            }
            program
        })
    }

    fn new(input: &[u8], program: impl Fn(ProgramKind, &[u8]) -> Vec<u8>) -> Self {
        let (settings, programs) = input.split_at(SETTINGS_BYTES.min(input.len()));
        let programs = parts(programs).filter_map(<[u8]>::split_first).map(|(&kind, bytes)| {
            let kind = ProgramKind::ALL[usize::from(kind) % ProgramKind::ALL.len()];
            (kind, program(kind, bytes))
        });
        let mut choices = Choices::new(settings);
        Self {
            is_linked: !choices.any::<bool>(),
            salt: choices.any(),
            profile: choices.profile(),
            state: choices.state(),
            programs: programs.collect(),
        }
    }

    /// Translates, and tries again without each instruction that is refused.
    pub fn translate(&mut self, compiler: &mut Compiler) -> Result<Vec<Shader>, Error> {
        let mut result = self.translate_once(compiler);
        for _ in 0..REPAIRS {
            let Err(Error { program, site: Some(site), .. }) = &result else { break };
            let offset = program.header_bytes() as usize + site.address as usize;
            let code = self.programs.get_mut(program).and_then(|code| code.get_mut(offset..));
            let Some(word) = code.and_then(|code| code.first_chunk_mut()) else { break };
            *word = NOP_AND_EXIT[0].to_le_bytes();
            result = self.translate_once(compiler);
        }
        result
    }

    fn translate_once(&self, compiler: &mut Compiler) -> Result<Vec<Shader>, Error> {
        let bindings = &mut Bindings::default();
        let translation = match self.programs.keys().next() {
            Some(first) if !self.is_linked => {
                compiler.translate_stage(self, first.stage(), &self.profile, bindings)
            }
            _ => compiler.translate(self, &self.profile, bindings),
        };
        translation.map(|translation| translation.shaders).inspect_err(assert_not_internal)
    }

    /// Checks that a snapshot, and a compiler that has been used before, change nothing.
    pub fn check(&mut self, compiler: &mut Compiler) {
        let result = self.translate(compiler);
        compiler.snapshot(self);
        assert!(result == self.translate_once(compiler), "a second translation differs");
    }

    fn hash(&self, question: impl Hash) -> usize {
        let mut hasher = DefaultHasher::new();
        (self.salt, question).hash(&mut hasher);
        hasher.finish() as usize
    }
}

fn plausible_header(kind: ProgramKind, noise: &[u8]) -> Vec<u8> {
    use heaviside_isa::Stage::*;
    let stage = match kind {
        ProgramKind::Compute => return Vec::new(),
        ProgramKind::VertexA | ProgramKind::Vertex => Vertex,
        ProgramKind::TessControl => TessellationControl,
        ProgramKind::TessEval => TessellationEvaluation,
        ProgramKind::Geometry => Geometry,
        ProgramKind::Fragment => Fragment,
    };
    let mut bytes = [0; ProgramHeader::SIZE];
    bytes[..noise.len()].copy_from_slice(noise);
    let blank = ProgramHeader::new(stage).to_bytes();
    (bytes[0], bytes[1]) = (blank[0], blank[1] | bytes[1] & 0xc0);
    let mut header = ProgramHeader::from_bytes(&bytes);
    if header.sass_version() != 15 {
        use heaviside_isa::OutputTopology::*;
        header.set_local_memory_low(header.local_memory_low() & 0xfc);
        header.set_local_memory_high(0);
        header.set_threads_per_primitive(header.threads_per_primitive() % 32 + 1);
        header.set_max_output_vertices(header.max_output_vertices() % 8 + 1);
        header.set_output_topology([Points, LineStrip, TriangleStrip][usize::from(bytes[15]) % 3]);
    }
    header.to_bytes().to_vec()
}

/// The word of instruction `index` of `count`. Most use a few registers and small offsets, so
/// that they feed one another, and most branches land on an instruction.
fn instruction(record: &[u8; INSTRUCTION_BYTES], index: usize, count: usize) -> u64 {
    let mut choices = Choices::new(record);
    let row = ROWS[usize::from(choices.any::<u16>()) % ROWS.len()];
    let (mut noise, style) = (choices.any::<u64>(), choices.any::<u16>());
    let is_usual = |aspect: u32| style >> (2 * aspect) & 3 != 3;
    if is_usual(0) {
        noise |= 7 << 16;
        noise &= !(1 << 19);
    }
    for (aspect, place) in (1..).zip([0, 8, 20, 39]) {
        match noise >> place & 0xff {
            _ if !is_usual(aspect) => {}
            0xe0.. => noise |= 0xff << place,
            _ => noise &= !(0xf8 << place),
        }
    }
    if is_usual(5) {
        noise &= !(0x73f << 28);
    }
    let is_flow = row.value >> 57 == 0xe2 >> 1;
    if is_flow && is_usual(6) {
        let address = |index: usize| 8 * (index + index / 3 + 1) as u64;
        let target = address((noise >> 48) as usize % (count + 1));
        let is_absolute = row.fields >> 51 & 1 == 1 && row.fields >> 44 & 1 == 1;
        let origin = if is_absolute { 0 } else { address(index) + 8 };
        noise = noise & 0xf_ffe0 | 0xf | target.wrapping_sub(origin) << 20;
    }
    let word = row.value | noise & row.fields;
    Instruction::decode(word).and_then(Instruction::operation).map_or(NOP_AND_EXIT[0], |_| word)
}

impl Guest for Pipeline {
    fn program_address(&self, program: ProgramKind) -> Option<u32> {
        let address = if self.salt == u8::MAX { u32::MAX - 0x7f } else { 0 };
        self.programs.contains_key(&program).then_some(address)
    }

    fn read_code(&self, program: ProgramKind, offset: u32, buffer: &mut [u8]) -> usize {
        self.programs.get(&program).map_or(0, |code| copy_code(code, offset, buffer))
    }

    fn constant(&self, _: Stage, bank: u8, offset: u32) -> Option<u32> {
        let hash = self.hash((bank, offset));
        [None, Some(hash as u32), Some(hash as u32 & 0xf8), Some(hash as u32 & 0x38)]
            [(hash >> 8 & 7).min(3)]
    }

    fn texture(&self, _: Stage, handle: &HandleLocation) -> Option<TextureInfo> {
        use Dimension::*;
        let hash = self.hash(handle);
        (hash & 7 != 0).then(|| {
            TextureInfo::new(
                [D2, D2Array, D1, D1Array, D3, Cube, CubeArray, Buffer][hash >> 3 & 7],
                Format::ALL[(hash >> 12) % Format::ALL.len()],
            )
            .with_unnormalized(hash >> 6 & 7 == 0)
            .with_multisample(hash >> 9 & 7 == 0)
        })
    }

    fn state(&self) -> &PipelineState {
        &self.state
    }
}

impl fmt::Display for Pipeline {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(out, "{:?}\n{:?}\nlinked: {}", self.profile, self.state, self.is_linked)?;
        for (kind, program) in &self.programs {
            let (header, code) = program.split_at(program.len().min(kind.header_bytes() as usize));
            let header = header.try_into().ok().map(ProgramHeader::from_bytes);
            let options = DisassemblyOptions { header, scheduling_words: false, labels: true };
            writeln!(out, "// {kind:?}\n{}", disassemble(code, options))?;
        }
        Ok(())
    }
}
