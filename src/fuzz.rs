//! Entry points for the fuzz targets in `fuzz/`. None may panic, whatever the bytes.
//!
//! An input is a test and, after a zero byte, what its RUN lines print.

use crate::base::release::Release;
use crate::base::text::{decode, encode};
use crate::codediff::Tally;
use crate::generators::{self, Context, Request, Tools};
use crate::lit::Dialect;
use crate::model::Test;
use crate::syntax::conflict::{self, Side};
use crate::syntax::options::{Key, Options};

fn name_of(text: &str) -> &'static str {
    match text.as_bytes().first() {
        _ if text.contains("llvm-mc") => "t.s",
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
    }
    let _ = crate::commands::lint::findings(name_of(&text), &text);
    // Each load also reads the built-in families, which is slow.
    if text.starts_with("version") {
        let _ = crate::prefix::families::source::load(Some(("prefixes.toml", &text)));
    }
    if let Ok(options) = Options::parse(&text) {
        assert!(Options::parse(&options.written(&[Key::Function, Key::Tool])).is_ok());
    }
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
                let outputs: Vec<_> = output.split("\n=== $ ").cycle().take(count).collect();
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
            Tally::between(&test, &new);
            generators::ownership(&new);
        }
    }
}

/// FileCheck's patterns, matched against output and repaired.
pub fn directives(bytes: &[u8]) {
    let text = decode(bytes);
    let (text, output) = text.split_once('\0').unwrap_or((&text, ""));
    if let Ok(test) = Test::read(name_of(text), text) {
        let calls: Vec<_> = test.checkers.iter().map(|checker| (checker, output)).collect();
        let _ = crate::commands::mend::repair::repair(&test, &calls);
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    /// Each recorded test, followed by a zero byte and its output.
    fn seeds() -> Vec<Vec<u8>> {
        let pattern = concat!(env!("CARGO_MANIFEST_DIR"), "/testdata/**/*.out");
        let seed = |output: std::path::PathBuf| {
            [output.with_extension(""), output].map(|path| std::fs::read(path).unwrap()).join(&0)
        };
        glob::glob(pattern).unwrap().flatten().map(seed).filter(|seed| seed.len() < 4096).collect()
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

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
    }
}
