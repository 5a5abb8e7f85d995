//! The report of `heaviside compare`, as a user meets it in a browser.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::json;
use tempfile::tempdir;

use crate::browser::Browser;
use crate::{MARKUP, changed, heaviside, planted, read_json};

const LONG: &str = "a_profile_whose_name_is_longer_than_the_list_of_cases_is_high_or_wide.toml";
const LISTED: &str = "texts('#rows bdi')";
const CHOSEN: &str = "texts('#name')[0]";

/// Starting the browser costs more than all the checks, so they share one.
#[test]
fn the_report_works_in_a_browser() {
    let folder = tempdir().unwrap();
    let cases = [
        changed(&folder, "triangle", "smoke/textured_triangle", |_| ()),
        changed(&folder, "strips", "stages/geometry_output_triangle_strips", |_| ()),
        planted(&folder, MARKUP),
        "absent".into(),
    ];
    let description = folder.path().join(MARKUP).join("case.json");
    let mut large = read_json(&description);
    large["draw"]["size"] = json!([512, 512, 1]);
    fs::write(description, large.to_string()).unwrap();
    fs::write(folder.path().join(LONG), "base = 'vulkan-minimal'").unwrap();
    let arguments =
        ["compare", "-p", "vulkan", "-p", "coarse.toml", "-p", LONG, "--report", "a.html"];
    assert_eq!(heaviside(&folder, &arguments, &cases).0, 1);
    let many = Vec::from_iter((0..2000).map(|number| PathBuf::from(format!("case{number}"))));
    assert_eq!(heaviside(&folder, &["compare", "-p", "vulkan", "--report", "b.html"], &many).0, 1);

    let (browser, page) = (&mut Browser::start(folder.path()), folder.path().join("a.html"));
    browser.open(&page, "");
    opens_at_the_first_failure(browser);
    shows_each_wrong_pixel(browser);
    compares_code(browser);
    ignores_only_ids(browser);
    finds_a_shortest_diff(browser);
    filters_and_goes_back(browser);
    follows_links_by_name(browser, &page);
    browser.open(&folder.path().join("b.html"), "#case=case1500");
    stays_small_with_many_cases(browser);
}

fn opens_at_the_first_failure(browser: &mut Browser) {
    assert_eq!(browser.read(LISTED), json!([MARKUP, "absent", "triangle", "strips"]));
    assert_eq!(
        browser.read("texts('#name, #about')"),
        json!([MARKUP, format!("{MARKUP}\\u{{1b}}[2J")])
    );
    let harmless = json!(["Heaviside: 2 of 4 cases pass on every profile", 0]);
    assert_eq!(browser.read("[document.title, document.images.length]"), harmless);
    assert_eq!(browser.read("texts('.findings b')"), json!([format!("coarse.toml, {LONG}")]));
    assert_eq!(browser.read("texts('table.values td')[9]"), "(5, 2).a");
    assert_eq!(browser.read("all('#columns')[0].offsetHeight < 150"), true);

    browser.click("button", "Verdicts");
    assert_eq!(browser.read("texts(':popover-open dd')[3]"), "It misses an expectation.");
    browser.click("h1", "");
}

fn shows_each_wrong_pixel(browser: &mut Browser) {
    let reds = "all('.difference').map((it) => it.getContext('2d').getImageData(0, 0, it.width, it.height))
        .map(({ data }) => new Uint32Array(data.buffer).filter((it) => it == 0xff3030ff).length)";
    assert_eq!(browser.read("all('.difference')[0].width < 256"), true);
    assert_eq!(browser.read(reds), json!([0, 9, 9]));
    let alphas = "texts('.place, figure .values :last-child')";
    assert_eq!(browser.read(alphas), json!(["(5, 2)", "a 0", "a 0", "a 0.5", "a 0.5"]));

    (0..6).for_each(|_| browser.click("button", "Zoom in"));
    assert!(browser.read(reds)[1].as_u64().unwrap() > 400);
    browser.pick("section select", "Alpha");
    browser.click(".picture", "");
    assert_ne!(browser.read("texts('.place')[0]"), "(5, 2)");
    assert_eq!(browser.read(alphas)[1], "a 0.5");
    browser.click("button", "Next of 1 wrong");
    assert_eq!(browser.read("texts('.place')[0]"), "(5, 2)");
}

