use super::{Project, assert_tokens, preprocess};
use crate::preprocess::{HeaderCache, Predefined};

fn holds(condition: &str) -> bool {
    let macros = "#define TWO 2\n#define ADD(a, b) (a + b)\n#define HAS defined(TWO)\n";
    preprocess(&format!("{macros}#if {condition}\n#endif")).conditionals[0].is_taken
}

#[test]
fn arithmetic_follows_c() {
    for condition in [
        "1 + 2 * 3 == 7 && 7 - 2 - 1 == 4 && -7 / 2 == -3 && -7 % 2 == -1",
        "-1 < 0 && !(-1 < 0u) && ~0u == 0xFFFFFFFFFFFFFFFF && (1 ? -1 : 0u) > 0",
        "1 << 4 == 16 && -16 >> 2 == -4 && (6 & 3 | 8 ^ 1) == 11",
        "010 == 8 && 0b11 == 3 && 1'000ULL == 1000 && 'a' == 97 && '\\n' == 10 && '\\xff' < 0",
        "(0 ? 1 : 0 ? 2 : 3) == 3 && (1 || 1 / 0)",
        "defined TWO && defined(ADD) && !defined NONE && HAS && ADD(TWO, 1) == 3 && NONE == 0",
        "true and not false",
        "SYSTEM_TEST(1, (2)) || 1",
        "defined(__has_include) && !__has_feature(x) && __has_include(\"main.cu\")",
        "!__has_include(<absent.h>)",
    ] {
        assert!(holds(condition), "{condition}");
    }
}

#[test]
fn a_malformed_condition_is_false() {
    for condition in ["", "1 +", "(1", "1 1", "1.5", "defined", "\"s\""] {
        assert!(!holds(condition), "{condition}");
    }
}

#[test]
fn groups_and_their_records() {
    let source = preprocess(
        "#define BIG (N > 4)\n#if BIG\na\n#if 1\n#error no\n#endif\n#elifndef M\nb\n#error  so it is\n#else\nc\n#endif\nd",
    );
    assert_tokens(&source, "b d");
    let [first, second] = &source.conditionals[..] else { panic!() };
    assert_eq!((first.location.text(), first.is_taken), ("BIG", false));
    assert_eq!(first.macros, ["BIG", "N"]);
    assert_eq!(first.condition.undefined().collect::<Vec<_>>(), ["N"]);
    assert_eq!(first.condition.terms.iter().map(|it| it.to_string()).collect::<String>(), "(N>4)");
    assert_eq!(source.text[first.otherwise.range()].trim(), "b");
    assert_eq!(source.text[second.span.range()].trim(), "b");
    let skipped: Vec<_> = source.skipped.iter().map(|it| it.location.text()).collect();
    assert_eq!(skipped, ["a\n#if 1\n#error no\n#endif", "c"]);
    assert_eq!(source.errors.iter().map(|it| &*it.message).collect::<Vec<_>>(), ["so it is"]);
}

#[test]
fn unbalanced_groups_are_survived() {
    assert_tokens(&preprocess("#endif\n#else\na\n#if 1\nb\n#if 0\nc"), "a b");
}

#[test]
fn an_outcome_holds_for_macros_that_decide_alike() {
    let holds_for = |text: &str, value: Option<&str>| {
        let mut project = Project::new("#include \"h.h\"", &[("/p/h.h", text)]);
        project.predefined.define("ARCH", "800");
        let mut other = Predefined::standard();
        value.iter().for_each(|value| other.define("ARCH", value));
        let cache = HeaderCache::default();
        let [fresh, reused] = [(); 2].map(|()| project.run(&cache).unwrap().holds_for(&other));
        assert_eq!(fresh, reused);
        fresh
    };
    assert!(holds_for("int a;", None));
    assert!(holds_for("#ifdef ARCH\n#endif", Some("(1 + 2)")));
    assert!(holds_for("#define NEW (ARCH >= 700)\n#if NEW\n#endif", Some("900")));
    assert!(!holds_for("#if ARCH >= 700\n#endif", Some("600")));
    assert!(!holds_for("#if ARCH < 700\n#endif", Some("(900 - 500)")));
    assert!(!holds_for("#ifdef ARCH\n#endif", None));
    assert!(!holds_for("int a = ARCH;", Some("900")));
}
