//! The top-level modules import in one direction: that in which `src/lib.rs` declares them.

use std::fs;
use std::path::Path;

use regex::Regex;
use walkdir::WalkDir;

/// The top-level modules that a file names. It is `depth` modules below the crate's root.
fn imports(source: &str, depth: usize) -> Vec<String> {
    let root = format!(r"(?:\bcrate::|(?:super::){{{depth},}})");
    let path = Regex::new(&format!(r"{root}(?:(\w+)|\{{([^;]*);)")).unwrap();
    let first_name = Regex::new(r"(?:^|,)\s*(\w+)").unwrap();
    let code: Vec<&str> = source.lines().filter(|l| !l.trim_start().starts_with("//")).collect();
    let mut names = Vec::new();
    for found in path.captures_iter(&code.join("\n")) {
        let list = found.get(1).or(found.get(2)).unwrap().as_str();
        names.extend(first_name.captures_iter(list).map(|name| name[1].to_owned()));
    }
    names
}

/// Each import of a module that is declared later. Without one, there can be no cycle.
fn upward_imports(src: &Path) -> Vec<String> {
    let root = fs::read_to_string(src.join("lib.rs")).unwrap();
    let declaration = Regex::new(r"(?m)^(?:pub )?mod (\w+);").unwrap();
    let layers: Vec<&str> =
        declaration.captures_iter(&root).map(|m| m.extract::<1>().1[0]).collect();
    let mut found = Vec::new();
    for (rank, layer) in layers.iter().enumerate() {
        let entries = [src.join(layer), src.join(format!("{layer}.rs"))].map(WalkDir::new);
        for file in entries.into_iter().flatten().flatten().map(|entry| entry.into_path()) {
            if file.extension().is_none_or(|extension| extension != "rs") {
                continue;
            }
            let name = file.strip_prefix(src).unwrap();
            let depth = name.iter().filter(|part| *part != "mod.rs").count();
            for import in imports(&fs::read_to_string(&file).unwrap(), depth) {
                if layers[rank + 1..].contains(&import.as_str()) {
                    found.push(format!("{} imports {import}", name.display()));
                }
            }
        }
    }
    found
}

#[test]
fn no_module_imports_from_a_later_one() {
    assert_eq!(upward_imports(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src")), [""; 0]);
}

#[test]
fn a_cycle_is_found_however_it_is_spelt() {
    for import in [
        "use crate::high::Thing;",
        "use crate::{low::Other,\n    high::Thing};",
        "fn f() { super::super::high::g() }",
    ] {
        let src = tempfile::tempdir().unwrap();
        fs::create_dir(src.path().join("low")).unwrap();
        for (name, text) in [
            ("lib.rs", "mod low;\nmod high;\n"),
            ("high.rs", "use crate::low::Other;"),
            ("low/part.rs", import),
        ] {
            fs::write(src.path().join(name), text).unwrap();
        }
        assert_eq!(upward_imports(src.path()), ["low/part.rs imports high"], "{import}");
    }
}
