//! Declares a stage's inputs, outputs and resources, with the numbers and names of its source.

mod interface;
mod members;
mod resources;
mod uniforms;

use heaviside::{Guest, Source};
use heaviside_dumps::SymbolKind;

pub(crate) use self::interface::Port;
pub(crate) use self::members::fits_std140;
use crate::convention::Convention;
use crate::names::{Namer, Symbols};

/// What declarations are made from.
pub(crate) struct Declarer<'a> {
    pub(crate) guest: &'a dyn Guest,
    pub(crate) convention: Convention,
    pub(crate) symbols: Symbols<'a>,
    pub(crate) namer: Namer,
    /// The bindings that are taken, or that the convention gives to something that the code uses.
    pub(crate) taken: Vec<(SymbolKind, u32)>,
    /// In a control stage, the attribute words that the code stores to, if they are known.
    pub(crate) stored_words: Option<Vec<u16>>,
}

/// A resource's binding.
struct Bound {
    binding: u32,
    /// For a resource that the convention does not cover, where the guest keeps it.
    remark: Option<String>,
}

impl<'a> Declarer<'a> {
    /// The convention's binding, or else the first `count` that are free.
    fn bind(&mut self, kind: SymbolKind, source: Source, count: u32) -> Bound {
        if let Some(binding) = self.convention.binding(kind, source) {
            return Bound { binding, remark: None };
        }
        let taken = self.taken.iter().filter(|it| it.0 == kind);
        let binding = taken.map(|it| it.1 + 1).max().unwrap_or(0);
        self.taken.push((kind, binding + count - 1));
        let at = |it: heaviside::ConstantAddress| format!("c[{}][{:#x}]", it.bank, it.offset);
        let place = match source {
            Source::Bank(bank) => format!("constant buffer {bank}"),
            Source::Descriptor(address) | Source::Pointer(address) => {
                format!("the memory whose address is at {}", at(address))
            }
            Source::Handle { location, .. } => match location.first.as_constant() {
                Some(handle) => format!("the handle {handle:#x}"),
                None => format!("the handle at {}", at(location.first.address)),
            },
            _ => "a word that starts as zero".to_owned(),
        };
        Bound { binding, remark: Some(format!("The binding is made up: bind {place}.")) }
    }

    /// The name that the source gave to a resource, if it is known.
    fn known_name(&self, kind: SymbolKind, bound: &Bound) -> Option<&'a str> {
        self.symbols.name(kind, bound.binding).filter(|_| bound.remark.is_none())
    }

    /// The names of a block and of its instance. OpenGL wants blocks of one name to be alike in
    /// all stages, and we know only the members that this one uses.
    fn block_names(
        &mut self,
        known: Option<&str>,
        stem: &str,
        binding: u32,
    ) -> [Option<String>; 2] {
        let instance = match known {
            Some(name) => self.namer.safe(name),
            None => self.namer.fresh(&format!("{stem}{binding}")),
        };
        let block =
            self.namer.fresh(&format!("{}_{}", self.symbols.stage, instance.trim_matches('_')));
        [Some(block), Some(instance)]
    }
}