fn compares_code(browser: &mut Browser) {
    browser.click("button", "Code");
    let picked = "all('.code select').map((it) => it.selectedOptions[0].text)";
    let first = json!(["fragment", "vulkan (SPIR-V, same)", "coarse.toml (SPIR-V, differs)"]);
    assert_eq!(browser.read(picked), first);
    assert_eq!(browser.read("texts('.panes .verdict')"), json!(["same", "differs"]));
    assert_eq!(browser.read("texts('.line i').slice(0, 2).every((it) => it > 0)"), true);
    assert_eq!(browser.read("all('.lines')[0].getBoundingClientRect().bottom"), 900);
    browser.press("n");
    assert_eq!(browser.read("all('.current')[0] === all('.change')[0]"), true);

    browser.pick("#right", LONG);
    let changed = "all('del, ins').length";
    let without_ids = browser.read(changed).as_u64().unwrap();
    browser.click("#ignore", "");
    assert!((1..browser.read(changed).as_u64().unwrap()).contains(&without_ids));
    browser.pick("#left", "Maxwell");
    assert_eq!(
        browser.read("texts('.apart > div').map((it) => it.includes('LDG'))"),
        json!([true, false])
    );

    browser.click("#rows a", "strips");
    browser.pick("#stage", "geometry");
    let emulated =
        browser.read(&format!("texts('#right option').filter((it) => it.startsWith('{LONG}, '))"));
    assert_ne!(emulated, json!([]));
}

fn ignores_only_ids(browser: &mut Browser) {
    let spirv = "%1 = OpConstant 1\n%2 = OpConstant 2\n%5 = OpNot %1";
    let glsl = "\tfloat f1 = in0;";
    for (language, text, from, to, is_equal) in [
        ("SPIR-V", spirv, "%5", "%6", true),
        ("SPIR-V", spirv, "OpNot %1", "OpNot %2", false),
        ("GLSL", glsl, "f1", "f2", true),
        ("GLSL", glsl, "in0", "in1", false),
    ] {
        let keys = browser.read(&format!(
            "((number) => {:?}.map((it) => withoutIds(it.split('\\n'), {language:?}, number)))(numbering())",
            [text, &text.replace(from, to)]
        ));
        assert_eq!(keys[0] == keys[1], is_equal, "{to}");
    }
}

/// Against the length of a longest common subsequence, by the textbook's table.
fn finds_a_shortest_diff(browser: &mut Browser) {
    let faults = "Array.from({ length: 300 }, (_, seed) => seed + 1).filter((seed) => {
        const random = (limit) => (seed = seed * 48271 % 0x7fffffff) % limit;
        const [a, b] = [0, 1].map(() => Array.from({ length: random(30) }, () => random(5)));
        let row = Array(b.length + 1).fill(0);
        for (const item of a) row = b.reduce((next, other, at) =>
            [...next, item === other ? row[at] + 1 : Math.max(next[at], row[at + 1])], [0]);
        const runs = diff(a, b);
        const items = (runs, side) => runs.flatMap((run) => [a, b][side].slice(run.starts[side]).slice(0, run.lengths[side]));
        const equal = runs.filter((run) => run.equal);
        return `${[items(runs, 0), '|', items(runs, 1), '|', items(equal, 0), items(equal, 0).length]}`
            !== `${[a, '|', b, '|', items(equal, 1), row.at(-1)]}`;
    })";
    assert_eq!(browser.read(faults), json!([]));
}

fn filters_and_goes_back(browser: &mut Browser) {
    browser.click("button", "Results");
    browser.click("#rows a", "triangle");
    assert_eq!(browser.read("texts('code')"), json!(["0.0", "0.0", "0.0", "0.1", "0.1", "0.1"]));
    browser.pick("#failing", "Failing on vulkan (1)");
    assert_eq!(browser.read(LISTED), json!(["absent"]));
    browser.pick("#failing", "Failing on coarse.toml (2)");
    browser.press("/");
    browser.write("IMG differs");
    browser.back();
    assert_eq!([CHOSEN, LISTED].map(|it| browser.read(it)), [json!("strips"), json!([MARKUP])]);
    assert_eq!(
        browser.read("location.hash"),
        "#case=strips&filter=IMG+differs&failing=on%3Acoarse.toml"
    );
}

fn follows_links_by_name(browser: &mut Browser, page: &Path) {
    browser.open(page, "#case=gone&failing=any");
    assert_eq!(browser.read("texts('#about')[0]"), "This report has no case of that name.");
    assert_eq!(browser.read(LISTED), json!([MARKUP, "absent"]));
    browser.open(page, "#case=absent");
    assert_eq!(
        browser.read("texts('.findings b')"),
        json!([format!("vulkan, coarse.toml, {LONG}")])
    );
}

fn stays_small_with_many_cases(browser: &mut Browser) {
    let focused = "document.activeElement.firstChild.textContent";
    for (key, name) in [("ArrowDown", "case1501"), ("k", "case1500"), ("End", "case1999")] {
        browser.press(key);
        assert_eq!([CHOSEN, focused].map(|it| browser.read(it)), [name; 2]);
    }
    let in_view =
        "['h1', '#filter', '[aria-current]'].map((it) => all(it)[0].getBoundingClientRect())
        .every(({ top, bottom }) => top >= 0 && bottom <= innerHeight)";
    assert_eq!(browser.read(in_view), true);
    assert_eq!(browser.read("all('#rows a').length < 50"), true);
}
