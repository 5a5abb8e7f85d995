//! C and C++ programs, built against the installed library and run under AddressSanitizer.
#![cfg(target_os = "linux")]

use std::path::Path;
use std::process::Command;

use tempfile::TempDir;

const SOURCE: &str = env!("CARGO_MANIFEST_DIR");
const FLAGS: &str = "-fsanitize=address -Wall -Wextra -Wpedantic -Werror";

/// Runs a script in a folder, and gives what it prints.
#[track_caller]
fn shell(folder: &Path, script: &str) -> String {
    // Cargo leaves the libraries beside this test.
    let libraries = std::env::current_exe().unwrap().with_file_name("");
    let mut command = Command::new("sh");
    command.args(["-ec", script]).current_dir(folder).env("LIBRARIES", libraries);
    let output = command.env("SOURCE", SOURCE).env("FLAGS", FLAGS).output().unwrap();
    let [text, errors] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
    assert!(output.status.success(), "{script}\n{text}{errors}");
    text
}

/// A folder with the library installed under `prefix`.
fn install() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let script = r#"
        cmake -S "$SOURCE" -B library -DHEAVISIDE_PREBUILT="$LIBRARIES" -DCMAKE_INSTALL_LIBDIR=lib
        cmake --install library --prefix "$PWD/prefix""#;
    shell(folder.path(), script);
    folder
}

#[test]
fn the_cpp_example_starts_warm_on_every_profile() {
    let folder = install();
    let build = r#"
        cmake -S "$SOURCE/../examples/cpp" -B example -DCMAKE_PREFIX_PATH="$PWD/prefix" \
            -DCMAKE_CXX_FLAGS="$FLAGS" -DCMAKE_REQUIRE_FIND_PACKAGE_Heaviside=ON
        cmake --build example"#;
    shell(folder.path(), build);
    let play = |profile| {
        let script =
            format!(r#"example/emulator {profile} cache "$SOURCE"/../tests/corpus/game/*"#);
        shell(folder.path(), &script).lines().map(String::from).collect::<Vec<_>>()
    };
    let cases = Path::new(SOURCE).join("../tests/corpus/game").read_dir().unwrap().count();
    let during = |count| format!("{count} translations and {count} new pipelines during the draws");
    let cold = play("vulkan");
    assert_eq!([&cold[0][..], &cold[2]], ["0 pipelines warmed up", &during(cases)]);
    assert!(!cold[1].ends_with(" 0 textures"));
    for profile in ["vulkan", "mali", "opengl", "opengl-spirv"] {
        assert_eq!(
            play(profile)[..3],
            [format!("{cases} pipelines warmed up"), cold[1].clone(), during(0)]
        );
    }
    assert_eq!(cold[3], format!("{cases} host commands and 0 bytes of scratch"));
    // Metal has no geometry stage, so one draw takes three dispatches first.
    let emulated = &play("moltenvk")[3];
    assert!(emulated.starts_with(&format!("{} host commands", cases + 3)), "{emulated}");
    assert!(!emulated.ends_with(" 0 bytes of scratch"));
}

#[test]
fn a_c_program_uses_the_shared_library_through_pkg_config() {
    let folder = install();
    let fragment = ".stage fragment\n.color 0 rgba\nTEXS.LZ R2, R0, RZ, RZ, 0x1, 2D, RGBA; EXIT;";
    let code = heaviside_isa::assemble(fragment).unwrap().to_bytes();
    std::fs::write(folder.path().join("fragment.bin"), code).unwrap();
    let vertex = ".stage vertex\n.output position\nMOV R0, c[0x1][0x0]; AST a[0x70], R0; EXIT;";
    let code = heaviside_isa::assemble(vertex).unwrap().to_bytes();
    std::fs::write(folder.path().join("vertex.bin"), code).unwrap();
    let kernel = "MOV R0, c[0x0][0x310]; MOV R1, c[0x0][0x314]; STG.E [R0], R0; EXIT;";
    let code = heaviside_isa::assemble(kernel).unwrap().to_bytes();
    std::fs::write(folder.path().join("compute.bin"), code).unwrap();
    let script = r#"
        export PKG_CONFIG_PATH=prefix/lib/pkgconfig LD_LIBRARY_PATH=prefix/lib
        cc -std=c99 $FLAGS "$SOURCE/tests/interface.c" $(pkg-config --cflags --libs heaviside)
        ./a.out < fragment.bin
        cc -std=c99 $FLAGS "$SOURCE/tests/registers.c" $(pkg-config --cflags --libs heaviside)
        ./a.out
        pkg-config --modversion heaviside"#;
    assert_eq!(shell(folder.path(), script).trim(), env!("CARGO_PKG_VERSION"));
}
