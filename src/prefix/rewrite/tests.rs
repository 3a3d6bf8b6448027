use std::sync::LazyLock;

use proptest::prelude::*;

use super::*;
use crate::prefix::FunctionAgreement;
use crate::prefix::assign::{Order, PrefixTable};
use crate::prefix::families::{FamilySource, is_valid_name};

const SHARE: Policy = Policy::Share { min_saving: 10, drop_unused: false };
const DROP: Policy = Policy::Share { min_saving: 10, drop_unused: true };

/// A test whose functions are `f0`, `f1` and so on, with what its RUN lines print for them.
#[derive(Clone, Debug)]
struct Case {
    text: String,
    agreement: Agreement,
    placement: Placement,
}

impl Case {
    /// A RUN line is `llc's flags|prefixes`. A function has a letter for each generated RUN line,
    /// equal where they agree and `-` where one lacks it, and then the length of a block.
    fn new(runs: &[impl AsRef<str>], functions: &[(impl AsRef<str>, usize)]) -> Self {
        let mut text = String::new();
        for (flags, prefixes) in runs.iter().filter_map(|run| run.as_ref().split_once('|')) {
            let flag = if prefixes.is_empty() { "" } else { " --check-prefixes=" };
            text += &format!("; RUN: llc {flags} < %s | FileCheck %s{flag}{prefixes}\n");
        }
        text += "target triple = \"amdgcn\"\n";
        let mut agreement = Agreement::default();
        for (index, (letters, lines)) in functions.iter().enumerate() {
            text += &format!("define void @f{index}() {{\n}}\n");
            let body = |letter: u8| letter.checked_sub(b'a').map(usize::from);
            let bodies: Vec<_> = letters.as_ref().bytes().map(body).collect();
            agreement.checkers = (0..bodies.len()).collect();
            agreement.functions.push(FunctionAgreement { bodies, lines: vec![*lines; 26] });
        }
        Self { text, agreement, placement: Placement { has_trailer: true, ..Placement::default() } }
    }

    fn in_mir(mut self) -> Self {
        (self.agreement.order, self.placement.has_trailer) = (Order::MostUsedFirst, false);
        self
    }

    fn after(&self, policy: &Policy) -> Self {
        static SOURCE: LazyLock<FamilySource> = LazyLock::new(FamilySource::default);
        let families = SOURCE.for_test("t.ll".as_ref()).unwrap();
        let test = Test::read("t.ll", &self.text).unwrap();
        let replaced = test.file.functions.iter().flat_map(|f| f.span.clone()).collect();
        let placement = Placement { replaced, ..self.placement.clone() };
        let text = rewrite(&test, &self.agreement, &placement, &families, policy).unwrap().text;
        Self { text: text.unwrap_or_else(|| self.text.clone()), ..self.clone() }
    }

    fn lists(&self) -> Lists {
        Test::read("t.ll", &self.text).unwrap().checkers.into_iter().map(|c| c.prefixes).collect()
    }

    /// For each function and RUN line, the prefixes under which LLVM's scripts write it a block.
    fn blocks(&self) -> Vec<Vec<Vec<String>>> {
        let lists = self.lists();
        let lists = lists.iter().map(|list| list.iter().map(String::as_str));
        let table = PrefixTable::new(lists, self.agreement.order);
        let of_function = |function: &FunctionAgreement| {
            let agree = |runs: &Vec<usize>| {
                let first = function.bodies[runs[0]];
                first.is_some() && runs.iter().all(|&run| function.bodies[run] == first)
            };
            let chosen = table.first_usable(&table.runs.iter().map(agree).collect::<Vec<_>>());
            let of_run = |list: &Vec<usize>| {
                let own = list.iter().filter(|prefix| chosen.contains(prefix));
                own.map(|&prefix| table.names[prefix].to_owned()).collect()
            };
            table.of_run.iter().map(of_run).collect()
        };
        self.agreement.functions.iter().map(of_function).collect()
    }

    fn check_lines(&self) -> usize {
        let count = |blocks: &Vec<Vec<String>>| names(blocks).len();
        let functions = self.blocks().into_iter().zip(&self.agreement.functions);
        functions.map(|(blocks, function)| count(&blocks) * function.lines[0]).sum()
    }

