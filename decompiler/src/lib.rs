//! Decompiles Maxwell shaders to GLSL that people can read, edit and compile in place of the source.
//!
//! ```
//! use heaviside_decompiler::{Decompiler, Options};
//! use heaviside_dumps::{Case, Dump};
//!
//! let dump = Dump::from(Case::load("../tests/corpus/game/pbr_basic".as_ref())?);
//! let shaders = Decompiler::new().decompile(&dump, &Options::default())?;
//! assert!(shaders[1].glsl.contains("normalize("));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The recompiler gives the IR of each stage (`input`). It becomes an expression tree (`import`), in
//! which vectors, built-in functions, loops and functions are found again (`raise`). Resources get the
//! numbers and names of the source (`declare`), and the tree is written out (`print`, `graph`).
#![forbid(unsafe_code)]

mod convention;
mod declare;
mod graph;
mod import;
mod input;
mod names;
mod print;
mod raise;
mod tree;

use std::collections::BTreeMap;

use heaviside::{Compiler, Source, Stage};
use heaviside_dumps::Dump;

use self::convention::Convention;
use self::declare::Declarer;
pub use self::graph::{Graph, GraphNode, GraphResult};
pub use self::names::Names;
use self::names::{Namer, Symbols, in_comment};
use self::raise::Raiser;
use self::tree::Shader;

/// Why a program could not be decompiled.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The recompiler could not read it.
    #[error(transparent)]
    Translation(#[from] heaviside::Error),
    /// It does something that a GLSL source cannot.
    #[error("GLSL cannot express {0}")]
    Inexpressible(&'static str),
    /// [`Options::only`] names nothing that the pipeline writes.
    #[error("no stage writes an output `{0}`")]
    NoOutput(String),
    /// A file of [`Names`] has a mistake.
    #[error("{0}")]
    Names(String),
}

/// What is wanted of a decompilation.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// Names beside those that the container has.
    pub names: Names,
    /// Keeps only what feeds this output, such as `color0` or `color0.a`, and only the stages that have it.
    pub only: Option<String>,
    /// The contents of constant buffers, by the hardware's numbers, to specialise on.
    pub constants: BTreeMap<u8, Vec<u8>>,
    /// Leaves out the steps of raising that may change a result's bits, and so most vectors and built-ins.
    pub is_literal: bool,
}

/// One stage as GLSL.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Decompiled {
    /// The stage.
    pub stage: Stage,
    /// Its text.
    pub glsl: String,
    /// Where the guest keeps each block, sampler and image, and the `binding` that the text gives it.
    pub bindings: Vec<(Source, u32)>,
}

/// Decompiles programs. Keep one for each thread.
#[derive(Debug, Default)]
pub struct Decompiler {
    compiler: Compiler,
}

impl Decompiler {
    /// A new one.
    pub fn new() -> Self {
        Self::default()
    }

    /// Each stage of a dump as GLSL, in pipeline order.
    pub fn decompile(&mut self, dump: &Dump, options: &Options) -> Result<Vec<Decompiled>, Error> {
        self.each_stage(dump, options, |mut shader, mut declarer| {
            options.raiser().loops(&mut shader);
            declarer.uniforms(&mut shader);
            options.raiser().functions(&mut shader);
            let glsl = print::print(&mut shader, declarer.namer);
            Decompiled { stage: shader.stage, glsl, bindings: shader.bindings }
        })
    }

    /// What the results of each stage depend on, in pipeline order.
    pub fn graphs(&mut self, dump: &Dump, options: &Options) -> Result<Vec<Graph>, Error> {
        self.each_stage(dump, options, |mut shader, mut declarer| {
            declarer.uniforms(&mut shader);
            Graph::new(&mut shader)
        })
    }

    /// Raises the expressions of each stage, and lets `finish` make the result of that.
    fn each_stage<T>(
        &mut self,
        dump: &Dump,
        options: &Options,
        finish: impl Fn(Shader, Declarer<'_>) -> T,
    ) -> Result<Vec<T>, Error> {
        let (guest, mut results) = (dump.guest(), Vec::new());
        for stage in Stage::ALL.into_iter().filter(|&stage| dump.code(stage.into()).is_some()) {
            let mut declarer = Declarer {
                guest,
                convention: Convention::of(guest.state(), stage),
                symbols: Symbols { given: &options.names, recorded: &dump.notes.symbols, stage },
                namer: Namer::default(),
                taken: Vec::new(),
                stored_words: (stage == Stage::TessControl)
                    .then(|| input::stored_words(&mut self.compiler, guest, stage))
                    .flatten(),
            };
            let program = input::lift(&mut self.compiler, guest, stage)?;
            let mut shader = import::import(program, &mut declarer, &options.constants)?;
            if let Some(output) = &options.only
                && !raise::keep_only(&mut shader, output)?
            {
                continue;
            }
            raise::prune(&mut shader);
            options.raiser().expressions(&mut shader, declarer.convention.defines_overflow());
            shader.remarks.splice(..0, remarks(dump, stage, options));
            results.push(finish(shader, declarer));
        }
        match &options.only {
            Some(output) if results.is_empty() => Err(Error::NoOutput(output.clone())),
            _ => Ok(results),
        }
    }
}

impl Options {
    fn raiser(&self) -> Raiser {
        Raiser { must_keep_bits: self.is_literal }
    }
}

/// What a reader should know of where a stage comes from.
fn remarks(dump: &Dump, stage: Stage, options: &Options) -> Vec<String> {
    let mut remarks = Vec::new();
    if let Some(model) = &dump.notes.model {
        remarks.push(format!("Shader model: {}", model.name));
        remarks
            .extend(model.options.iter().map(|(option, choice)| format!("  {option} = {choice}")));
    }
    remarks.extend(options.only.iter().map(|output| format!("Only what feeds {output}.")));
    remarks.extend(
        options.constants.keys().map(|bank| format!("Specialised on constant buffer {bank}.")),
    );
    let assumptions = dump.notes.assumptions.iter().filter(|it| it.stage == stage);
    remarks.extend(assumptions.map(|it| format!("Assumed ({}): {}.", it.setting, it.description)));
    remarks.iter().map(|it| in_comment(it)).collect()
}
