//! Running a case on GLSL that has the bindings of the guest's source, in place of a translation.

use std::collections::BTreeMap;

use heaviside::{Binding, BindingKind, Code, Compiler, Guest, Shader, Stage};
use heaviside_dumps::{Driver, SymbolKind};

use crate::{Linking, Setup};

impl Setup<'_> {
    /// Shaders for [`Setup::run`] whose code is this GLSL, and whose resources have the numbers for
    /// which the guest's compiler would look where the guest has them. The profile must be one for GLSL.
    pub fn with_sources(
        &self,
        compiler: &mut Compiler,
        sources: &BTreeMap<Stage, String>,
    ) -> Result<Vec<Shader>, heaviside::Error> {
        // Translating the stages apart keeps each of them, with all that it reads.
        let mut shaders = Self { linking: Linking::Separate, ..*self }.translate(compiler)?;
        let driver = Driver::of(self.case.state());
        shaders.retain_mut(|Shader { code, resources }| {
            let stage = resources.stage;
            resources.bindings.retain_mut(|binding| {
                // The source declares whole blocks, of which the program may read a part.
                binding.bytes_used = None;
                let number = driver.source_binding(stage, symbol_kind(binding), binding.source);
                number.map(|number| binding.binding = number).is_some()
            });
            sources.get(&stage).map(|source| *code = Code::Glsl(source.clone())).is_some()
        });
        Ok(shaders)
    }
}

fn symbol_kind(binding: &Binding) -> SymbolKind {
    match binding.kind {
        BindingKind::UniformBuffer => SymbolKind::UniformBlock,
        BindingKind::StorageBuffer => SymbolKind::StorageBlock,
        BindingKind::Image | BindingKind::ImageBuffer => SymbolKind::Image,
        _ => SymbolKind::Sampler,
    }
}
