//! Random compute programs that end, and that have no races, by construction.
//!
//! | registers | use |
//! | --- | --- |
//! | R0 to R7, P0 to P3 | data |
//! | R10 to R13, P6 | scratch |
//! | R15 | a running hash of the data, so that few results go unseen |
//! | R16, R17 | the thread's number, and the offset of its slot in shared memory |
//! | R18, R19 | the address of its slot in global memory |
//! | R20 and up | a counter for each loop |

use std::ops::Range;

use fastrand::Rng;
use heaviside_tests::Dispatch;

use super::arithmetic::{self, BANK, PREDICATES, REGISTERS};

const THREADS: u32 = 64;
/// The bytes that each thread owns in local, shared and global memory.
const SLOT: u32 = 32;
/// The bytes of output for each thread.
const RESULTS: u32 = 64;
const DEEPEST: u32 = 4;

#[derive(Clone)]
pub struct Program {
    lines: Vec<String>,
    /// The runs of lines that the program stays valid without, each after those inside it.
    pieces: Vec<Range<usize>>,
    has_floats: bool,
    seed: u64,
}

/// How many lanes are known to run a statement together.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Company {
    /// Lanes have parted without a token that says where they meet.
    Unknown,
    /// Those of the warp that took the same path.
    Path,
    Workgroup,
}

/// What is around a statement.
#[derive(Clone, Copy)]
struct Place {
    depth: u32,
    company: Company,
    /// The ways out that are open: `BRK`, `CONT`, `RET`.
    exits: [Option<&'static str>; 3],
}

impl Place {
    fn inside(self, company: Company) -> Self {
        let company = if company < self.company { company } else { self.company };
        Self { depth: self.depth + 1, company, ..self }
    }

    fn with_exit(mut self, index: usize, exit: &'static str) -> Self {
        self.exits[index] = Some(exit);
        self
    }
}

#[derive(Default)]
struct Writer {
    random: Rng,
    has_floats: bool,
    lines: Vec<String>,
    pieces: Vec<Range<usize>>,
    labels: u32,
    counters: u32,
    subroutines: Vec<String>,
}

impl Program {
    /// The program of a seed, with about this many statements at its top level.
    pub fn new(seed: u64, statements: usize) -> Self {
        let has_floats = seed % 3 == 2;
        let random = Rng::with_seed(seed);
        let mut writer = Writer { random, has_floats, counters: 20, ..Writer::default() };
        writer.program(statements);
        Self { lines: writer.lines, pieces: writer.pieces, has_floats, seed }
    }

    /// Takes out as many pieces as leave a program that still fails, the outermost first.
    pub fn shrink(mut self, fails: impl Fn(&Self) -> bool) -> Self {
        loop {
            let before = self.text();
            for piece in self.pieces.clone().into_iter().rev() {
                let mut smaller = self.clone();
                smaller.lines[piece].fill(String::new());
                if smaller.lines != self.lines && fails(&smaller) {
                    self = smaller;
                }
            }
            if self.text() == before {
                return self;
            }
        }
    }

    pub fn text(&self) -> String {
        self.lines.iter().filter(|line| !line.is_empty()).flat_map(|line| [line, "\n"]).collect()
    }

    /// Its results are buffers 0 and 2.
    pub fn dispatch(&self) -> Dispatch {
        let mut random = Rng::with_seed(self.seed);
        let mut words = |count| Vec::from_iter((0..count).map(|_| arithmetic::word(&mut random)));
        let dispatch = Dispatch::new(&self.text())
            .threads(THREADS)
            .output((THREADS * RESULTS / 4) as usize)
            .input(&words(THREADS * REGISTERS))
            .buffer(2, &words((THREADS + 1) * SLOT / 4))
            .constants(BANK.0, 0, &words(BANK.1))
            .constants(1, 0, &[64u32, 0, 96, 32, 0, 64])
            .shared_memory(THREADS * SLOT)
            .local_memory(SLOT);
        if self.has_floats { dispatch.exact_floats() } else { dispatch }
    }
}

impl Writer {
    fn put(&mut self, text: impl Into<String>) {
        self.lines.push(text.into());
    }

    fn put_optional(&mut self, text: String) {
        self.pieces.push(self.lines.len()..self.lines.len() + 1);
        self.put(text);
    }

    fn label(&mut self) -> String {
        self.labels += 1;
        format!("l{}", self.labels)
    }

