mod expressions;
mod limits;
mod render;

use super::{Dialect, Parser, Query};
use crate::ast::{Declaration, Function, Item, StmtKind, TranslationUnit};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// Paragraphs of a title, code after `<`, and its tree after `>`.
const CASES: &str = include_str!("cases.txt");

struct Case {
    title: &'static str,
    dialect: Dialect,
    code: String,
    tree: String,
}

fn cases() -> Vec<Case> {
    let read = |paragraph: &'static str| {
        let part = |mark| {
            paragraph.lines().filter_map(|it| it.strip_prefix(mark)).collect::<Vec<_>>().join(" ")
        };
        let title = paragraph.lines().next().unwrap();
        let dialect = if title.starts_with("opencl") { Dialect::OpenCl } else { Dialect::Cpp };
        let (mut code, mut tree) = (part("< "), part("> "));
        if title.contains("body:") {
            (code, tree) = (format!("void f() {{ {code} }}"), format!("fn f() void {{{tree}}};"));
        }
        Case { title, dialect, code, tree }
    };
    CASES.split("\n\n").map(read).collect()
}

fn shown(parser: &Parser, code: &str, dialect: Dialect) -> String {
    let tree = render::items(&parser.parse(code, dialect).items);
    tree.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn declarations(unit: &TranslationUnit, index: usize) -> (u32, &std::sync::Arc<[Declaration]>) {
    match &unit.items[index] {
        Item::Declarations { offset, declarations } => (*offset, declarations),
        other => panic!("{other:?}"),
    }
}

fn function(unit: &TranslationUnit, index: usize) -> &Function {
    match &declarations(unit, index).1[0] {
        Declaration::Function(function) => function,
        other => panic!("{other:?}"),
    }
}

#[test]
fn each_case_gives_its_tree() {
    for Case { title, dialect, code, tree } in cases() {
        assert_eq!(shown(&Parser::default(), &code, dialect), tree, "{title}");
    }
}

#[test]
fn a_body_with_damage_reads_as_it_does_without() {
    for Case { title, dialect, code, tree } in
        cases().iter().filter(|it| it.title.contains("body:"))
    {
        let damaged = shown(&Parser::default(), &code.replacen('{', "{ ?;", 1), *dialect);
        assert_eq!(damaged, tree.replacen('{', "{DAMAGED; ", 1), "{title}");
    }
}

#[test]
fn spans_count_from_the_declaration_and_take_in_its_specifiers() {
    let text =
        "int a;\n  static __global__ void k(const float *p) { __shared__ int s; (p[0]) + 1; }";
    let unit = Parser::default().parse(text, Dialect::Cpp);
    let at = |span: crate::Span| &text[span.shifted(declarations(&unit, 1).0).range()];
    let kernel = function(&unit, 1);
    assert_eq!(at(kernel.span), text[7..].trim());
    assert_eq!((at(kernel.name.span), at(kernel.parameters[0].ty.span)), ("k", "float"));
    let body = kernel.body.as_ref().unwrap();
    assert_eq!(body.text(), at(body.span));
    let StmtKind::Block(statements) = &body.statement().kind else { panic!() };
    assert_eq!(
        statements.iter().map(|it| at(it.span)).collect::<Vec<_>>(),
        ["__shared__ int s;", "(p[0]) + 1;"]
    );
}

#[test]
fn an_edit_parses_only_its_own_declaration() {
    let parser = Parser::default();
    let before = parser.parse("int a; void f() {}", Dialect::Cpp);
    let after = parser.parse("long a; void f() {}", Dialect::Cpp);
    let is_shared =
        |at| std::sync::Arc::ptr_eq(declarations(&before, at).1, declarations(&after, at).1);
    assert_eq!([0, 1].map(is_shared), [false, true]);
}

#[test]
fn one_text_is_read_by_the_types_of_each_file() {
    let parser = Parser::default();
    let last = |head| shown(&parser, &format!("{head} int y = (n) - 1;"), Dialect::Cpp);
    assert!(last("typedef int n;").ends_with("((Negate 1) as n);"));
    assert!(last("int n;").ends_with("(n Sub 1);"));
}

#[test]
fn a_query_gives_spans_in_the_whole_text() {
    let text = "int a = f(1); namespace n { void k() { g(2); } }";
    let query = Query::new("(call_expression function: _ @callee)", Dialect::Cpp).unwrap();
    let matches = query.matches(text, |span| span.start > 0);
    let found: Vec<_> =
        matches.iter().flatten().map(|it| (&*it.name, &text[it.span.range()])).collect();
    assert_eq!(found, [("callee", "g")]);
    assert!(Query::new("(no_such_node)", Dialect::OpenCl).is_err());
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 400,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn an_edited_text_parses_alike_with_a_warm_cache(
        (first, second) in any::<(prop::sample::Index, prop::sample::Index)>(),
        cuts in any::<[prop::sample::Index; 3]>(),
        length in 0..24_usize,
    ) {
        let cases = cases();
        let (case, other) = (first.get(&cases), &second.get(&cases).code);
        let [at, from, end] = cuts;
        let (at, from) = (at.index(case.code.len()), from.index(other.len()));
        let inserted = &other[from..other.len().min(from + length)];
        let edited = [&case.code[..at], inserted, &case.code[at..]].concat();
        let parser = Parser::default();
        shown(&parser, &case.code, case.dialect);
        for text in [&edited, &edited[..end.index(edited.len())]] {
            let whole = |parser: &Parser| format!("{:?}", parser.parse(text, case.dialect));
            prop_assert_eq!(whole(&parser), whole(&Parser::default()));
        }
    }
}
