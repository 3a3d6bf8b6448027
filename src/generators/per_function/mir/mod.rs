//! MIR: from llc's output to functions, and from a function to the text that is checked.

mod output;
mod registers;
pub mod render;

pub use output::{is_mir, is_plain_name, read};

use super::body::Body;
use super::listing::Printed;
use crate::base::diagnostic::Halt;
use crate::base::release::Behaviour;
use crate::base::text::lines;
use crate::generators::escape;
use crate::generators::settings::LocalOptions;
use crate::syntax::options::Key;

/// A line of a body that stands for those that a filter dropped.
const GAP: &str = "\0";

pub fn body(function: &Printed, output: &str, local: &LocalOptions) -> Result<Body, Halt> {
    let escaped = escape::brackets(&output[function.body.clone()]);
    let mut text = registers::named(&escape::addresses(&escaped), local.release);
    if !function.is_unfiltered && !local.filters.is_empty() {
        text = registers::define_on_first_use(&filtered(&text, local)?);
    }
    let mut body = Body::new(function, text);
    if local.release.has(Behaviour::MirComparesFixedStack)
        || local.options.is_on(Key::PrintFixedStack)
    {
        body.fixed_stack = escape::brackets(&output[function.fixed_stack.clone()]).into_owned();
    }
    Ok(body)
}

fn filtered(text: &str, local: &LocalOptions) -> Result<String, Halt> {
    let keeps_labels = !local.release.has(Behaviour::MirNaiveFilters);
    let (mut kept, mut has_dropped) = (String::new(), false);
    for line in lines(local.filters.cut(text)?) {
        if (keeps_labels && is_block_label(line)) || local.filters.keeps(line)? {
            if has_dropped && !kept.is_empty() {
                kept.extend([GAP, "\n"]);
            }
            kept.extend([line, "\n"]);
            has_dropped = false;
        } else {
            has_dropped = true;
        }
    }
    Ok(kept)
}

/// `bb.0.entry:`
pub fn is_block_label(line: &str) -> bool {
    let number = line.trim_start_matches(' ').strip_prefix("bb.");
    number.is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()) && rest.ends_with(':'))
}