    fn has_one_block_each(&self) -> bool {
        self.blocks().iter().zip(&self.agreement.functions).all(|(blocks, function)| {
            blocks.iter().map(Vec::len).eq(function.bodies.iter().map(|body| body.iter().len()))
        })
    }
}

/// The lists after the last RUN lines, which are copies of these, are given their prefixes.
fn with_copies(runs: &[&str], sources: &[usize], functions: &[(&str, usize)]) -> Vec<String> {
    let pairs = (runs.len() - sources.len()..).zip(sources.iter().copied()).collect();
    let lists = Case::new(runs, functions).after(&Policy::Copies(pairs)).lists();
    lists.iter().map(|list| list.join(",")).collect()
}

#[test]
fn a_copy_shares_under_a_true_name_and_moves_no_block() {
    for (prefixes, functions, old, new) in [
        ("GFX11", &[("ab", 20)][..], "GFX11", "GFX12"),
        ("GFX11", &[("aa", 3)], "GFX11", "GFX12"),
        ("GFX11-ERR", &[("aa", 20), ("ab", 5)], "GFX11-ERR", "GFX12-ERR"),
        ("GFX11", &[("aa", 3), ("ab", 20)], "GFX11", "GFX12"),
        ("GFX10PLUS", &[("aa", 20)], "GFX10PLUS", "GFX10PLUS"),
        ("CHECK", &[("ab", 20)], "CHECK", "GFX12"),
        ("CHECK", &[("aa", 20), ("ab", 5)], "CHECK", "GFX12"),
        ("SDAG", &[("aa", 20), ("ab", 5)], "SDAG", "GFX12"),
    ] {
        let runs = ["gfx1100", "gfx1200"].map(|cpu| format!("-mcpu={cpu}|{prefixes}"));
        assert_eq!(with_copies(&[&runs[0], &runs[1]], &[0], functions), [old, new]);
    }
}

#[test]
fn a_fix_prefers_names_that_say_something() {
    let fixed = |runs: &[&str], letters: &str| -> Vec<String> {
        let lists = Case::new(runs, &[(letters, 5)]).after(&Policy::Fix).lists();
        lists.iter().map(|list| list.join(",")).collect()
    };
    let twins = ["-mcpu=gfx900|GCN", "-mcpu=gfx900|GCN,GFX900", "-mcpu=fiji|GCN,VI"];
    assert_eq!(fixed(&twins, "aab"), ["GCN,GFX900", "GCN,GFX900", "GCN,VI"]);
    let copied = ["-mcpu=gfx1100|GFX11-W32", "-mcpu=gfx1200|GFX11-W32"];
    assert_eq!(fixed(&copied, "ab"), ["GFX11-W32", "GFX12-W32"]);
    assert_eq!(fixed(&copied, "aa"), ["GFX11-W32", "GFX11-W32"]);
    let crossed = ["fiji", "fiji -global-isel", "gfx1100", "gfx1100 -global-isel", "gfx1200"];
    let crossed = crossed.map(|flags| format!("-mcpu={flags}|GCN"));
    let names = fixed(&crossed.each_ref().map(String::as_str), "abbbc");
    assert!(names.iter().all(|name| !name.contains("-OR-")), "{names:?}");
}

#[test]
fn sharing_goes_on_while_dropped_prefixes_make_room_for_more() {
    let runs = [
        "-mcpu=fiji|",
        "-mcpu=gfx1010 -mattr=+real-true16 -O0|C",
        "-mcpu=gfx90a -global-isel -mattr=+real-true16|GFX9,D,C",
        "-mcpu=gfx90a -mattr=+real-true16 -O0|C,D",
        "-mcpu=gfx900|D,CHECK,C",
        "-mcpu=gfx900 -mattr=+real-true16|GCN",
        "-mcpu=gfx900 -global-isel|",
    ];
    let functions = [
        ("aaaaaaa", 2),
        ("bbacaaa", 11),
        ("caccbbb", 10),
        ("aaabaaa", 4),
        ("baababa", 36),
        ("abbabab", 21),
        ("baaaaaa", 5),
    ];
    let shared = Case::new(&runs, &functions).after(&DROP);
    assert_eq!(shared.after(&DROP).text, shared.text);
}

