//! Compares llvm-mca's reports of one code region.

use super::comparison::{Comparison, Figure, Reason};
use super::language::{class_of_text, pair_by_key};
use crate::base::text::{count, take_while};

/// The width of the `[0,1]` that starts a row of the timeline.
const TIMELINE_MARGIN: usize = 10;

#[derive(Default)]
struct Report<'a> {
    iterations: Option<f64>,
    cycles: Option<f64>,
    /// Stands in for the cycles in a report without a summary.
    timeline_length: Option<f64>,
    reciprocal_throughput: Option<f64>,
    micro_ops: Option<f64>,
    rows: Vec<Row<'a>>,
}

/// A row of the view "Instruction Info".
#[derive(Clone, Copy)]
struct Row<'a> {
    instruction: &'a str,
    latency: f64,
    reciprocal_throughput: f64,
}

fn number(word: &str) -> Option<f64> {
    word.trim().parse().ok().filter(|number: &f64| number.is_finite())
}

impl<'a> Row<'a> {
    fn read(line: &'a str) -> Option<Self> {
        let mut words = line.split_ascii_whitespace();
        let mut whole = || words.next()?.parse::<u32>().ok();
        let (_micro_ops, latency) = (whole()?, whole()?.into());
        let reciprocal_throughput = number(words.next().filter(|word| word.contains('.'))?)?;
        Some(Self { instruction: line.rsplit("  ").next()?, latency, reciprocal_throughput })
    }
}

/// The cycle after the last in a row such as `[0,1]     D=eeER   add`.
fn timeline_end(line: &str) -> Option<usize> {
    let (index, _) = line.strip_prefix('[')?.split_once(']')?;
    let start = line.find('D').filter(|_| index.contains(','))?;
    let (stages, _) = take_while(&line[start..], |c| "D=eE-R".contains(c));
    (start + stages.len()).checked_sub(TIMELINE_MARGIN)
}

impl<'a> Report<'a> {
    fn read(lines: &[&'a str]) -> Self {
        let mut report = Self::default();
        for line in lines {
            match line.split_once(':') {
                Some(("Iterations", value)) => report.iterations = number(value),
                Some(("Total Cycles", value)) => report.cycles = number(value),
                Some(("Total uOps", value)) => report.micro_ops = number(value),
                Some(("Block RThroughput", value)) => report.reciprocal_throughput = number(value),
                _ => report.rows.extend(Row::read(line)),
            }
            if let Some(end) = timeline_end(line) {
                report.timeline_length =
                    Some(report.timeline_length.unwrap_or(0.0).max(end as f64));
            }
        }
        report
    }
}

pub fn compare(old_lines: &[&str], new_lines: &[&str]) -> Comparison {
    let (old, new) = (Report::read(old_lines), Report::read(new_lines));
    let figure = |name, of: fn(&Report) -> Option<f64>| {
        Some(Figure { name, before: of(&old)?, after: of(&new)? })
    };
    // Totals over other numbers of iterations say nothing.
    let total = |name, of| figure(name, of).filter(|_| old.iterations == new.iterations);
    let cycles = total("cycles", |r| r.cycles).or_else(|| total("cycles", |r| r.timeline_length));
    let block = figure("block RThroughput", |report| report.reciprocal_throughput);
    let rows = pair_by_key(&old.rows, &new.rows, |row| row.instruction);
    let sum = |name, of: fn(&Row) -> f64| {
        // Whole hundredths add up exactly.
        let hundredths = |row: &Row| (of(row) * 100.0).round();
        let before = rows.iter().map(|(old, _)| hundredths(old)).sum::<f64>() / 100.0;
        let after = rows.iter().map(|(_, new)| hundredths(new)).sum::<f64>() / 100.0;
        (!rows.is_empty()).then_some(Figure { name, before, after })
    };
    let latency = sum("latency", |row| row.latency);
    let throughput = sum("RThroughput", |row| row.reciprocal_throughput);
    let micro_ops = total("uOps", |report| report.micro_ops);
    let mut figures = Vec::from_iter([cycles, block, latency, throughput].into_iter().flatten());
    // The size is the first that moved.
    figures.sort_by_key(|figure| !figure.moved());
    let class = figures.first().and_then(Figure::class);
    figures.extend(micro_ops.filter(|_| !figures.is_empty()));

    let mut found =
        Comparison::new(class.unwrap_or_else(|| class_of_text(old_lines, new_lines)), figures);
    let rose = |of: fn(&Row) -> f64| rows.iter().filter(|(old, new)| of(new) > of(old)).count();
    let (later, slower) = (rose(|row| row.latency), rose(|row| row.reciprocal_throughput));
    found.worse_if(cycles.is_some_and(|cycles| cycles.rose()), Reason::Cycles);
    found.worse_if(slower > 0 || block.is_some_and(|block| block.rose()), Reason::Throughput);
    found.worse_if(later > 0, Reason::Latency);
    for (rows, reason) in [(later, Reason::Latency), (slower, Reason::Throughput)] {
        found.notes.extend((rows > 0).then(|| format!("{} {reason}", count(rows, "instruction"))));
    }
    found
}
