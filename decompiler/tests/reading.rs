//! What decompiled text says. `tests/tests/decompiled.rs` checks what it does.

use std::path::{Path, PathBuf};

use heaviside::{ProgramKind, ProgramSnapshot, Snapshot};
use heaviside_decompiler::{Decompiler, Error, Names, Options};
use heaviside_dumps::{Case, Driver, Dump};

fn tests(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests").join(path)
}

fn file(path: &str) -> Dump {
    let mut dumps = Vec::new();
    let mut keep = |record: heaviside_dumps::Record| dumps.push(record.dump.unwrap());
    heaviside_dumps::read(&tests(path), &Default::default(), &mut keep).unwrap();
    dumps.remove(0)
}

/// A fragment program of NVN's with one colour.
fn fragment(body: &str) -> Dump {
    let text = format!(".stage fragment\n.color 0 rgba\n{body}\nEXIT;");
    let code = heaviside_isa::assemble(&text).unwrap().to_bytes();
    let mut snapshot = Snapshot::default();
    snapshot.state = Driver::Nvn.state();
    snapshot.programs.insert(ProgramKind::Fragment, ProgramSnapshot { address: 0, code });
    snapshot.into()
}

fn last_stage(dump: &Dump, options: &Options) -> String {
    Decompiler::new().decompile(dump, options).unwrap().pop().unwrap().glsl
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no `{part}` in\n{text}");
    }
}

fn named(toml: &str) -> Options {
    let mut options = Options::default();
    options.names = Names::from_toml(toml).unwrap();
    options
}

/// Names, numbers and operators, without comments, directives and `layout` lines.
fn length(text: &str) -> usize {
    let lines = text.lines().map(|line| line.split("//").next().unwrap().trim_start());
    let class = |it: u8| match it {
        b'_' | b'.' => 1,
        _ if it.is_ascii_alphanumeric() => 1,
        _ => 2 * u8::from(!b" \t(){}[];,".contains(&it)),
    };
    let words = |line: &str| {
        line.as_bytes()
            .chunk_by(|a, b| class(*a) == class(*b))
            .filter(|it| class(it[0]) != 0)
            .count()
    };
    lines.filter(|line| !line.starts_with('#') && !line.starts_with("layout")).map(words).sum()
}

#[test]
fn game_shaders_are_about_as_long_as_their_sources() {
    let (mut decompiler, mut logarithms) = (Decompiler::new(), Vec::new());
    for folder in tests("corpus/game").read_dir().unwrap().map(|it| it.unwrap().path()) {
        let dump = Dump::from(Case::load(&folder).unwrap());
        for shader in decompiler.decompile(&dump, &Options::default()).unwrap() {
            let source = std::fs::read_to_string(folder.join(format!("{}.glsl", shader.stage)));
            logarithms.push((length(&shader.glsl) as f64 / length(&source.unwrap()) as f64).ln());
        }
    }
    let mean = (logarithms.iter().sum::<f64>() / logarithms.len() as f64).exp();
    assert!(mean < 1.25, "{mean}");
}

#[test]
fn built_ins_matrices_and_loops_are_found_again() {
    let text = last_stage(&file("corpus/game/hero"), &Options::default());
    let calls = ["normalize(", "cross(", "reflect(", "smoothstep(", "mix(", "pow(", "fract("];
    assert_has(&text, &calls);
    assert_has(&text, &["mat3(", "while (", "for (int i = 0; i < 12; i++)", "i < 16;"]);
}

#[test]
fn a_dot_product_is_found_in_any_order() {
    let code = "MOV R4, c[0x3][0x8]; FMUL.FTZ R0, R4, c[0x3][0x18];
        MOV R4, c[0x3][0x10]; FFMA.FTZ R0, R4, c[0x3][0x0], R0;
        FADD.FTZ R0, R0, c[0x3][0x20];
        MOV R4, c[0x3][0x4]; FFMA.FTZ R0, R4, c[0x3][0x14], R0;";
    let text = last_stage(&fragment(code), &Options::default());
    let is_found = ["dot(block0.at0, block0.at16)", "dot(block0.at16, block0.at0)"];
    assert!(is_found.iter().any(|it| text.contains(it)), "{text}");
}

#[test]
fn a_container_gives_names_and_nvn_its_numbers() {
    let text = last_stage(&file("dumps/containers/named.bnsh"), &Options::default());
    assert_has(
        &text,
        &["binding = 1) uniform fragment_Material", "binding = 3) uniform sampler2D emission"],
    );
    assert_has(
        &text,
        &["in vec2 v_uv;", "texture(albedo, v_uv)", "normalize(v_normal)", "color = vec4("],
    );
}

#[test]
fn a_user_names_members() {
    let options = named(
        "[all.uniforms.1]
         name = 'Material'
         members = { 0 = 'vec4 tint', 16 = 'vec3 light_dir', 0x1c = 'float rim' }",
    );
    let text = last_stage(&file("dumps/containers/named.bnsh"), &options);
    assert_has(&text, &["uniform Material {", "tint.", "), light_dir)", "pow(rim, 2.2)"]);
}

