//! Small guests.

use heaviside::{
    Compiler, ConstantAddress, Dimension, Format, Guest, HandleLocation, Profile, ProgramKind,
    ProgramSnapshot, Snapshot, Stage, TextureInfo,
};
use heaviside_cache::{Cache, Options, Request, Variant};

pub const HANDLE: HandleLocation = HandleLocation::at(ConstantAddress { bank: 0, offset: 4 });

pub fn new_cache() -> Cache {
    Cache::new(Options::new(Profile::vulkan()))
}

pub fn load(guest: &mut Snapshot, program: ProgramKind, address: u32, assembly: &str) {
    let code = heaviside_isa::assemble(assembly).unwrap().to_bytes();
    guest.programs.insert(program, ProgramSnapshot { address, code });
}

/// A compute program that stores R0 after `body`.
pub fn compute(address: u32, body: &str) -> Snapshot {
    let mut guest = Snapshot::default();
    let store = "MOV R8, c[0x0][0x140]; MOV R9, c[0x0][0x144]; STG.E [R8], R0; EXIT;";
    load(&mut guest, ProgramKind::Compute, address, &format!("{body}\n{store}"));
    guest.state.workgroup_size = [1, 1, 1];
    guest
}

/// A program of its own for each number, at an address of its own.
pub fn numbered(number: u32) -> Snapshot {
    compute(number << 8, &format!("MOV32I R0, {number:#x};"))
}

/// A program that samples the texture at [`HANDLE`].
pub fn textured(format: Format) -> Snapshot {
    let mut guest = compute(0, "TEXS.LZ R0, R2, RZ, RZ, 0x1, 2D, RGBA;");
    let textures = &mut guest.stages.entry(Stage::Compute).or_default().textures;
    textures.insert(HANDLE, TextureInfo::new(Dimension::D2, format));
    guest
}

pub fn draw<V>(cache: &Cache<V>, guest: &impl Guest) -> std::sync::Arc<Variant<V>> {
    cache.get_or_translate(&cache.identify(guest, Request::default()), guest)
}

/// Checks a variant against a translation without the cache.
#[track_caller]
pub fn assert_right<V>(variant: &Variant<V>, guest: &impl Guest, profile: &Profile) {
    let direct = Request::default().translate(&mut Compiler::new(), guest, profile);
    assert_eq!(variant.shaders(), direct.as_ref().map(|(it, _)| &it.shaders[..]));
}
