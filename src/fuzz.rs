//! Entry points for the fuzz targets in `.fuzz/`. None may panic, whatever the bytes.
//!
//! An input is a test and, after a zero byte, what its RUN lines print, in the form of a
//! fixture's recording. `tool_output` takes output alone.

use crate::base::release::Release;
use crate::base::text::{decode, encode};
use crate::codediff::{Tally, side};
use crate::generators::{self, Context, Request, Tools};
use crate::lit::Dialect;
use crate::model::Test;
use crate::syntax::conflict::{self, Side};
use crate::syntax::options::{Key, Options};

fn name_of(text: &str) -> &'static str {
    match text.as_bytes().first() {
        _ if text.contains("llvm-mc") => "t.s",
        _ if text.contains("%clang") => "t.c",
        Some(b'#') => "t.mir",
        _ => "t.ll",
    }
}

/// NOTE lines, RUN lines, functions and merge conflicts.
pub fn test_file(bytes: &[u8]) {
    let text = decode(bytes);
    assert_eq!(encode(&text), bytes);
    let features = ["asserts".to_owned()].into();
    let dialect = Dialect { features: Some(&features), ..Dialect::default() };
    if let Ok(test) = Test::parse(name_of(&text), &text, &dialect) {
        assert!(conflict::text_of(&test.file, &conflict::hunks(&test.file), Side::Both).is_ok());
        test.script.unmet(&features);
        crate::commands::lint::findings(&test, None);
    }
    // Each load also reads the built-in families, which is slow.
    if text.starts_with("version") {
        let _ = crate::prefix::families::source::load(Some(("prefixes.toml", &text)));
    }
    if let Ok(options) = Options::parse(&text) {
        assert!(Options::parse(&options.written(&[Key::Function, Key::Tool])).is_ok());
    }
}

/// The outputs in a recording, each without the line that names its command.
fn sections(recording: &str) -> impl Iterator<Item = &str> + Clone {
    recording
        .trim_start_matches("=== $ ")
        .split("=== $ ")
        .map(|section| section.split_once('\n').map_or(section, |(_, output)| output))
}

/// What opt, an analysis, clang's AST dump, llvm-mca, llvm-mc or GlobalISel prints.
pub fn tool_output(bytes: &[u8]) {
    generators::fuzz::read_output(&decode(bytes));
}

/// A compiler's output, and the whole way from it to a new text.
pub fn regeneration(bytes: &[u8]) {
    let text = decode(bytes);
    let (text, output) = text.split_once('\0').unwrap_or((&text, ""));
    let Ok(test) = Test::read(name_of(text), text) else { return };
    let choices = [(13, false), (21, false), (99, true)];
    for (generator, (major, complete)) in
        generators::all().iter().flat_map(|g| choices.map(|c| (&**g, c)))
    {
        let request = Request { complete, ..Request::default() };
        let tools = Tools { release: Release::nearest(major), default_triple: None };
        let draft = Context::new(generator, &test, &request, tools).and_then(|cx| {
            let mut count = generator.invocations(&cx)?.len();
            loop {
                let outputs: Vec<_> = sections(output).cycle().take(count).collect();
                match generators::draft(generator, &cx, &outputs)? {
                    (_, findings) if !findings.further.is_empty() => {
                        count += findings.further.len()
                    }
                    draft => return Ok(draft),
                }
            }
        });
        if let Ok((Some(new_text), _)) = draft
            && let Ok(new) = Test::read(name_of(text), &new_text)
        {
            Tally::between(|| None, &side::Side::new(&test), &side::Side::new(&new));
        }
    }
}

