//! The page of a large change: links, lines, long diffs and lost coverage.

use serde_json::json;

use super::browser::{Browser, Tabs};
use super::firefox::Firefox;
use super::page::browse;
use crate::support::{NOTE, Sandbox};

const RUN: &str = "; RUN: llc -mtriple=riscv64 < %s | FileCheck %s\n";
const LONG_NAME: &str =
    "a_function_whose_name_is_far_too_long_for_one_line_of_any_table_of_this_size";

/// Each function with the lines of its code. One without any has no checks.
fn generated(functions: impl IntoIterator<Item = (String, Vec<String>)>) -> String {
    let function = |(name, code): (String, Vec<String>)| {
        let mut checks =
            String::from_iter(code.iter().map(|line| format!("; CHECK-NEXT:    {line}\n")));
        if !code.is_empty() {
            checks.insert_str(0, &format!("; CHECK-LABEL: {name}:\n; CHECK:       # %bb.0:\n"));
        }
        format!("define void @{name}() {{\n{checks}  ret void\n}}\n")
    };
    format!("{NOTE}\n{RUN}{}", String::from_iter(functions.into_iter().map(function)))
}

fn code(opcode: &str, length: usize) -> Vec<String> {
    (0..length).map(|n| format!("{opcode} a0, a0, {n}")).collect()
}

/// `long.ll` has three functions of these lengths.
fn write_long(sandbox: &Sandbox, opcode: &str, lengths: [usize; 3]) {
    let names = ["one", "two", "three"].map(str::to_owned);
    sandbox.write("long.ll", generated(names.into_iter().zip(lengths.map(|n| code(opcode, n)))));
}

fn large_change() -> Sandbox {
    let sandbox = Sandbox::repository();
    let put = |is_new: bool| {
        write_long(
            &sandbox,
            if is_new { "xori" } else { "addi" },
            if is_new { [190, 170, 150] } else { [100; 3] },
        );
        let filler = "; CHECK: addi\n".repeat(400);
        let last = if is_new { "offset:8" } else { "offset:4" };
        let by_hand = format!(
            "{RUN}define void @edited() {{\n; CHECK-LABEL: edited:\n{filler}; CHECK: ld {last}\n}}\n"
        );
        sandbox.write("hand.ll", by_hand);
        let swap = [["li a2, 1", "sub a0, a0, a1", "nop"], ["li t0, 1", "sub a0, a1, a0", "ret"]];
        let swap = swap[usize::from(is_new)].map(str::to_owned).to_vec();
        sandbox.write("swap.ll", generated([(LONG_NAME.to_owned(), swap)]));
        for test in 0..30 {
            let function = |n| (format!("f{n}"), code("addi", if is_new && n > 0 { 0 } else { 2 }));
            sandbox.write(format!("lost{test}.ll"), generated((0..11).map(function)));
        }
    };
    put(false);
    sandbox.commit();
    put(true);
    sandbox
}

fn follows_links_and_shows_lines(sandbox: &Sandbox, page: &mut impl Tabs) {
    let regenerate = || sandbox.recheck(&["report", "--html", "page.html"]).exits(0);
    regenerate();
    page.open(&format!("file://{}", sandbox.path("page.html").display()));
    page.click(".change .name", "edited");
    let lines =
        "[textOf('.detail p').split(' ')[0], all('.came').map((cell) => cell.dataset.line)]";
    assert_eq!(page.see(lines), json!(["hand.ll:404", ["404"]]));
    page.click(".change .name", "edited");

    ["one", "two"].iter().for_each(|name| page.click(".change .name", name));
    let link_to_two = page.see("location.href");
    page.see("(all('.diff')[0].scrollIntoView(), rest())");
    let link_to_one = page.see("location.href");
    for (link, name) in [(&link_to_two, "two"), (&link_to_one, "one")] {
        page.open(link.as_str().unwrap());
        assert_eq!(page.see("[inView(), all('.diff').length]"), json!([name, 2]));
    }

    // The order is another now, and the first function is as it was.
    let text = |opcode, lengths| {
        write_long(sandbox, opcode, lengths);
        sandbox.read("long.ll")
    };
    let (old, new) = (text("addi", [100; 3]), text("xori", [100, 170, 250]));
    let cut = |text: &str| text.find("define void @two").unwrap();
    sandbox.write("long.ll", old[..cut(&old)].to_owned() + &new[cut(&new)..]);
    regenerate();
    page.open(link_to_two.as_str().unwrap());
    assert_eq!(page.see("inView()"), "two");
    page.open(link_to_one.as_str().unwrap());
    assert_eq!(page.see("isOnScreen(all('#gone')[0])"), true);
}

