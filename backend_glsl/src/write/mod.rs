//! Writes the text of one planned function.

mod bundle;
mod condition;
mod copies;
mod expression;
mod flow;
mod loops;
mod memory;
mod special;
mod statement;
mod texture;
mod vector;

use std::mem::take;

use heaviside_ir::{Function, Profile, Program, Value};

use self::copies::Copies;
use self::flow::Frame;
use crate::EmitError;
use crate::extensions::Extension;
use crate::literal::LiteralCache;
use crate::plan::{Input, Plan};
use crate::symbols::Symbols;
use crate::text::Text;
use crate::types::Ty;

/// Deeper code is indented no further, so that the text stays linear in the program.
const INDENTATION: &[u8; 16] = &[b'\t'; 16];

/// The buffers that writing reuses.
#[derive(Debug, Default)]
pub struct Scratch {
    plan: Plan,
    copies: Copies,
    frames: Vec<Frame>,
    literals: LiteralCache,
}

/// The state of writing one function. It owns the buffers meanwhile, which saves a load each use.
pub struct Writer<'a> {
    program: &'a Program,
    profile: &'a Profile,
    function: &'a Function,
    symbols: &'a mut Symbols,
    text: Text,
    plan: Plan,
    copies: &'a mut Copies,
    frames: &'a mut Vec<Frame>,
    literals: &'a mut LiteralCache,
    depth: usize,
    error: Option<EmitError>,
}

impl<'a> Writer<'a> {
    /// Appends the helper with this index, or else the entry point.
    pub fn write(
        program: &'a Program,
        profile: &'a Profile,
        function: &'a Function,
        helper: Option<usize>,
        text: &mut Text,
        symbols: &'a mut Symbols,
        scratch: &'a mut Scratch,
    ) -> Result<(), EmitError> {
        scratch.plan.make(Input { program, profile, function }, symbols);
        scratch.copies.reset();
        let mut writer = Self {
            program,
            profile,
            function,
            symbols,
            text: take(text),
            plan: take(&mut scratch.plan),
            copies: &mut scratch.copies,
            frames: &mut scratch.frames,
            literals: &mut scratch.literals,
            depth: 1,
            error: None,
        };
        writer.signature(helper);
        writer.body();
        (*text, scratch.plan) = (writer.text, writer.plan);
        writer.error.map_or(Ok(()), Err)
    }

    fn signature(&mut self, helper: Option<usize>) {
        let Some(index) = helper else {
            if self.program.modes.reconverges {
                self.require(Extension::MaximalReconvergence);
                self.text.push("\nvoid main() [[maximally_reconverges]] {\n");
            } else {
                self.text.push("\nvoid main() {\n");
            }
            return;
        };
        self.text.byte(b'\n').word(Ty::of(self.function.result).name()).byte(b' ');
        self.helper_name(index);
        self.text.byte(b'(');
        for (position, &ty) in self.function.parameters.iter().enumerate() {
            self.separator(position);
            self.text.word(Ty::of(ty).name()).push(" p").decimal(position as u64);
        }
        self.text.push(") {\n");
    }

    /// The index keeps a helper's name apart from GLSL's own and from other helpers'.
    fn helper_name(&mut self, index: usize) {
        for byte in self.program.helpers[index].name.bytes() {
            self.text.byte(if byte.is_ascii_alphanumeric() { byte } else { b'_' });
        }
        self.text.byte(b'_').decimal(index as u64);
    }

    fn body(&mut self) {
        let mut position = self.plan.next_statement(Value::NONE);
        while position.index() < self.function.insts.len() {
            let last = self.statement(position);
            position = self.plan.next_statement(last);
        }
        self.text.push("}\n");
    }

    #[inline]
    fn indent(&mut self) -> &mut Text {
        self.text.prefix(INDENTATION, self.depth.min(INDENTATION.len()))
    }

    /// Ends a line that stands for the instruction at `position`; `ending` includes the line break.
    #[inline(always)]
    fn end_line(&mut self, ending: &str, position: Value) {
        if self.profile.debug_names {
            return self.end_line_with_address(ending, position);
        }
        self.text.push(ending);
    }

    #[cold]
    fn end_line_with_address(&mut self, ending: &str, position: Value) {
        self.text.push(ending.trim_end());
        if let Some(address) = self.function.address(position) {
            self.text.push(" // ").hexadecimal(address.into(), 4);
        }
        self.text.byte(b'\n');
    }

    /// The comma before every item of a list but the first.
    #[inline]
    fn separator(&mut self, position: usize) {
        if position != 0 {
            self.text.push(", ");
        }
    }

    fn require(&mut self, extension: Extension) {
        self.symbols.extensions.require(extension);
    }

    #[cold]
    fn refuse(&mut self, what: &'static str) {
        self.error.get_or_insert(EmitError::Inexpressible(what));
    }
}