fn any_case() -> impl Strategy<Value = Case> {
    use prop::collection::vec;
    use prop::sample::{select, subsequence};
    let cpu = select(vec!["tahiti", "fiji", "gfx900", "gfx90a", "gfx1010", "gfx1100"]);
    let flags = subsequence(vec!["-global-isel", "-mattr=+real-true16", "-O0"], 0..=2);
    let prefixes = subsequence(vec!["CHECK", "GCN", "GFX9", "A", "A-B", "C", "D"], 0..=3);
    let run = (cpu, flags, prefixes.prop_shuffle()).prop_map(|(cpu, flags, prefixes)| {
        format!("-mcpu={cpu} {}|{}", flags.join(" "), prefixes.join(","))
    });
    (vec(run, 1..9), any::<bool>()).prop_flat_map(|(runs, is_mir)| {
        let letters = vec(select(&b"aaaaaabbbbccd-"[..]), runs.len());
        let function = (letters.prop_map(|l| String::from_utf8(l).unwrap()), 2..40usize);
        vec(function, 1..12).prop_map(move |functions| {
            let case = Case::new(&runs, &functions);
            if is_mir { case.in_mir() } else { case }
        })
    })
}

proptest! {
    #![proptest_config(ProptestConfig { failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn each_function_gets_exactly_one_block_for_each_run_line(
        before in any_case(),
        policy in prop::sample::select(vec![Policy::Fix, SHARE, DROP]),
    ) {
        let after = before.after(&policy);
        prop_assert!(after.has_one_block_each(), "{}", after.text);
        prop_assert_eq!(&after.after(&policy).text, &after.text);
        prop_assert!(!before.has_one_block_each() || after.check_lines() <= before.check_lines());
        let (old, new) = (before.lists(), after.lists());
        for name in names(&new) {
            let carriers = |lists| RunSet::matching(lists, |list: &Vec<_>| list.iter().any(|n| n == name));
            prop_assert!(is_valid_name(name));
            let (was, is) = (carriers(&old), carriers(&new));
            // A fix takes a name off a line that it is false of, and puts one on a line's twin.
            let commands: Vec<_> = before.text.lines().map(|line| line.split('|').next()).collect();
            let is_twin = |run: usize| was.iter().any(|other| commands[other] == commands[run]);
            let may_differ = policy == Policy::Fix
                && (was.is_subset(is) || name == "GFX9")
                && (is - was).iter().all(is_twin);
            prop_assert!(was.is_empty() || was == is || may_differ, "{name}");
        }
    }

    #[test]
    fn a_copy_gets_one_block_of_each_function_and_takes_none_away(
        case in any_case(),
        source in any::<prop::sample::Index>(),
        differs in prop::collection::vec(any::<bool>(), 12),
    ) {
        let mut case = case.after(&Policy::Fix);
        let (old, mut lines) = (case.lists(), Vec::from_iter(case.text.lines().map(str::to_owned)));
        let source = source.index(old.len());
        lines.insert(old.len(), lines[source].replace(" < ", " -mcpu=gfx1200 < "));
        case.text = lines.join("\n");
        case.agreement.checkers.push(old.len());
        for (function, differs) in case.agreement.functions.iter_mut().zip(differs) {
            function.bodies.push(if differs { Some(9) } else { function.bodies[source] });
        }
        let after = case.after(&Policy::Copies(vec![(old.len(), source)]));
        prop_assert!(after.has_one_block_each(), "{}", after.text);
        let new = after.lists();
        prop_assert!(old == new[..old.len()]);
        prop_assert!(!lines[source].contains("gfx9") || new[old.len()].iter().all(|name| name != "GFX9"), "{}", after.text);
    }

    #[test]
    fn a_fix_moves_no_block_unless_a_run_line_had_two(before in any_case()) {
        let [old, new] = [before.blocks(), before.after(&Policy::Fix).blocks()].map(|b| b.concat());
        let is_misnamed = |line: &str| line.contains("GFX9") && !line.contains("gfx9");
        if old.iter().all(|blocks| blocks.len() <= 1) && !before.text.lines().any(is_misnamed) {
            prop_assert!(old.iter().zip(&new).all(|(old, new)| old.is_empty() || old == new));
        }
    }
}