    fn pick(&mut self, options: &[&'static str]) -> &'static str {
        self.random.choice(options).unwrap()
    }

    fn register(&mut self) -> String {
        format!("R{}", self.random.u32(..REGISTERS))
    }

    fn predicate(&mut self) -> String {
        format!("{}P{}", self.pick(&["", "!"]), self.random.u32(..PREDICATES))
    }

    fn guard(&mut self) -> String {
        if self.random.u8(..4) == 0 { format!("@{} ", self.predicate()) } else { String::new() }
    }

    /// A transfer that some lanes take.
    fn sometimes(&mut self, mnemonic: &str, target: &str) -> String {
        match self.random.u8(..4) {
            0 => format!("@{} {mnemonic} {target}", self.predicate()),
            1 => {
                let test = self.pick(&["LT", "EQ", "GE", "NEU", "HI", "LO", "OFT", "SFF", "LEU"]);
                let comma = if target.is_empty() { "" } else { "," };
                format!("{}{mnemonic} CC.{test}{comma} {target}", self.guard())
            }
            _ => {
                let mask = 1u32 << self.random.u32(..32);
                format!(
                    "LOP32I.AND R10, R15, {mask:#x}; ISETP.NE.AND P6, PT, R10, RZ, PT; @P6 {mnemonic} {target}"
                )
            }
        }
    }

    fn program(&mut self, statements: usize) {
        self.put(format!(
            "S2R R16, SR_TID.X; IMUL R17, R16, {SLOT}; IMUL32I R15, R16, 0x3779b97f;
             IADD R18.CC, R17, c[0][0x160]; IADD.X R19, RZ, c[0][0x164];
             IADD R10.CC, R17, c[0][0x150]; IADD.X R11, RZ, c[0][0x154];
             LDG.E.128 R0, [R10]; STS.128 [R17], R0; STL.128 [0x10], R0;
             STS.128 [R17+0x10], RZ; STL.128 [0], RZ;"
        ));
        // A register or a predicate that nothing has written reads as zero.
        if self.random.u8(..4) > 0 {
            self.put("LDG.E.128 R4, [R10+0x10]; R2P PR, R4, 0xf; R2P CC, R5, 0xf");
        }
        let start = self.label();
        self.put(format!("BRA {start}"));
        for _ in 0..self.random.u8(..3) {
            let (name, exits) = (self.label(), [None, None, Some("RET")]);
            self.put(format!("{name}:"));
            self.block(Place { depth: 2, company: Company::Unknown, exits });
            self.put("RET");
            self.subroutines.push(name);
        }
        self.put(format!("{start}:"));
        let top = Place { depth: 0, company: Company::Workgroup, exits: [None; 3] };
        (0..statements).for_each(|_| self.statement(top));
        self.put(format!(
            "P2R R12, PR, RZ, 0xf; P2R R13, CC, RZ, 0xf; IMUL R10, R16, {RESULTS};
             IADD R10.CC, R10, c[0][0x140]; IADD.X R11, RZ, c[0][0x144];
             STG.E.128 [R10], R0; STG.E.128 [R10+0x10], R4; STG.E.64 [R10+0x20], R12;
             STG.E [R10+0x28], R15; EXIT"
        ));
    }

    fn block(&mut self, place: Place) {
        self.computation();
        (0..self.random.u8(..3)).for_each(|_| self.statement(place));
    }

    fn statement(&mut self, place: Place) {
        let start = self.lines.len();
        let has_room = place.depth < DEEPEST && self.counters < 200;
        match self.random.u32(..16 + 4 * place.depth) {
            0 | 1 if has_room => self.branch(place),
            2 | 3 if has_room => self.counted_loop(place),
            4 if has_room => self.switch(place),
            5 if has_room => self.tangle(place),
            6 if !self.subroutines.is_empty() => {
                let subroutine = self.random.choice(&self.subroutines).unwrap().clone();
                self.put_optional(format!("CAL {subroutine}"));
            }
            7 | 8 => self.memory(),
            9 | 10 if place.company > Company::Unknown => self.collective(place.company),
            11 | 16 | 17 | 20 if let Some(exit) = place.exits[self.random.usize(..3)] => {
                let line = self.sometimes(exit, "");
                self.put_optional(line);
            }
            _ => self.computation(),
        }
        if self.lines.len() > start + 1 {
            self.pieces.push(start..self.lines.len());
        }
    }

    fn computation(&mut self) {
        let mut guard = String::new();
        for _ in 0..self.random.u8(1..6) {
            guard = match (self.random.u8(..3), guard.strip_prefix("@P")) {
                (0, Some(rest)) => format!("@!P{rest}"),
                (1, _) => guard,
                _ => self.guard(),
            };
            let (dest, source) = (self.register(), self.register());
            let text = match self.random.u8(..12) {
                0 | 1 => format!("MOV32I {dest}, {:#x}", arithmetic::word(&mut self.random)),
                2 => format!("LOP.XOR {dest}, {source}, R15"),
                3 => format!(
                    "LOP32I.AND {dest}, {source}, {:#x}",
                    arithmetic::word(&mut self.random)
                ),
                _ => arithmetic::instruction(&mut self.random, self.has_floats),
            };
            let written = text.split([' ', ',', '.']).skip(1).find(|word| {
                word.strip_prefix('R').is_some_and(|number| number.parse::<u8>().is_ok())
            });
            let seen = written.map_or(dest, str::to_owned);
            self.put_optional(format!("{guard}{text}"));
            if self.random.bool() {
                self.put_optional(format!("IMAD R15, R15, 0x10a03, {seen}"));
            }
        }
    }

    /// Loads, stores and atomics in the thread's own slots.
    fn memory(&mut self) {
        let (size, bytes) = self
            .random
            .choice([
                (".U8", 1),
                (".S8", 1),
                (".U16", 2),
                (".S16", 2),
                ("", 4),
                (".64", 8),
                (".128", 16),
            ])
            .unwrap();
        let is_atomic = self.random.u8(..4) == 0;
        let bytes: u32 = if is_atomic { 4 } else { bytes };
        let words = bytes.div_ceil(4);
        let data = format!("R{}", self.random.u32(..REGISTERS / words) * words);
        let index = if self.random.bool() { self.register() } else { "RZ".to_owned() };
        let displacement = self.random.u32(..=SLOT / 2 / bytes) * bytes;
        let (base, space, atomic) = match self.random.u8(..if is_atomic { 2 } else { 3 }) {
            0 => ("IADD R10, R10, R17;", "S", "ATOMS"),
            1 => ("IADD R10.CC, R10, R18; IADD.X R11, RZ, R19;", "G.E", "ATOM.E"),
            _ => ("", "L", ""),
        };
        let address = format!("[R10+{displacement:#x}]");
        let access = if is_atomic {
            let operation =
                self.pick(&["ADD", "MIN", "MAX.S32", "INC", "DEC", "AND", "XOR", "EXCH"]);
            format!("{atomic}.{operation} {}, {address}, {data}", self.register())
        } else if self.random.bool() {
            format!("LD{space}{size} {data}, {address}")
        } else {
            format!("ST{space}{size} {address}, {data}")
        };
        let (mask, guard) = (SLOT / 2 - bytes, self.guard());
        self.put_optional(format!("LOP.AND R10, {index}, {mask:#x}; {base} {guard}{access}"));
        self.put_optional(format!("IMAD R15, R15, 0x21, {data}"));
    }

    fn collective(&mut self, company: Company) {
        let (dest, source, predicate) = (self.register(), self.register(), self.predicate());
        let result = self.random.u32(..PREDICATES);
        let line = match self.random.u8(..if company == Company::Workgroup { 5 } else { 1 }) {
            0 => {
                format!("VOTE.{} {dest}, P{result}, {predicate}", self.pick(&["ALL", "ANY", "EQ"]))
            }
            1 | 2 => {
                let mode = self.pick(&["IDX", "UP", "DOWN", "BFLY"]);
                let lane = if self.random.bool() {
                    self.register()
                } else {
                    self.random.u8(..32).to_string()
                };
                let bounds = self.pick(&["0x1f", "0x0", "0x181f", "0x1c03", "0x1000", "0xf"]);
                format!("SHFL.{mode} P{result}, {dest}, {source}, {lane}, {bounds}")
            }
            3 => format!(
                "LOP.AND R10, {source}, {:#x}; BAR.SYNC 0x0; LDS {dest}, [R10]; BAR.SYNC 0x0",
                THREADS * SLOT - 4
            ),
            _ => format!(
                "MOV R10, c[0][0x160]; MOV R11, c[0][0x164]; RED.E.ADD [R10+{:#x}], {source}",
                THREADS * SLOT
            ),
        };
        self.put_optional(line);
        self.put_optional(format!("IMAD R15, R15, 0x21, {dest}"));
    }

    fn branch(&mut self, place: Place) {
        let (otherwise, end) = (self.label(), self.label());
        let has_token = place.company > Company::Unknown || self.random.bool();
        let leave = if has_token { "SYNC".to_owned() } else { format!("BRA {end}") };
        if has_token {
            self.put(format!("SSY {end}"));
        }
        let test = self.sometimes("BRA", &otherwise);
        self.put_optional(test);
        self.block(place.inside(Company::Path));
        self.put(format!("{leave}; {otherwise}:"));
        if self.random.bool() {
            self.block(place.inside(Company::Path));
        }
        self.put(format!("{leave}; {end}:"));
    }

    /// A new counter, which starts at a few turns. It is the same in all lanes if `source` is RZ.
    fn counter(&mut self, source: &str, turns: u32) -> String {
        let counter = format!("R{}", self.counters);
        self.counters += 1;
        self.put(format!("LOP.AND {counter}, {source}, 0x3; IADD {counter}, {counter}, {turns}"));
        counter
    }

    fn count_down(counter: &str) -> String {
        format!("IADD {counter}, {counter}, -1; ISETP.LT.AND P6, PT, {counter}, RZ, PT")
    }

    fn counted_loop(&mut self, place: Place) {
        let (top, end, style) = (self.label(), self.label(), self.random.u8(..4));
        let counter = self.counter(if style == 0 { "RZ" } else { "R15" }, 2);
        let count_down = Self::count_down(&counter);
        match style {
            0 => {
                self.put(format!("{top}:"));
                self.block(place.inside(Company::Workgroup));
                self.put(format!("{count_down}; @!P6 BRA {top}"));
            }
            1 => {
                self.put(format!("SSY {end}; {top}:"));
                self.block(place.inside(Company::Unknown));
                self.put(format!("{count_down}; @!P6 BRA {top}; SYNC; {end}:"));
            }
            _ => {
                self.put(format!("PBK {end}; {top}: PCNT {top}; {count_down}; @P6 BRK"));
                self.block(place.inside(Company::Path).with_exit(0, "BRK").with_exit(1, "CONT"));
                self.put(format!("CONT; {end}:"));
            }
        }
    }

    /// A jump through the table in bank 1 to four arms, some of which fall through.
    fn switch(&mut self, place: Place) {
        let (table, end, index) = (self.label(), self.label(), self.register());
        let arms = [(); 4].map(|()| self.label());
        let bound = self.pick(&["IMNMX.U32 R10, R10, 0x5, PT", "LOP.AND R10, R10, 0x3"]);
        self.put(format!(
            "PBK {end}; LOP.AND R10, {index}, 0x7; {bound}; SHL R10, R10, 0x2;
             LDC R10, c[0x1][R10]; BRX R10 {table}; {table}:"
        ));
        // Three instructions and a scheduling word make 32 bytes, wherever they start.
        arms.iter().for_each(|arm| self.put(format!("BRA {arm}; NOP; NOP")));
        for arm in arms {
            self.put(format!("{arm}:"));
            self.block(place.inside(Company::Unknown).inside(Company::Unknown).with_exit(0, "BRK"));
            if self.random.u8(..4) > 0 {
                self.put_optional("BRK".into());
            }
        }
        self.put(format!("BRK; {end}:"));
    }

    /// Blocks that jump to one another at random, until their fuel runs out.
    fn tangle(&mut self, place: Place) {
        let end = self.label();
        let blocks = Vec::from_iter((0..self.random.u8(2..6)).map(|_| self.label()));
        let count_down = Self::count_down(&self.counter("R15", 5));
        self.put(format!("SSY {end}"));
        for block in &blocks {
            for _ in 0..self.random.u8(1..3) {
                let target = self.random.choice(&blocks).unwrap();
                let jump = self.sometimes("BRA", target);
                self.put_optional(jump);
            }
            self.put(format!("{block}: {count_down}; @P6 SYNC"));
            self.block(place.inside(Company::Unknown).inside(Company::Unknown));
        }
        self.put(format!("SYNC; {end}:"));
    }
}
