//! What a reader gives.

use std::collections::BTreeMap;

use heaviside::{
    Api, Bindings, Compiler, Guest, Profile, ProgramKind, Shader, Snapshot, Source, Stage,
};
use serde::{Deserialize, Serialize};

use crate::{Case, FileFormat, Model, Result, Symbol};

/// One place in a file that should hold a pipeline or a program.
#[derive(Debug)]
pub struct Record {
    /// What tells it from the others, in a file that can hold several. It is untrusted text.
    pub name: Option<String>,
    /// The kind of file.
    pub format: FileFormat,
    /// What it holds. A fault here does not affect the other records.
    pub dump: Result<Dump>,
}

/// A pipeline or a program, with all the state that translation needs.
#[derive(Clone, Debug)]
pub struct Dump {
    /// The programs and their state.
    pub content: Content,
    /// The emulator's own key for the pipeline, if the file is its cache.
    pub key: Option<PipelineKey>,
    /// What people may want to know beside.
    pub notes: Notes,
}

/// The guest that a dump describes.
#[derive(Clone, Debug)]
pub enum Content {
    /// A case, which also has the data of its draw.
    Case(Box<Case>),
    /// Anything else.
    Snapshot(Box<Snapshot>),
}

/// An emulator's key for a pipeline, as its file has it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PipelineKey {
    /// The renderer that it is for; `None` if all share it.
    pub api: Option<Api>,
    /// Its bytes.
    pub bytes: Vec<u8>,
}

/// What a reader found or guessed that does not enter a translation.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Notes {
    /// The state that the file lacks, and what stands in for it.
    pub assumptions: Vec<Assumption>,
    /// The names that resources had in the source.
    pub names: Vec<ResourceName>,
    /// All that the file records of the source's declarations, by stage, kind and slot.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub symbols: Vec<Symbol>,
    /// The shader model and its options, for a pipeline of a BFSHA archive.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub model: Option<Model>,
}

/// State that was inferred or given a default.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Assumption {
    /// The stage that it concerns.
    pub stage: Stage,
    /// The setting that replaces it.
    pub setting: String,
    /// What was assumed, and why.
    pub description: String,
}

/// The name of a buffer or a texture in the shader's source.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ResourceName {
    /// The stage that uses it.
    pub stage: Stage,
    /// Where the guest keeps it.
    pub source: Source,
    /// Its name. It is untrusted text.
    pub name: String,
}

impl Dump {
    /// The guest to translate.
    pub fn guest(&self) -> &dyn Guest {
        match &self.content {
            Content::Case(case) => &**case,
            Content::Snapshot(snapshot) => &**snapshot,
        }
    }

    /// The programs that it has, in pipeline order.
    pub fn programs(&self) -> impl Iterator<Item = ProgramKind> {
        ProgramKind::ALL.into_iter().filter(|&kind| self.code(kind).is_some())
    }

    /// A program's header and code.
    pub fn code(&self, program: ProgramKind) -> Option<&[u8]> {
        match &self.content {
            Content::Case(case) => case.code(program),
            Content::Snapshot(snapshot) => snapshot.programs.get(&program).map(|it| &it.code[..]),
        }
    }

    /// The known words of the constant buffer that holds a stage's literals, its constant arrays and
    /// its jump tables, by their offsets in bytes.
    pub fn literals(&self, stage: Stage) -> BTreeMap<u16, u32> {
        let Some(bank) = self.guest().state().literal_bank else { return BTreeMap::new() };
        match &self.content {
            Content::Case(case) => crate::infer::words(bank, case.bank(stage, bank))
                .map(|(at, word)| (at.offset, word))
                .collect(),
            Content::Snapshot(snapshot) => {
                let known = snapshot.stages.get(&stage).into_iter().flat_map(|it| &it.constants);
                known
                    .filter(|(at, _)| at.bank == bank)
                    .map(|(at, &word)| (at.offset, word))
                    .collect()
            }
        }
    }

    /// Links a whole pipeline. Where the vertex or the fragment stage is absent, translates each
    /// stage alone, so that it keeps all its inputs and outputs.
    pub fn translate(
        &self,
        compiler: &mut Compiler,
        profile: &Profile,
    ) -> Result<Vec<Shader>, heaviside::Error> {
        let has = |program| self.code(program).is_some();
        let bindings = &mut Bindings::default();
        if has(ProgramKind::Compute) || has(ProgramKind::Vertex) && has(ProgramKind::Fragment) {
            return Ok(compiler.translate(self.guest(), profile, bindings)?.shaders);
        }
        let mut shaders = Vec::new();
        for stage in Stage::ALL.into_iter().filter(|&stage| has(stage.into())) {
            let translation = compiler.translate_stage(self.guest(), stage, profile, bindings)?;
            shaders.extend(translation.shaders);
        }
        Ok(shaders)
    }
}

impl From<Case> for Dump {
    fn from(case: Case) -> Self {
        Self { content: Content::Case(Box::new(case)), key: None, notes: Notes::default() }
    }
}

impl From<Snapshot> for Dump {
    fn from(snapshot: Snapshot) -> Self {
        Self { content: Content::Snapshot(Box::new(snapshot)), key: None, notes: Notes::default() }
    }
}
