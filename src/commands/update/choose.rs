//! Which generators work on a test.

use crate::base::diagnostic::{Code, Diagnostic, Stop};
use crate::base::text::list;
use crate::generators::{self, Generator, Request};
use crate::model::Test;
use crate::pipeline::verdict::require_run_line;
use crate::syntax::options::Key;

/// `tool` is the value of `--tool`.
pub fn generators(
    test: &Test,
    request: &Request,
    tool: Option<&str>,
) -> Result<Vec<Box<dyn Generator>>, Stop> {
    let skip = |why: String| Err(Diagnostic::note(Code::Skipped, why).into());
    let (file, options) = (&test.file, &request.options);
    if file.opts_out() {
        return skip("its first line says not to generate checks".to_owned());
    }
    if file.notes.is_empty() && options.is_on(Key::UpdateOnly) {
        return skip("it has no NOTE line, and -u is given".to_owned());
    }
    require_run_line(test)?;
    let is_open = file.notes.is_empty() || options.is_on(Key::ForceUpdate);
    match request.generator.and_then(generators::by_name) {
        Some(chosen) if is_open || file.note_of(chosen.script().file).is_some() => Ok(vec![chosen]),
        Some(_) => {
            let others = list(file.notes.iter().map(|note| note.script_name()));
            skip(format!("its checks come from {others}; --force-update takes it over"))
        }
        None if file.notes.is_empty() => {
            Ok(generators::for_new_test(test, tool).into_iter().collect())
        }
        None => Ok(generators::of_test(test)),
    }
}
