//! Gives one text to every reader of a tool's output, for the fuzz targets.

use super::ir_values::{self, Grammar, module, scrub};
use super::{analyze, cc, known_bits, mc, mca};
use crate::base::release::Release;
use crate::base::text::lines;

/// How much the readers found: in IR, analyses, clang's AST, llvm-mca's report, llvm-mc's output
/// and known bits. Panics if one of them points outside the text or loses a part of it.
pub fn read_output(output: &str) -> [usize; 6] {
    let mut reports = 0;
    for release in [19, 21, 99].map(Release::nearest) {
        for report in analyze::output::reports(output, release) {
            assert!(report.line <= report.body.start && output.get(report.body).is_some());
            reports += 1;
        }
    }
    let declared = cc::ast::definitions(output).map_or(0, |found| found.len());
    let (messages, listing) = mc::output::take_messages(output);
    assert!(listing.len() <= output.len());
    let listed = messages.len() + mc::output::instructions(&listing).map_or(0, |all| all.len());
    let values = known_bits::read(output).values().map(Vec::len).sum();
    [read_ir(output), reports, declared, read_mca(output), listed, values]
}

fn read_ir(output: &str) -> usize {
    let functions = module::definitions(output);
    for function in &functions {
        assert!(output.get(function.body.clone()).is_some());
        assert!(
            module::attributes_above(output, function.line)
                .is_none_or(|at| output.get(at).is_some())
        );
        function.header.is_read_by_scripts();
        scrub::attachments(function.header.signature);
    }
    let globals = module::globals(output, functions.iter().map(|f| f.body.clone())).concat();
    for (_, line) in &globals {
        scrub::hexadecimal(&scrub::unstable_metadata(line, Release::DEFAULT));
    }
    module::repeated_file(output);
    module::has_symbol_prefix(output);
    ir_values::type_names(output);
    let grammars = [
        Grammar::Code { names_blocks: true, ends_at_bracket: true },
        Grammar::Definition { ends_at_bracket: false },
        Grammar::Analysis,
        Grammar::AnalysisWithPlans,
    ];
    for line in lines(&scrub::spacing(output, true)) {
        for mention in grammars.into_iter().flat_map(|grammar| ir_values::mentions(line, grammar)) {
            assert_eq!(line[mention.span], [mention.lead, mention.text, mention.tail].concat());
        }
    }
    functions.len() + globals.len()
}

/// A zero byte parts the reports of several RUN lines.
fn read_mca(output: &str) -> usize {
    let reports: Vec<_> = output.splitn(4, '\0').map(mca::blocks::split).collect();
    let mut blocks = 0;
    for (aligned, report) in mca::blocks::align(&reports).iter().zip(&reports) {
        assert_eq!(aligned.concat(), report.concat());
        blocks += report.iter().filter(|block| !block.is_empty()).count();
    }
    blocks
}
