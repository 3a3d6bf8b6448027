//! Finds out what a RUN line prints for each statement, with as few runs of llvm-mc as possible.
//!
//! Each [`Method`] either gives the answer or names the next to try. One run is the rule.

use super::bytes;
use super::output::{self, Listed, Message, Printed, take_messages};
use super::source::{Kind, Source};
use crate::base::text::lines;
use crate::generators::Invocation;
use crate::lit::paths;
use crate::lit::shell::{Command, Redirect, Stream};

/// A directive that every object format prints back, and that changes nothing around it.
const MARK: &str = ".globl";
const MARK_SYMBOL: &str = "__recheck_statement_";
/// An empty group of bytes. No instruction reaches across it.
const BYTES_BREAK: &str = "[]";
/// A line that both the assembler and the disassembler reject.
const FAILING_LINE: &str = "?\n";

#[derive(Clone, Debug, PartialEq, Eq)]
enum Method {
    /// The RUN line as it stands, if it prints one instruction for each statement. FileCheck needs
    /// that output anyway.
    AsWritten,
    /// The assembler, with a numbered directive before each statement.
    Marked,
    /// The first command with its messages, which tell the statements that it rejects.
    Probed,
    /// The disassembler and filters pass on no directive. So these statements, which llvm-mc
    /// accepts, stand between the others. A second run shows what they print.
    Separated([usize; 3]),
    /// A run for each statement.
    Alone,
}

pub struct Mapper<'s> {
    source: &'s Source<'s>,
    checker: usize,
    /// The RUN line's commands, reading from stdin.
    pipeline: Vec<Command>,
    disassembles: bool,
    method: Method,
    /// For each statement, once it is known.
    pub printed: Option<Vec<Printed>>,
}

/// A text for llvm-mc, with the row that each of its lines comes from.
#[derive(Default)]
struct Input {
    text: String,
    rows: Vec<Option<usize>>,
}

impl Input {
    fn push(&mut self, line: &str, row: Option<usize>) {
        self.text.extend([line, "\n"]);
        self.rows.push(row);
    }
}

pub fn disassembles(command: &Command) -> bool {
    ["disassemble", "mdis", "cdis"].iter().any(|option| command.has(option))
}

/// Whether a command's listing, and whether its messages, go into the pipe.
pub fn piped_streams(command: &Command) -> (bool, bool) {
    let (mut out, mut err) = (true, false);
    for redirect in &command.redirects {
        match redirect {
            Redirect::File { stream: Stream::Out, .. } => out = false,
            Redirect::File { stream: Stream::Err, .. } => err = false,
            Redirect::Join { stream: Stream::Out } => out = err,
            Redirect::Join { stream: Stream::Err } => err = out,
            Redirect::Stdin(_) => {}
        }
    }
    let is_listed = command.value("filetype").is_none_or(|kind| kind == "asm")
        && command.value("o").is_none_or(|path| path == "-");
    (out && is_listed, err)
}

impl<'s> Mapper<'s> {
    /// `is_in_order` says that the statements are, and will stay, those of the file on disk.
    /// `producer` is not empty.
    pub fn new(
        source: &'s Source<'s>,
        checker: usize,
        producer: &[Command],
        is_in_order: bool,
    ) -> Self {
        let mut pipeline = producer.to_vec();
        pipeline[0].words.retain(|word| !paths::is_test(word));
        pipeline[0].redirects.retain(|redirect| !matches!(redirect, Redirect::Stdin(_)));
        let disassembles = disassembles(&pipeline[0]);
        let may_be_one_to_one = is_in_order
            && source.statements.iter().all(|statement| statement.kind != Kind::Other)
            && pipeline.iter().all(|c| !c.is_negated() && piped_streams(c) == (true, false))
            && (!disassembles || pipeline[0].has("show-encoding"));
        let method = Method::AsWritten;
        let mut mapper = Self { source, checker, pipeline, disassembles, method, printed: None };
        if !may_be_one_to_one {
            mapper.method = mapper.method_with_own_input();
        }
        mapper
    }

    fn method_with_own_input(&self) -> Method {
        match &self.pipeline[1..] {
            [] if !self.disassembles => Method::Marked,
            // Their messages count the lines of another text.
            later if later.iter().any(|command| piped_streams(command).1) => Method::Alone,
            _ => Method::Probed,
        }
    }

