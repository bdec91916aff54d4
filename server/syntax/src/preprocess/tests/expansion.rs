use super::{Project, assert_tokens, preprocess};

#[track_caller]
fn check(text: &str, expected: &str) {
    assert_tokens(&preprocess(text), expected);
}

#[test]
fn a_macro_is_not_expanded_inside_itself() {
    check("#define a b a\n#define b a b\na b", "a b a b a b");
    check("#define id(x) x\n#define n n + 1\nid(id(n))", "n + 1");
    check("#define id(x) x\nid(id)(2)", "id(2)");
    check("#define open(x) x\n#define self open(self\nself)", "self");
}

#[test]
fn rescanning_takes_arguments_from_the_text_that_follows() {
    check("#define twice(x) x x\n#define op twice\nop(1) op\n(2) op;", "1 1 2 2 twice;");
    check("#define p(a) a + q\n#define q(a) p(a)\np(1)(2)", "1 + 2 + q");
    check("#define E\n#define run(x) x\n#define f() 1\nf E () run(f E ())", "f () 1");
}

#[test]
fn operands_of_hash_and_paste_are_not_expanded() {
    let macros = "#define N 4\n#define cat(a, b) a##b\n#define xcat(a, b) cat(a, b)\n\
                  #define str(x) #x\n#define xstr(x) str(x)\n";
    let check = |text: &str, expected| check(&format!("{macros}{text}"), expected);
    check("cat(float, N) xcat(float, N) cat(,) cat(, N) cat(x y, z w)", "floatN float4 4 x yz w");
    check("cat(<, <=) cat(1, e) cat(L, 'a') cat(+, -)", "<<= 1e L'a' + -");
    check(r#"str( a  +/**/"q\n" ) str() xstr(dir/N.h)"#, r#""a + \"q\\n\"" "" "dir/4.h""#);
}

#[test]
fn variadics_in_every_spelling() {
    check("#define f(a, ...) a(__VA_ARGS__)\nf(g) f(g, 1, (2, 3))", "g() g(1, (2, 3))");
    check("#define f(a, rest...) g(a, ## rest)\nf(1) f(1, 2, 3)", "g(1) g(1, 2, 3)");
    let optional = "#define E\n#define f(a, ...) g(a __VA_OPT__(, (0),) __VA_ARGS__)\n";
    check(&format!("{optional}f(1) f(1, E) f(1, 2)"), "g(1) g(1) g(1, (0), 2)");
    check("#define f(a, ...) a##__VA_OPT__(_##a) #__VA_OPT__(a)\nf(x) f(x, 1)", r#"x "" x_x "x""#);
}

#[test]
fn directives_work_inside_arguments() {
    check("#define f(a, b) b a\nf(1,\n#if 0\n2\n#else\n3\n#endif\n)", "3 1");
}

#[test]
fn a_call_that_is_wrong_or_unclosed_stays_as_written() {
    check("#define f(a) a\n#define N 1\nf(N, 2) f(3) f(N;\nint x;", "f(1, 2) 3 f(1; int x;");
}

#[test]
fn splices_line_ends_and_literals() {
    check(
        "#def\\\nine LO\\\r\nNG 1 \\  \n+ 2\rLONG \"a\\\nb\" +\\\n= 1\\\n0",
        "1 + 2 \"ab\" += 10",
    );
    check(
        "#define a 1\n// a \\\n a\nR\"x(a\n#undef a\n)\")x\" 1'0'a a",
        "R\"x(a\n#undef a\n)\")x\" 1'0'a 1",
    );
    check("#define a 1 /*\n*/ 2\n#if 0\ndon't\n#endif\na", "1 2");
}

#[test]
fn spacing_is_kept_and_tokens_are_never_glued() {
    let text = |source| preprocess(source).text;
    assert_eq!(text("k<<<1,  2>>>(a); v<v<int> > w;"), "k<<<1, 2>>>(a); v<v<int> > w;\n");
    assert_eq!(text("#define L(k) k<<<1, 2>>>()\nL(a<b>)"), "a<b> <<<1, 2>>>()\n");
    assert_eq!(text("#define M -\n#define id(x) x\n-M id(a)id(b) id(1).x"), "- - a b 1 .x\n");
}

#[test]
fn a_declaration_reads_the_same_wherever_it_stands() {
    let macros = "#define CHECK(x) check(x, __LINE__)\n";
    let function = "void f() {\n  CHECK(1);\n}\n";
    let alone = preprocess(&format!("{macros}{function}")).text;
    assert!(preprocess(&format!("{macros}\n\nint a;\n{function}")).text.ends_with(&alone));
}

#[test]
fn line_file_and_counter() {
    let macros = "#define cat(a, b) a##b\n#define unique(n) cat(v, n)\n";
    check(&format!("{macros}unique(__LINE__) unique(__COUNTER__) __COUNTER__"), "v3 v0 1");
    check("\n#if __LINE__ == 2\n__FILE__\n#endif", "\"/p/main.cu\"");
}

#[test]
fn pragmas_are_recorded_where_they_stand() {
    let source = preprocess(
        "#define DO(x) _Pragma(#x)\na\n#pragma OPENCL EXTENSION cl_khr_fp64:enable\nb DO(unroll 4) c",
    );
    assert_eq!(source.text, "a\nb c\n");
    let found: Vec<_> = source.pragmas.iter().map(|it| (it.offset, &*it.text)).collect();
    assert_eq!(found, [(1, "OPENCL EXTENSION cl_khr_fp64 : enable"), (3, "unroll 4")]);
    assert_eq!(source.pragmas[1].location.text(), "DO(unroll 4)");
}

#[test]
fn pushed_macros_come_back() {
    check(
        "#define A 1\n#pragma push_macro(\"A\")\n#undef A\nA\n#pragma pop_macro(\"A\")\nA",
        "A 1",
    );
}

#[test]
fn an_unknown_macro_is_defined_and_stays_a_name() {
    let mut project = Project::new("#ifndef N\n#define N 8\n#endif\n#if N > 0\na[N]\n#endif", &[]);
    project.predefined.define_unknown("N", 1);
    let source = project.fresh();
    assert_tokens(&source, "a[N]");
    let guessed: Vec<_> =
        source.conditionals.iter().map(|it| it.condition.unknown().count()).collect();
    assert_eq!(guessed, [0, 1]);
}
