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

    fn with(mut self, old: &str, new: &str) -> Self {
        assert!(self.text.contains(old), "{old}");
        self.text = self.text.replacen(old, new, 1);
        self
    }

    fn after(&self, policy: Policy) -> Self {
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

    fn header(&self) -> String {
        self.lists().iter().map(|list| list.join(",")).collect::<Vec<_>>().join(" ")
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

fn header(policy: Policy, runs: &[&str], functions: &[(&str, usize)]) -> String {
    Case::new(runs, functions).after(policy).header()
}

#[test]
fn a_fix_adds_one_prefix_to_each_run_line_that_needs_one() {
    let runs = ["-mcpu=tahiti|GCN,SI", "-mcpu=fiji|GCN", "-mcpu=gfx900|GCN", "-mcpu=gfx1010|GCN"];
    assert_eq!(
        header(Policy::Fix, &runs, &[("aaaa", 5), ("abbc", 5), ("aaab", 5)]),
        "GCN,SI GCN,GFX89 GCN,GFX89 GCN,GFX10"
    );
    assert_eq!(header(Policy::Fix, &runs, &[("aaaa", 5)]), "GCN,SI GCN GCN GCN");
}

#[test]
fn an_unwritten_check_is_spelt_out_only_if_it_keeps_a_block() {
    let runs = ["-mcpu=fiji|", "-mcpu=gfx900|"];
    assert_eq!(header(Policy::Fix, &runs, &[("aa", 5), ("ab", 5)]), "CHECK,GFX8 CHECK,GFX9");
    assert_eq!(header(Policy::Fix, &runs, &[("ab", 5)]), "GFX8 GFX9");
}

#[test]
fn a_run_line_with_two_blocks_is_put_right() {
    assert_eq!(header(Policy::Fix, &["|BASE", "-O3|OPT,BASE"], &[("aa", 5)]), "BASE BASE,OPT");
    let crossing = ["-mcpu=fiji|AB", "-mcpu=gfx900|AB,BC", "-mcpu=gfx1010|BC"];
    assert_eq!(header(Policy::Fix, &crossing, &[("aaa", 5)]), "GCN,AB GCN,AB,BC GCN,BC");
}

#[test]
fn a_new_prefix_must_earn_its_place() {
    let runs = ["-mcpu=fiji|VI", "-mcpu=gfx900|GFX9", "-mcpu=gfx1010|GFX10"];
    assert_eq!(header(SHARE, &runs, &[("aab", 9)]), "VI GFX9 GFX10");
    assert_eq!(header(SHARE, &runs, &[("aab", 10)]), "GFX89,VI GFX89,GFX9 GFX10");
    let never = Policy::Share { min_saving: usize::MAX, drop_unused: false };
    assert_eq!(header(never, &runs, &[("aab", 1000)]), "VI GFX9 GFX10");
}

#[test]
fn groups_may_cross_while_no_function_falls_into_both() {
    let runs = ["-mcpu=hawaii|A", "-mcpu=fiji|B", "-mcpu=gfx900|C"];
    let crossing = [("aab", 20), ("abb", 20)];
    assert_eq!(header(SHARE, &runs, &crossing), "GFX78,A GFX78,GFX89,B GFX89,C");
    let shielded = Case::new(&runs, &[crossing[0], crossing[1], ("aaa", 1)]).after(SHARE);
    assert_eq!(shielded.header(), "GCN,GFX78,A GCN,GFX78,GFX89,B GCN,GFX89,C");
}

#[test]
fn names_come_from_the_families_the_test_and_the_flags() {
    let x86 = "-mtriple=x86_64 -mattr";
    for (runs, letters, name) in [
        ("-mcpu=gfx1010|A;-mcpu=gfx1100|B;-mcpu=gfx900|C", "aab", "GFX10PLUS"),
        ("-mcpu=gfx900|VEGA;-mcpu=gfx1100|GFX11;-mcpu=gfx1010|C", "aab", "VEGA_GFX11"),
        ("-mcpu=fiji|VI-SDAG;-mcpu=fiji -global-isel|VI-GISEL;-mcpu=gfx900|C", "aab", "VI"),
        ("-mcpu=gfx900|GFX9;-mcpu=gfx900 -O0|B;-mcpu=fiji|C", "aab", "GFX900"),
        (
            "-mcpu=fiji|A;-mcpu=gfx900|B;-mcpu=gfx900 -global-isel|C;-mcpu=gfx1010|D",
            "aabc",
            "GFX89-SDAG",
        ),
        ("-O0 -mcpu=fiji|CHECK-A;-O0 -mcpu=gfx900|CHECK-B;-mcpu=fiji|CHECK-C", "aab", "CHECK-O0"),
        (&format!("{x86}=+avx|A;{x86}=+avx2|B;{x86}=+avx512f|C"), "aab", "AVX1OR2"),
        ("-mtriple=ve -mattr=+vpu|A;-mtriple=ve -mattr=+vpu -O3|B;-mtriple=ve|C", "aab", "VPU"),
    ] {
        let runs: Vec<&str> = runs.split(';').collect();
        assert_eq!(Case::new(&runs, &[(letters, 500)]).after(SHARE).lists()[0][0], name);
    }
}

#[test]
fn a_name_that_the_test_uses_falsely_is_not_built_on() {
    let runs = ["-mcpu=fiji|GFX9-A", "-mcpu=tonga -O0|GFX9-B", "-mcpu=gfx1010|C"];
    assert_eq!(header(SHARE, &runs, &[("aab", 50)]), "GFX8,GFX9-A GFX8,GFX9-B C");
}

#[test]
fn a_new_name_wakes_no_directive_and_takes_no_disabled_line_s_prefix() {
    let case = Case::new(&["-mcpu=fiji|A", "-mcpu=gfx900|A"], &[("ab", 5)]);
    let case = case.with("target", "; see GFX8: x\n; XUN: FileCheck --check-prefix=GFX9\ntarget");
    assert_eq!(case.after(Policy::Fix).header(), "A,FIJI A,GFX900");
}

#[test]
fn the_name_of_a_dead_block_is_free_if_that_block_will_be_replaced() {
    let case = Case::new(&["-mcpu=fiji|A", "-mcpu=gfx900|A"], &[("ab", 5)]);
    let case = case
        .with("define void @f0() {", "; GFX9-LABEL: f0:\ndefine void @f0() {\n; GFX8-LABEL: f0:");
    assert_eq!(case.after(Policy::Fix).header(), "A,GFX8 A,GFX900");
    assert_eq!(case.after(SHARE).header(), "A,GFX8 A,GFX9");
}

#[test]
fn no_block_moves_to_or_from_a_prefix_that_another_run_line_reads() {
    let runs = ["-mcpu=fiji|A", "-mcpu=gfx900|B", "-filetype=obj|A"];
    assert_eq!(header(SHARE, &runs, &[("aa", 50)]), "A B A");
    let runs = ["-mcpu=fiji|A,ALL", "-mcpu=gfx900|B,ALL", "-filetype=obj|ALL"];
    assert_eq!(header(DROP, &runs, &[("aa", 50), ("ab", 5)]), "GCN,A,ALL GCN,B,ALL ALL");
}

#[test]
fn a_run_line_whose_prefixes_stand_in_a_define_is_left_out() {
    let case = Case::new(&["-mcpu=fiji|A", "-mcpu=gfx900|B", "-mcpu=gfx1010|%{c}"], &[("aaa", 50)]);
    let case = case.with("; RUN", "; DEFINE: %{c} = C\n; RUN");
    assert_eq!(case.after(SHARE).header(), "GFX89,A GFX89,B C");
}

#[test]
fn a_spare_prefix_goes_with_its_blocks_unless_a_person_wrote_under_it() {
    let blocks = "@f0() {\n; A-LABEL: f0:\n;\n; B-LABEL: f0:\n}\n; B-NOT: x\n";
    let case = Case::new(&["-mcpu=fiji|A", "-mcpu=gfx900|B"], &[("aa", 50)]);
    let case = case.with("@f0() {\n}\n", blocks);
    assert_eq!(case.after(SHARE).header(), "GCN,A GCN,B");
    for dropped in [case.after(DROP), case.in_mir().after(SHARE)] {
        assert_eq!(dropped.header(), "GCN GCN,B");
        assert!(dropped.text.ends_with("{\n; B-LABEL: f0:\n}\n; B-NOT: x\n"), "{}", dropped.text);
    }
}

#[test]
fn with_blocks_at_the_end_a_run_line_keeps_one_usable_prefix() {
    let runs = ["-mcpu=fiji|ALL", "-mcpu=gfx900|ALL", "-mcpu=gfx1010|ALL"];
    let mut case = Case::new(&runs, &[("aaa", 50), ("aab", 50)]);
    case.placement.blocks_at_end = true;
    for policy in [Policy::Fix, SHARE] {
        assert_eq!(case.after(policy).header(), "GFX89 GFX89 GFX10");
    }
}

#[test]
fn only_share_removes_dead_blocks() {
    let case = Case::new(&["|A"], &[("a", 5)]);
    let live = case.clone().with("{\n", "{\n; A-LABEL: f0:\n");
    let dead =
        case.with("{\n", "{\n; X-LABEL: f0:\n;\n; A-LABEL: f0:\n;\n; Y-LABEL: f0:\n; Y: y\n");
    assert_eq!(dead.after(SHARE).text, live.text);
    assert_eq!(dead.after(Policy::Fix).text, dead.text);
}

#[test]
fn too_many_run_lines_are_left_alone() {
    let case = |count| Case::new(&vec!["|A"; count], &[("a".repeat(count - 1) + "b", 5)]);
    assert!(case(limits::SOLVED_RUN_LINES).after(SHARE).has_one_block_each());
    let large = case(limits::SOLVED_RUN_LINES + 1);
    assert_eq!(large.after(SHARE).text, large.text);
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
        let after = before.after(policy);
        prop_assert!(after.has_one_block_each(), "{}", after.text);
        prop_assert_eq!(&after.after(policy).text, &after.text);
        prop_assert!(!before.has_one_block_each() || after.check_lines() <= before.check_lines());
        let (old, new) = (before.lists(), after.lists());
        for name in names(&new) {
            let carriers = |lists| RunSet::matching(lists, |list: &Vec<_>| list.iter().any(|n| n == name));
            prop_assert!(is_valid_name(name));
            prop_assert!(carriers(&old).is_empty() || carriers(&old) == carriers(&new), "{name}");
        }
    }

    #[test]
    fn a_fix_moves_no_block_unless_a_run_line_had_two(before in any_case()) {
        let [old, new] = [before.blocks(), before.after(Policy::Fix).blocks()].map(|b| b.concat());
        if old.iter().all(|blocks| blocks.len() <= 1) {
            prop_assert!(old.iter().zip(&new).all(|(old, new)| old.is_empty() || old == new));
        }
    }
}