    /// What must run next. Nothing, once the answer is known.
    pub fn invocations(&self) -> Vec<Invocation> {
        let run = |pipeline: &[Command], stdin: String| Invocation::Commands {
            checker: self.checker,
            pipeline: pipeline.to_vec(),
            stdin,
        };
        // Under `not`, a part of the test must fail as the whole does.
        let run_part = |statements: &[usize]| {
            let end = if self.pipeline[0].is_negated() { FAILING_LINE } else { "" };
            run(&self.pipeline, self.input_of(statements).text + end)
        };
        match &self.method {
            _ if self.printed.is_some() => Vec::new(),
            Method::AsWritten => vec![Invocation::Input(self.checker)],
            Method::Marked => vec![run(&self.pipeline, self.input().text)],
            Method::Probed => {
                let redirects = vec![Redirect::Join { stream: Stream::Err }];
                vec![run(&[Command { redirects, ..self.pipeline[0].clone() }], self.input().text)]
            }
            Method::Separated(separator) => {
                vec![run(&self.pipeline, self.input().text), run_part(separator)]
            }
            Method::Alone => (0..self.count()).map(|index| run_part(&[index])).collect(),
        }
    }

    /// How many [`Self::invocations`] there are, which is much cheaper to tell.
    pub fn invocation_count(&self) -> usize {
        match self.method {
            _ if self.printed.is_some() => 0,
            Method::AsWritten | Method::Marked | Method::Probed => 1,
            Method::Separated(_) => 2,
            Method::Alone => self.count(),
        }
    }

    /// Takes the outputs of [`Self::invocations`].
    pub fn accept(&mut self, outputs: &[&str]) {
        let result = match (&self.method, outputs) {
            _ if self.printed.is_some() => return,
            (Method::AsWritten, [output]) => {
                let across_lines = || bytes::across_lines(self.source, output);
                (self.one_to_one(output).or_else(|| self.disassembles.then(across_lines)?))
                    .ok_or_else(|| self.method_with_own_input())
            }
            (Method::Marked, [output]) => Ok(self.by_marks(output)),
            (Method::Probed, [output]) => self.by_messages(output),
            (Method::Separated(_), [output, separator]) => {
                self.by_separator(output, separator).ok_or(Method::Alone)
            }
            _ => Ok(outputs.iter().enumerate().map(|(i, output)| self.alone(i, output)).collect()),
        };
        match result {
            Ok(printed) => self.printed = Some(printed),
            Err(method) => self.method = method,
        }
    }

    fn count(&self) -> usize {
        self.source.statements.len()
    }

    fn is_instruction(&self, statement: usize) -> bool {
        self.source.statements[statement].kind == Kind::Instruction
    }

    fn push_statement(&self, input: &mut Input, statement: usize) {
        for row in self.source.statements[statement].rows.clone() {
            input.push(&self.source.rows[row].text, Some(row));
        }
        if self.disassembles {
            input.push(BYTES_BREAK, None);
        }
    }

    fn input_of(&self, statements: &[usize]) -> Input {
        let mut input = Input::default();
        statements.iter().for_each(|&statement| self.push_statement(&mut input, statement));
        input
    }

    /// All statements, with the method's mark before each and after the last.
    fn input(&self) -> Input {
        let mut input = Input::default();
        for statement in 0..=self.count() {
            match &self.method {
                Method::Marked => input.push(&format!("{MARK} {MARK_SYMBOL}{statement}"), None),
                Method::Separated(separator) => {
                    let separator = self.input_of(separator);
                    separator.text.lines().for_each(|line| input.push(line, None));
                }
                _ => {}
            }
            if statement < self.count() {
                self.push_statement(&mut input, statement);
            }
        }
        input
    }

    /// Gives each statement its messages, and returns the listing too.
    fn distribute_messages(&self, output: &str, input: &Input) -> (Vec<Printed>, String) {
        let (messages, listing) = take_messages(output);
        let mut printed = vec![Printed::default(); self.count()];
        for message in messages {
            if let Some(row) = message.line.and_then(|line| *input.rows.get(line)?) {
                let statement = self.source.statements.partition_point(|s| s.rows.end <= row);
                printed[statement].messages.push(Message { line: Some(row), ..message });
            }
        }
        (printed, listing)
    }

