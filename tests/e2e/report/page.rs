//! The page of `recheck report --html`, used as a reviewer would.

use serde_json::json;

use super::browser::{Browser, Tabs};
use super::{MARKUP, changed_with_markup};
use crate::support::{Sandbox, fresh_test, stale_test};

pub fn browse(sandbox: &Sandbox) -> Browser {
    sandbox.recheck(&["report", "--html", "page.html"]).exits(0);
    let mut browser = Browser::start(sandbox);
    browser.open(&format!("file://{}", sandbox.path("page.html").display()));
    browser
}

#[test]
#[ignore = "needs chromium"]
fn filters_narrow_every_count_and_text_stays_text() {
    let sandbox = changed_with_markup();
    let mut page = browse(&sandbox);
    let counts = "[textOf('#verdict'), textOf('#shown'), charted(), texts('.generator')[0]]";
    let verdict = "3 functions in 2 tests got worse, and 1 function in 1 test lost coverage";
    assert_eq!(page.see(counts), json!([verdict, "10 of 10 changes", 7, "llc94+3"]));
    assert_eq!(page.see("names().slice(0, 4)"), json!(["unchecked", "spills", MARKUP, "grows"]));
    page.click("#columns button", "Δ");
    assert_eq!(page.see("[names()[0], names()[9]]"), json!(["spills", "shrinks"]));

    page.search("s_nop");
    assert_eq!(page.see("names()"), json!(["grows"]));
    let verdict = "1 function in 1 test got worse";
    assert_eq!(page.see(counts), json!([verdict, "1 of 10 changes", 1, "llc11+1"]));

    page.click("#classes button", "larger");
    page.search("shrinks");
    let choice = "[textOf('#classes [aria-pressed=true]'), names(), all('#empty')[0].hidden]";
    assert_eq!(page.see(choice), json!(["larger 0", [], false]));
    page.click("#clear", "");
    assert_eq!(page.see("[names().length, all('#search')[0].value]"), json!([10, ""]));

    page.click(".change .name", "shrinks");
    assert_eq!(page.see("[all('.renamed').length, texts('.fold')]"), json!([18, []]));
    page.click("#hide-renames", "");
    assert_eq!(page.see("names().includes('renamed')"), false);
    assert_eq!(page.see("textOf('#shown')"), "9 of 10 changes; 1 change hidden that only renames");
    assert_eq!(page.see("texts('.fold')"), json!(["8 lines the same but for renames"]));

    page.search("<img");
    page.click(".change .name", "");
    let seen = page.see("[names(), texts('.went'), all('img').length]");
    assert_eq!(seen, json!([[MARKUP], [format!("addi {MARKUP}")], 0]));
}

#[test]
#[ignore = "needs chromium"]
fn an_address_holds_the_view_and_back_undoes_a_step() {
    let sandbox = changed_with_markup();
    let many = |test: fn(&str) -> String| -> String {
        let function = |n| test(&format!("f{n:03}")).split_once("\n\n").unwrap().1.to_owned();
        test("first") + &(0..150).map(function).collect::<String>()
    };
    sandbox.write("many.ll", many(stale_test));
    sandbox.git(&["add", "many.ll"]);
    sandbox.git(&["commit", "--message=Add"]);
    sandbox.write("many.ll", many(fresh_test));
    let mut page = browse(&sandbox);
    let view = "[textOf('#shown'), all('#search')[0].value, names(), texts('.diff > *')]";
    let mut views = vec![page.see(view)];
    page.click("#chart button", "+1 instruction");
    views.push(page.see(view));
    page.search("many");
    views.push(page.see(view));
    page.click("#pages button", "Next");
    views.push(page.see(view));
    page.click(".change .name", "f070");
    let last = page.see(view);
    assert_eq!([&last[0], &last[2][0]], ["151 of 161 changes", "f050"]);
    assert_eq!(page.see("texts('.came')"), json!(["ret"]));

    let address = page.see("location.href");
    for earlier in views.iter().rev() {
        page.see("back()");
        assert_eq!(page.see(view), *earlier);
    }
    page.open(address.as_str().unwrap());
    assert_eq!(page.see(view), last);
    assert_eq!(page.see("focused()"), "f070");
    // An address that was cut or edited still shows a table.
    page.see("location.hash = 'page=99&sort=x&open=a.7777'");
    assert_eq!(page.see("names().length"), 11);
}

#[test]
#[ignore = "needs chromium"]
fn it_works_by_keyboard_at_any_width_and_in_both_colour_schemes() {
    let sandbox = changed_with_markup();
    let mut page = browse(&sandbox);
    let mut press = |keys: &[&str]| {
        keys.iter().for_each(|key| page.press(key));
        page.see("[focused(), all('.diff').length]")
    };
    assert_eq!(press(&["Tab"; 5]), json!(["unchecked", 0]));
    assert_eq!(press(&["ArrowDown", "Enter"]), json!(["spills", 1]));
    assert_eq!(press(&["End", " "]), json!(["shrinks", 2]));
    assert_eq!(press(&["Escape"]), json!(["shrinks", 1]));
    assert_eq!(press(&["Escape"]), json!(["spills", 0]));
    // Choosing a class draws its button anew.
    assert_eq!(press(&["/", "Tab", "Tab", "ArrowRight", "Enter"]), json!(["worse code 3", 0]));
    assert_eq!(page.see("names().length"), 3);

    page.click("#classes button", "all");
    for name in ["spills", "shrinks", "renamed", "reordered"] {
        page.click(".change .name", name);
    }
    for scheme in ["light", "dark"] {
        page.use_colours(scheme);
        let contrast = page.see("lowestContrast()").as_f64().unwrap();
        assert!(contrast >= 4.5, "{scheme}: {contrast}");
    }
    let layout = "[document.documentElement.scrollWidth > document.documentElement.clientWidth, \
                  new Set(all('.diff > div').map((cell) => cell.offsetLeft)).size]";
    for (width, columns) in [(1400, 2), (1000, 2), (720, 1), (320, 1)] {
        page.resize(width);
        page.see("all('#overview')[0].open = true");
        assert_eq!(page.see(layout), json!([false, columns]), "{width}");
    }
}