#[test]
#[ignore = "needs chromium"]
fn links_and_lines_in_chromium() {
    let sandbox = large_change();
    follows_links_and_shows_lines(&sandbox, &mut Browser::start(&sandbox));
}

#[test]
#[ignore = "needs firefox"]
fn links_and_lines_in_firefox() {
    let sandbox = large_change();
    follows_links_and_shows_lines(&sandbox, &mut Firefox::start(&sandbox));
}

#[test]
#[ignore = "needs chromium"]
fn the_worst_code_is_on_the_first_screen_and_the_rest_can_be_found() {
    let sandbox = large_change();
    let mut page = browse(&sandbox);
    page.resize(1280);
    let first = "[names()[0], isOnScreen(all('.change')[0]), textOf('#lost-count'), \
                 all('.change :is(.name, .test)').some((cell) => cell.scrollWidth > cell.clientWidth)]";
    assert_eq!(
        page.see(first),
        json!(["one", true, "300 changes lost coverage, in 30 tests", false])
    );
    let everything = page.see("names()");
    page.click("#lost-count", "");
    page.click("#lost-tests button", "lost7.ll");
    assert_eq!(page.see("names().length"), 10);

    page.click("#columns button", "Name");
    page.search("f3");
    page.click("#reset", "");
    assert_eq!(page.see("[names(), location.hash]"), json!([everything, ""]));
    page.click("#classes button", "hand-written edits");
    assert_eq!(page.see("names()"), json!(["edited"]));
    page.click("#reset", "");
    for (query, found) in [
        ("ld offset:8", &["edited"][..]),
        ("hand.ll:404", &["edited"]),
        ("hand.ll:403", &[]),
        ("long.ll:250", &["two"]),
        ("; CHECK-NEXT: xori 180", &["one"]),
    ] {
        page.search(query);
        assert_eq!(page.see("names()"), json!(found), "{query}");
    }
    assert_eq!(
        page.see("texts('#chart .tick').slice(8)"),
        json!(["+2 to +4", "+5 to +9", "+10 to +19", "+20 to +49", "≥ +50"])
    );
}

#[test]
#[ignore = "needs chromium"]
fn a_diff_scrolls_keeps_its_place_and_copies_from_one_side() {
    let sandbox = large_change();
    let mut page = browse(&sandbox);
    page.click(".change .name", "one");
    for key in ["ArrowDown", "PageDown"] {
        let before = page.see("scrollY");
        page.press(key);
        assert_eq!(
            page.see(&format!("rest().then(() => [focused(), scrollY > {before}])")),
            json!(["one", true])
        );
    }
    let copied = page.copy("all('.came')[0]", "all('.came')[2]");
    assert_eq!(copied, code("xori", 3).join("\n"));

    page.click(".change .name", LONG_NAME);
    page.click("#hide-renames", "");
    let swap = "all('.diff')[1]";
    let seen = format!(
        "[isOnScreen({swap}), [...{swap}.querySelectorAll('.came')].map((c) => c.textContent)]"
    );
    assert_eq!(page.see(&seen), json!([true, ["sub a0, a1, a0", "ret"]]));
}