    fn one_to_one(&self, listing: &str) -> Option<Vec<Printed>> {
        let statements: Vec<_> = (0..self.count()).filter(|&s| self.is_instruction(s)).collect();
        let mut printed = vec![Printed::default(); self.count()];
        pair_up(&mut printed, &statements, listing)?;
        // A line without an instruction and one with two would make the numbers equal too.
        let has_other_length = |&statement: &usize| {
            let written = bytes::of_statement(self.source, &self.source.statements[statement]);
            let encoded = printed[statement].lines.iter().find_map(|l| bytes::encoded(&l.text));
            encoded.map(|encoded| encoded.len()) != Some(written.count())
        };
        let has_slipped = self.disassembles && statements.iter().any(has_other_length);
        (!has_slipped).then_some(printed)
    }

    fn by_marks(&self, output: &str) -> Vec<Printed> {
        let (mut printed, listing) = self.distribute_messages(output, &self.input());
        let mut current = None;
        for line in lines(&listing).filter(|line| !line.trim().is_empty()) {
            match line.split_once(MARK_SYMBOL) {
                Some((_, number)) => current = number.trim().parse::<usize>().ok(),
                None => {
                    if let Some(statement) = current.and_then(|index| printed.get_mut(index)) {
                        statement.lines.push(Listed::new(line));
                    }
                }
            }
        }
        printed
    }

    fn by_messages(&self, output: &str) -> Result<Vec<Printed>, Method> {
        let (mut printed, listing) = self.distribute_messages(output, &self.input());
        let is_accepted = |&s: &usize| self.is_instruction(s) && printed[s].messages.is_empty();
        let accepted: Vec<usize> = (0..self.count()).filter(is_accepted).collect();
        let (has_listing, has_messages) = piped_streams(&self.pipeline[0]);
        // Each accepted line prints something, so with equal numbers each prints one instruction.
        if self.pipeline.len() == 1
            && (!has_listing
                || (has_messages && accepted.is_empty())
                || pair_up(&mut printed, &accepted, &listing).is_some())
        {
            if !has_messages {
                printed.iter_mut().for_each(|statement| statement.messages.clear());
            }
            return Ok(printed);
        }
        let (Some(&first), Some(&last)) = (accepted.first(), accepted.last()) else {
            return Err(Method::Alone);
        };
        // No end of `A A B` is also its start, so a neighbour that prints A or B cannot shift it.
        Err(Method::Separated([first, first, last]))
    }

    fn by_separator(&self, output: &str, separator: &str) -> Option<Vec<Printed>> {
        let (mut printed, listing) = self.distribute_messages(output, &self.input());
        let (_, separator) = take_messages(separator);
        let separator: Vec<&str> = output::checked_lines(&separator).collect();
        let lines: Vec<&str> = output::checked_lines(&listing).collect();
        let starts: Vec<usize> = (0..lines.len())
            .filter(|&at| !separator.is_empty() && lines[at..].starts_with(&separator))
            .collect();
        if starts.len() != self.count() + 1 {
            return None;
        }
        for (statement, pair) in printed.iter_mut().zip(starts.windows(2)) {
            let own = lines.get(pair[0] + separator.len()..pair[1])?;
            statement.lines = own.iter().map(|line| Listed::new(line)).collect();
        }
        Some(printed)
    }

    fn alone(&self, statement: usize, output: &str) -> Printed {
        let (mut messages, listing) = take_messages(output);
        let rows = &self.source.statements[statement].rows;
        for message in &mut messages {
            message.line = message.line.map(|line| rows.start.saturating_add(line));
        }
        messages.retain(|message| message.line.is_some_and(|row| rows.contains(&row)));
        Printed { messages, lines: output::checked_lines(&listing).map(Listed::new).collect() }
    }
}

/// Gives each of these statements one instruction of the listing, if there are as many.
fn pair_up(printed: &mut [Printed], statements: &[usize], listing: &str) -> Option<()> {
    let instructions = output::instructions(listing).filter(|all| all.len() == statements.len())?;
    for (&statement, lines) in statements.iter().zip(instructions) {
        printed[statement].lines = lines.into_iter().map(Listed::new).collect();
    }
    Some(())
}
