//! One finished translation.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use heaviside::{Bindings, Compiler, Error, Guest, HostPass, Key, Profile, Shader};
use xxhash_rust::xxh3::Xxh3Default;

use crate::Request;

/// The result of translating a pipeline, which is right for every guest for which its key holds.
#[derive(Debug)]
pub struct Variant<V = ()> {
    key: Key,
    was_used: AtomicBool,
    shaders: Result<Vec<Shader>, Error>,
    next_bindings: Bindings,
    hash: u128,
    value: OnceLock<V>,
}

impl<V> Variant<V> {
    pub(crate) fn translate(
        compiler: &mut Compiler,
        guest: &dyn Guest,
        profile: &Profile,
        request: &Request,
    ) -> Self {
        let (shaders, key, next_bindings) = match request.translate(compiler, guest, profile) {
            Ok((translation, bindings)) => (Ok(translation.shaders), translation.key, bindings),
            Err(error) => (Err(error), compiler.last_key(), request.bindings),
        };
        let mut hasher = Xxh3Default::new();
        for code in shaders.iter().flatten().map(|shader| shader.code.as_bytes()) {
            hasher.update(&(code.len() as u64).to_le_bytes());
            hasher.update(code);
        }
        let (was_used, value) = Default::default();
        Self { key, was_used, shaders, next_bindings, hash: hasher.digest128(), value }
    }

    /// The shaders of every pass, in order, or why there are none.
    pub fn shaders(&self) -> Result<&[Shader], &Error> {
        self.shaders.as_deref()
    }

    /// The dispatches and draws that the host must make; none if the translation failed.
    pub fn passes(&self) -> impl Iterator<Item = HostPass<'_>> {
        HostPass::all(self.shaders().unwrap_or_default())
    }

    /// The guest state that it depends on.
    pub fn key(&self) -> &Key {
        &self.key
    }

    /// The bindings that are still free, for the request of the next stage.
    pub fn next_bindings(&self) -> Bindings {
        self.next_bindings
    }

    /// A hash of the host code alone, the same on every run: a key for the driver's binaries.
    pub fn hash(&self) -> u128 {
        self.hash
    }

    /// A place for the embedder's own value, such as its shader modules. The value is dropped once
    /// the variant has been evicted and nobody holds it.
    pub fn value(&self) -> &OnceLock<V> {
        &self.value
    }

    /// Writes only once between two sweeps, so that hits on many threads share the cache line.
    #[inline]
    pub(crate) fn mark_used(&self) {
        if !self.was_used.load(Relaxed) {
            self.was_used.store(true, Relaxed);
        }
    }

    pub(crate) fn take_used(&self) -> bool {
        self.was_used.swap(false, Relaxed)
    }

    /// The memory that it takes, but for a few names.
    pub(crate) fn bytes(&self) -> usize {
        let shader_bytes = |Shader { code, resources }: &Shader| {
            size_of::<Shader>()
                + code.as_bytes().len()
                + size_of_val(&resources.bindings[..])
                + size_of_val(&resources.inputs[..])
                + size_of_val(&resources.outputs[..])
        };
        let shaders: usize = self.shaders.iter().flatten().map(shader_bytes).sum();
        size_of::<Self>() + size_of_val(self.key.facts()) + shaders
    }
}