/// FileCheck's patterns, matched against output and repaired.
pub fn directives(bytes: &[u8]) {
    let text = decode(bytes);
    let (text, output) = text.split_once('\0').unwrap_or((&text, ""));
    if let Ok(test) = Test::read(name_of(text), text) {
        let calls: Vec<_> = test.checkers.iter().map(|checker| (checker, output)).collect();
        crate::mend::rename(&test, &calls);
        crate::mend::repair(&test, &calls, &[]);
        calls.iter().for_each(|&call| drop(crate::mend::listing::list(&test, call, None)));
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    /// Each recorded test in these folders of `testdata`, followed by a zero byte and its output.
    fn recorded(folders: &str) -> Vec<Vec<u8>> {
        let pattern = &format!("{}/testdata/{folders}/*.out", env!("CARGO_MANIFEST_DIR"));
        let seed = |output: std::path::PathBuf| {
            [output.with_extension(""), output].map(|path| std::fs::read(path).unwrap()).join(&0)
        };
        glob::glob(pattern).unwrap().flatten().map(seed).collect()
    }

    fn seeds() -> Vec<Vec<u8>> {
        recorded("**").into_iter().filter(|seed| seed.len() < 4096).collect()
    }

    /// In the order of the answers of `read_output`.
    const READERS: [&str; 6] = ["opt", "analyze", "cc", "mca", "mc", "known-bits"];

    /// The tests of one generator, each with its recording.
    fn seeds_of(generator: &str) -> Vec<(String, String)> {
        let split = |seed: Vec<u8>| {
            let text = String::from_utf8(seed).unwrap();
            text.split_once('\0').map(|(test, output)| (test.to_owned(), output.to_owned()))
        };
        recorded(&format!("fixtures/{generator}")).into_iter().filter_map(split).collect()
    }

    #[test]
    fn each_reader_has_a_seed_that_it_finds_something_in() {
        for (index, generator) in READERS.into_iter().enumerate() {
            let finds = |output| crate::generators::fuzz::read_output(output)[index] > 0;
            let seeds = seeds_of(generator);
            assert!(
                seeds.iter().flat_map(|(_, all)| super::sections(all)).any(finds),
                "{generator}"
            );
        }
    }

    fn any_readers_seed() -> impl Strategy<Value = (String, String)> {
        prop::strategy::Union::new(READERS.map(|name| prop::sample::select(seeds_of(name))))
    }

    /// What the readers look for, and characters of several bytes.
    const PIECES: &[&str] = &[
        "",
        "\n",
        "\n\n",
        "\n}\n",
        "\"",
        "'",
        "{",
        "}",
        "[",
        "]",
        "(",
        ")",
        "@",
        "%",
        "!",
        "#",
        ":",
        ";",
        ",",
        " ",
        "\t",
        "^",
        "0",
        "99999999999999999999",
        "\u{e9}",
        "\u{2003}",
        "\0",
    ];

    proptest! {
        #![proptest_config(ProptestConfig { failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn no_bytes_make_a_parser_panic(
            mut bytes in prop::sample::select(seeds()),
            splices in prop::collection::vec((any::<prop::sample::Index>(), 0..40_usize, any::<Vec<u8>>()), 1..6),
        ) {
            for (at, removed, noise) in splices {
                let at = at.index(bytes.len() + 1);
                bytes.splice(at..bytes.len().min(at + removed), noise.into_iter().take(4));
            }
            super::test_file(&bytes);
            super::regeneration(&bytes);
            super::directives(&bytes);
        }

        #[test]
        fn no_output_makes_a_reader_panic(
            (test, output) in any_readers_seed(),
            splices in prop::collection::vec((any::<prop::sample::Index>(), 0..12_usize, prop::sample::select(PIECES)), 1..12),
        ) {
            let mut output = output.into_bytes();
            for (at, removed, piece) in splices {
                let at = at.index(output.len() + 1);
                output.splice(at..output.len().min(at + removed), piece.bytes());
            }
            super::tool_output(&output);
            for section in super::sections(&String::from_utf8_lossy(&output)) {
                super::tool_output(section.as_bytes());
            }
            super::regeneration(&[test.into_bytes(), output].join(&0));
        }
    }
}
