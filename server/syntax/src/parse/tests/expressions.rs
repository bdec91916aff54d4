//! Random expressions, written with and without needless parentheses, come back as they were built.

use super::shown;
use crate::parse::{Dialect, Parser};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

const PREFIX: u8 = 12;
const POSTFIX: u8 = 13;

const BINARY: &[(&str, &str, u8)] = &[
    ("||", "Or", 2),
    ("&&", "And", 3),
    ("|", "BitOr", 4),
    ("^", "BitXor", 5),
    ("&", "BitAnd", 6),
    ("==", "Eq", 7),
    ("<", "Lt", 8),
    (">", "Gt", 8),
    (">=", "Ge", 8),
    ("<<", "Shl", 9),
    (">>", "Shr", 9),
    ("+", "Add", 10),
    ("-", "Sub", 10),
    ("*", "Mul", 11),
];
const UNARY: &[(&str, &str)] =
    &[("-", "Negate"), ("+", "Plus"), ("!", "Not"), ("*", "Deref"), ("&", "AddressOf")];
const CASTS: &[(&str, &str)] = &[("T", "T"), ("int", "int"), ("U *", "*U"), ("size_t", "size_t")];

#[derive(Clone, Debug)]
struct Built {
    code: String,
    tree: String,
    precedence: u8,
}

impl Built {
    fn at(&self, least: u8) -> String {
        if self.precedence < least { format!("({})", self.code) } else { self.code.clone() }
    }
}

fn built(precedence: u8, code: String, tree: String) -> Built {
    Built { code, tree, precedence }
}

fn expression() -> impl Strategy<Value = Built> {
    let leaf =
        select(&["a", "b", "s.n", "1"][..]).prop_map(|it| built(POSTFIX, it.into(), it.into()));
    leaf.prop_recursive(5, 24, 2, |inner| {
        let pair = || (inner.clone(), inner.clone());
        prop_oneof![
            5 => inner.clone().prop_map(|a| built(POSTFIX, format!("({})", a.code), a.tree)),
            6 => (pair(), select(BINARY)).prop_map(|((a, b), (symbol, name, level))| {
                let code = format!("{} {symbol} {}", a.at(level), b.at(level + 1));
                built(level, code, format!("({} {name} {})", a.tree, b.tree))
            }),
            2 => (inner.clone(), select(UNARY)).prop_map(|(a, (symbol, name))| {
                built(PREFIX, format!("{symbol} {}", a.at(PREFIX)), format!("({name} {})", a.tree))
            }),
            2 => (inner.clone(), select(CASTS)).prop_map(|(a, (ty, name))| {
                built(PREFIX, format!("({ty}){}", a.at(PREFIX)), format!("({} as {name})", a.tree))
            }),
            1 => select(&["a++", "(a)++"][..])
                .prop_map(|code| built(POSTFIX, code.into(), "(PostIncrement a)".into())),
            1 => inner.clone().prop_map(|a| built(POSTFIX, format!("p[{}]", a.code), format!("p[{}]", a.tree))),
            1 => inner.clone().prop_map(|a| built(POSTFIX, format!("g({})", a.code), format!("g({})", a.tree))),
            1 => pair().prop_map(|(a, b)| {
                built(POSTFIX, format!("g({}, {})", a.code, b.code), format!("g({}, {})", a.tree, b.tree))
            }),
            1 => (pair(), inner.clone()).prop_map(|((a, b), c)| {
                let code = format!("{} ? {} : {}", a.at(2), b.code, c.code);
                built(1, code, format!("({} ? {} : {})", a.tree, b.tree, c.tree))
            }),
        ]
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn expressions_keep_their_shape(Built { code, tree, .. } in expression()) {
        let text = format!("typedef int T; void f(int a, int b) {{ x = {code}; if ({code}) ; }}");
        let expected = format!("type T = int; fn f(a: int, b: int) void {{(x = {tree}); if {tree} {{}}}};");
        for dialect in [Dialect::OpenCl, Dialect::Cpp] {
            prop_assert_eq!(shown(&Parser::default(), &text, dialect), &*expected, "{:?}", dialect);
        }
    }
}