#[test]
fn any_name_becomes_an_identifier_of_its_own() {
    let options = named(
        r#"[fragment]
           samplers = { 0 = "texture", 3 = "gl_x); }\n#error" }
           inputs = { 0 = "2 für", 1 = "texture" }"#,
    );
    let text = last_stage(&file("dumps/containers/named.bnsh"), &options);
    assert_has(&text, &["2D _texture;", "2D _gl_x_error;", "vec3 _2_f_r;", "vec2 _texture2;"]);
}

#[test]
fn a_mistake_in_names_is_pointed_out() {
    for (toml, cause) in [
        ("[pixel]", "`pixel` is neither"),
        ("[all]\nsamplers = { first = 'a' }", "`first` is not a number"),
        ("[all.uniforms.0]\nname = 'A'\nmembers = { 4 = 'vec4 a' }", "at offset 4"),
        ("[all.uniforms.0]\nname = 'A'\nmembers = { 0 = 'a' }", "needs a type"),
    ] {
        assert_has(&Names::from_toml(toml).unwrap_err().to_string(), &[cause]);
    }
}

#[test]
fn a_table_of_constants_is_written_out() {
    let text = last_stage(&file("dumps/containers/table.code"), &Options::default());
    assert_has(&text, &["const float constants[4] = { 0.125, 0.25, 0.5, 0.75 };"]);
    assert!(!text.contains("uniform"), "{text}");
}

#[test]
fn only_keeps_what_feeds_one_output() {
    let (dump, mut options) = (file("dumps/containers/named.bnsh"), Options::default());
    options.only = Some("color.a".into());
    let shaders = Decompiler::new().decompile(&dump, &options).unwrap();
    assert_eq!(shaders.len(), 1);
    assert_has(&shaders[0].glsl, &["color.a = texture(albedo, v_uv).a * "]);
    assert!(!shaders[0].glsl.contains("emission") && !shaders[0].glsl.contains("normalize"));

    // An output keeps the name that it would have without any.
    options.only = Some("color0.a".into());
    assert_has(&last_stage(&dump, &options), &["color.a = "]);
    options.only = Some("color7".into());
    assert_eq!(Decompiler::new().decompile(&dump, &options), Err(Error::NoOutput("color7".into())));
}

#[test]
fn constants_remove_the_code_that_they_turn_off() {
    let dump = fragment(
        "MOV R0, c[0x5][0x4]; MOV R4, c[0x4][0x0]; ISETP.EQ.AND P0, PT, R4, RZ, PT; @P0 BRA done;
         TEXS R2, R0, R0, R0, 0x8, 2D, RGBA; done: FMUL.FTZ R0, R0, c[0x4][0x4];",
    );
    let mut options = Options::default();
    assert_has(&last_stage(&dump, &options), &["if (", "texture("]);
    options.constants.insert(4, [0, 3f32.to_bits()].map(u32::to_le_bytes).concat());
    let text = last_stage(&dump, &options);
    assert_has(&text, &["block2.at4 * 3.0"]);
    assert!(!["if (", "sampler", "block1"].iter().any(|it| text.contains(it)), "{text}");
}

#[test]
fn a_graph_leads_from_an_output_to_its_textures() {
    let (dump, mut options) = (file("dumps/containers/named.bnsh"), Options::default());
    options.only = Some("color.a".into());
    let graph = Decompiler::new().graphs(&dump, &options).unwrap().remove(0);
    let [result] = &graph.results[..] else { panic!("{graph:?}") };
    assert_eq!(result.name, "color.w");
    let (mut leaves, mut stack) = (Vec::new(), Vec::from_iter(result.value));
    while let Some(node) = stack.pop().map(|id| &graph.nodes[id]) {
        assert!(node.operands.iter().all(|&operand| operand < node.id));
        leaves.extend(node.text.as_deref().filter(|_| node.operands.is_empty()));
        stack.extend(&node.operands);
    }
    leaves.sort_unstable();
    assert_eq!(leaves, ["Material.at12", "albedo", "v_uv"]);
    assert_has(&graph.to_dot(), &["digraph fragment {", "sampler albedo", "-> r0;"]);
}

#[test]
fn a_long_chain_of_choices_stays_flat() {
    let link = |n: u32| {
        format!(
            "FSETP.LT.FTZ.AND P0, PT, R1, c[0x3][{:#x}], PT; SEL R0, R0, c[0x4][{:#x}], P0;",
            4 * n,
            4 * n
        )
    };
    let chain: String = (0..2000).map(link).collect();
    let text = last_stage(
        &fragment(&format!("MOV R1, c[0x5][0x0]; MOV R0, RZ; {chain}")),
        &Options::default(),
    );
    assert!(!text.contains(&" ".repeat(80)));
}

#[test]
fn what_glsl_cannot_say_is_refused_by_name() {
    let error =
        Decompiler::new().decompile(&file("corpus/cuda/atomic_shared"), &Options::default());
    assert_has(&error.unwrap_err().to_string(), &["signed and unsigned atomic"]);
}
