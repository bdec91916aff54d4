use super::{declarations, shown};
use crate::ast::{Declaration, ExprKind};
use crate::parse::{Dialect, MAX_NESTING, Parser};

/// Code that nests `depth` levels, in each way that code can.
fn nestings(depth: usize) -> Vec<String> {
    let body = |code: String| format!("void f() {{ {code} }}");
    let around =
        |open: &str, inside: &str, close: &str| open.repeat(depth) + inside + &close.repeat(depth);
    vec![
        body(format!("x = {};", around("(", "1", ")"))),
        body(format!("x = {};", around("a + ", "1", ""))),
        body(format!("x = {};", around("- ", "1", ""))),
        body(format!("x = {};", around("", "a", "[0]"))),
        body(format!("x = {};", around("a ? b : ", "c", ""))),
        body(format!(
            "x = {}1{};",
            "(".repeat(depth / 10),
            format!("{})", " + a".repeat(10)).repeat(depth / 10)
        )),
        body(around("{", "", "}")),
        body(around("if (a) b; else ", "c;", "")),
        body(around("if (a) { b; } else ", "c;", "")),
        body(around("for (;;) ", ";", "")),
        format!("int {}p;", "* ".repeat(depth)),
        format!("{} v;", around("V<", "int", " >")),
        around("struct S { ", "", "};"),
        around("namespace n { ", "", "}"),
    ]
}

fn on_a_large_stack(test: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new().stack_size(64 << 20).spawn(test).unwrap().join().unwrap();
}

#[test]
fn nesting_within_the_limit_is_read() {
    on_a_large_stack(|| {
        for code in nestings(MAX_NESTING / 2 - 10) {
            let parser = Parser::default();
            assert!(parser.parse(&code, Dialect::Cpp).too_deep.is_empty(), "{code:.40}");
            assert!(!shown(&parser, &code, Dialect::Cpp).contains("DAMAGED"), "{code:.40}");
        }
    });
}

#[test]
fn nesting_past_the_limit_is_reported_and_costs_nothing_else() {
    on_a_large_stack(|| {
        for code in nestings(MAX_NESTING * 3) {
            let (parser, code) = (Parser::default(), code + " int after;");
            assert_eq!(parser.parse(&code, Dialect::Cpp).too_deep.len(), 1, "{code:.40}");
            assert!(shown(&parser, &code, Dialect::Cpp).ends_with("after: int;"), "{code:.40}");
        }
    });
}

#[test]
fn endless_chains_are_refused_unparsed() {
    for code in nestings(MAX_NESTING * 10).iter().filter(|code| !code.starts_with("namespace")) {
        let unit = Parser::default().parse(code, Dialect::Cpp);
        assert_eq!(unit.too_deep.len(), 1, "{code:.40}");
        assert!(matches!(declarations(&unit, 0).1[..], [Declaration::Damaged { .. }]));
    }
}

#[test]
fn a_long_table_keeps_its_shape() {
    let text = format!("int t[][2] = {{ {} }};", "{ 7, -1 }, ".repeat(5000));
    let unit = Parser::default().parse(&text, Dialect::OpenCl);
    let Declaration::Variable(table) = &declarations(&unit, 0).1[0] else { panic!() };
    let ExprKind::List(rows) = &table.initializer.as_ref().unwrap().kind else { panic!() };
    let ExprKind::List(last) = &rows[4999].kind else { panic!() };
    assert_eq!((rows.len(), last.len()), (5000, 2));
    assert!(matches!(&last[0].kind, ExprKind::Number(text) if text == "7"));
    assert_eq!(&text[last[1].span.range()], "-1");
}

#[test]
fn edits_do_not_pile_up_and_open_files_are_kept() {
    let parser = Parser::default();
    let open = parser.parse("int kept;", Dialect::OpenCl);
    for edit in 0..1000 {
        parser.parse(&format!("int a = {edit};"), Dialect::OpenCl);
        assert!(parser.cache.len() < 140);
    }
    let again = parser.parse("int kept;", Dialect::OpenCl);
    assert!(std::sync::Arc::ptr_eq(declarations(&open, 0).1, declarations(&again, 0).1));
}
