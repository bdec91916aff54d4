use super::Project;
use crate::preprocess::{HeaderCache, Limit};

fn limit(main: &str, headers: &[(&str, &str)]) -> Limit {
    Project::new(main, headers).run(&HeaderCache::default()).err().expect("within limits").limit
}

#[test]
fn a_macro_that_doubles_forty_times() {
    let chain: String = (0..40).map(|n| format!("#define M{} M{n} M{n}\n", n + 1)).collect();
    assert_eq!(limit(&format!("{chain}M40"), &[]), Limit::ExpansionTokens);
    let calls = format!("{}x{}", "D(".repeat(40), ")".repeat(40));
    assert_eq!(limit(&format!("#define D(x) x x\n{calls}"), &[]), Limit::ExpansionTokens);
    let pastes = "#define P(x) x##x\n#define D(x) P(x)\n";
    assert_eq!(limit(&format!("{pastes}{calls}"), &[]), Limit::ExpansionTokens);
}

#[test]
fn a_long_token_that_doubles_in_a_condition() {
    let chain: String = (0..20).map(|n| format!("#define M{} M{n} M{n}\n", n + 1)).collect();
    let text = format!("#define M0 \"{}\"\n{chain}#if M20", "x".repeat(100_000));
    assert_eq!(limit(&text, &[]), Limit::ExpansionTokens);
}

#[test]
fn a_file_that_includes_itself_twice() {
    assert_eq!(limit(&"#include \"main.cu\"\n".repeat(2), &[]), Limit::IncludeDepth);
}

#[test]
fn headers_that_each_include_the_next_twice() {
    let header = |n| (format!("/p/{n}.h"), format!("#include \"{}.h\"\n", n + 1).repeat(2));
    let headers: Vec<_> = (0..40).map(header).collect();
    let headers: Vec<_> = headers.iter().map(|(path, text)| (&**path, &**text)).collect();
    assert_eq!(limit("#include \"0.h\"", &headers), Limit::Includes);
}

#[test]
fn deep_nesting() {
    let nested = |open: &str, depth| format!("{}1{}", open.repeat(depth), ")".repeat(depth));
    assert_eq!(limit(&nested("(", 200_000), &[]), Limit::BracketNesting);
    assert_eq!(limit(&format!("#if {}", nested("(", 200_000)), &[]), Limit::ConditionNesting);
    let calls = |depth| format!("#define F(x) x\n{}", nested("F(", depth));
    assert_eq!(limit(&calls(300), &[]), Limit::ArgumentNesting);
    assert_eq!(limit(&calls(200_000), &[]), Limit::ExpansionTokens);
    let chain: String = (0..2000).map(|n| format!("#define M{} M{n}\n", n + 1)).collect();
    assert_eq!(limit(&format!("{chain}M2000"), &[]), Limit::MacroNesting);
}
