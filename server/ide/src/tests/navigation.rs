use super::*;
use crate::Symbol;

impl Project {
    #[track_caller]
    fn defined_at_marks(&self) {
        self.assert_marks(&crate::definition(&self.analyses, &self.file, self.offset));
    }

    #[track_caller]
    fn mentioned_at_marks(&self) {
        self.assert_marks(&crate::references(&self.analyses, &self.file, self.offset, true));
    }

    #[track_caller]
    fn renamed_at_marks(&self) {
        let edits = crate::rename(&self.analyses, &self.file, self.offset, "fresh").unwrap();
        self.assert_marks(&edits.into_iter().map(|edit| edit.location).collect::<Vec<_>>());
    }

    #[track_caller]
    fn refuses(&self, name: &str, reason: &str) {
        let refusal = crate::rename(&self.analyses, &self.file, self.offset, name).unwrap_err();
        assert!(refusal.to_string().contains(reason), "{refusal}");
    }
}

#[test]
fn definitions_follow_scopes_types_and_overloads() {
    opencl("int a; void f(int a) { { int a; } int «a» = 1; { a¦++; } }").defined_at_marks();
    opencl("void g(); void f() { ¦g(); } void «g»() {}").defined_at_marks();
    opencl("struct «s» { int s; } s; struct ¦s t;").defined_at_marks();
    opencl("typedef struct { int x; } A; typedef struct { int «x»; } B; int f(B *b) { return (b->¦x); }").defined_at_marks();
    opencl("void f() { goto ¦end; «end»: ; }").defined_at_marks();
    opencl("#define «N» 1\nint a[¦N];").defined_at_marks();
    opencl("int «g»() {}\n#define CALL ¦g()\nvoid f() { CALL; }").defined_at_marks();
    cuda("void g(int) {} void «g»(float *) {} void f(float *p) { ¦g(p); }").defined_at_marks();
    cuda("namespace a { int v; } namespace b { int «v»; } int w = b::¦v;").defined_at_marks();
    cuda("struct B { int «n»; }; struct S : B { int f(); }; int S::f() { return ¦n; }")
        .defined_at_marks();
    cuda("template <class «T»> ¦T f();").defined_at_marks();
    sycl("void f(int «n») { q.single_task([=] { ¦n; }); }").defined_at_marks();
}

#[test]
fn definitions_cross_files() {
    let across = |files: &[_]| project(files, &[]).defined_at_marks();
    across(&[("a.cl", "#include \"h.h\"\nreal¦ x;"), ("h.h", "typedef float «real»;")]);
    across(&[("a.cl", "#include \"h¦.h\""), ("h.h", "«»int x;")]);
    across(&[("h.h", "int «x»; int y = ¦x;"), ("a.cl", "#include \"h.h\"")]);
    across(&[
        ("a.cu", "__global__ void k(); void f() { ¦k<<<1, 1>>>(); }"),
        ("b.cu", "__global__ void «k»() {}"),
    ]);
    across(&[
        ("a.c", "void f() { clCreateKernel(p, \"¦k\", 0); }"),
        ("k.cl", "kernel void «k»() {}"),
    ]);
}

#[test]
fn references_join_the_units_that_share_a_declaration() {
    let files = [
        ("a.cl", "#include \"h.h\"\nvoid f() { «¦g»(); int g; }"),
        ("h.h", "void «g»() {}"),
        ("b.cl", "#include \"h.h\"\nvoid f() { «g»(); }"),
        ("c.cl", "void g() { g(); }"),
    ];
    project(&files, &[]).mentioned_at_marks();
    cuda("int «v»; int f() {\n#ifdef __CUDA_ARCH__\nreturn «¦v»;\n#else\nreturn «v»;\n#endif\n}")
        .mentioned_at_marks();
    let uses = opencl("int v; int w = «¦v»;");
    uses.assert_marks(&crate::references(&uses.analyses, &uses.file, uses.offset, false));
}

#[test]
fn rename_changes_every_mention_and_no_other() {
    opencl(
        "#define SQ(i) ((i) * (i))\nvoid f(int «¦i», S s) { SQ(«i»); s.i; } void g(int i) {} // i",
    )
    .renamed_at_marks();
    opencl("#define USE «g»()\n#define ID(g) g\nvoid «¦g»() { USE; }").renamed_at_marks();
    opencl("#define «N» 2\n#if «N» > 1\nint a[«¦N»];\n#endif").renamed_at_marks();
    let files =
        [("k.cl", "kernel void «¦k»() {}"), ("a.c", "void f() { clCreateKernel(p, \"«k»\", 0); }")];
    project(&files, &[]).renamed_at_marks();
}

#[test]
fn rename_refuses_what_could_break() {
    let plain = opencl("int outer; void f(int early) { int ¦a = outer; }");
    plain.refuses("2x", "not an identifier");
    plain.refuses("local", "keyword");
    plain.refuses("dot", "built-in");
    plain.refuses("outer", "already in use");
    plain.refuses("early", "already in use");
    opencl("void f() { int ¦a;\n#if 0\na++;\n#endif\n}").refuses("b", "inactive");
    opencl("#define STEP a++\nvoid f(int ¦a) { STEP; } void g(int a) { STEP; }")
        .refuses("b", "something else");
    opencl("#define CAT(x, y) x##y\nint ¦ab; int c = CAT(a, b);").refuses("d", "pastes");
    opencl("#ifndef N\n#define ¦N 1\n#endif").refuses("M", "the build may define");
    opencl("void f() { ¦barrier(0); }").refuses("b", "no name here");
    cuda("int ¦a;").refuses("b", "only in OpenCL C");
}

fn with_host(host: &str, kernel: &str) -> Project {
    project(&[("k.cl", &format!("kernel void {kernel}() {{}}")), ("a.c", host)], &[])
}

#[test]
fn rename_changes_only_the_strings_that_name_the_kernel() {
    let hosts = [
        r#"void f() { FILE *s = fopen("k", "r"); puts("k"); clCreateKernel(p, "«k»", 0); }"#,
        r#"void f() { if (!strcmp(argv[1], "k")) { cl::Kernel one(p, "«k»"); } }"#,
        r#"void f() { auto run = cl::KernelFunctor<cl::Buffer>(p, "«k»"); std::ifstream s("k"); }"#,
        r#"void f() { const char *n = "«k»"; printf("%s", n); clCreateKernel(p, n, 0); }
           void g() { const char *n = "k"; fopen(n, "r"); }"#,
        r#"cl_kernel make(const char *path, const char *name) {
               fopen(path, "r"); return clCreateKernel(p, name, 0); }
           void f() { make("k", "«k»"); }"#,
        r#"cl_kernel make(cl_program p, const char *name); void f() { make(p, "«k»"); }"#,
        r#"const char *all[] = { "a", "«k»" }; void f(int i) { clCreateKernel(p, all[i], 0); }"#,
        r#"void f() { std::string n("«k»"); std::cout << n << "k"; cl::Kernel(p, n.c_str()); }"#,
        "#define NAME \"«k»\"\nvoid f() { clCreateKernel(p, NAME, 0); }",
        "void f() {\n#ifdef GPU\nclCreateKernel(p, \"«k»\", 0);\n#endif\n}",
    ];
    for host in hosts {
        with_host(host, "«¦k»").renamed_at_marks();
    }
    let unclear = [
        r#"void f() { const char *n = "k"; fopen(n, "r"); clCreateKernel(p, n, 0); }"#,
        r#"void f() { launch("k"); }"#,
        r#"const char *for_other_files = "k";"#,
        r#"void f() { std::string n = "k"; cl::Kernel(p, (n + "_wide").c_str()); }"#,
        "#define MAKE(n) clCreateKernel(p, #n, 0)\nvoid f() { MAKE(k); }",
    ];
    for host in unclear {
        with_host(host, "¦k").refuses("b", "names this kernel");
    }
}

#[test]
fn rename_joins_a_prototype_with_its_definition_in_another_file() {
    let (library, user) = ("int «g»() {}", "int «g»(); kernel void k() { «g»(); }");
    let at_name = |text: &str| text.replacen('«', "«¦", 1);
    project(&[("lib.cl", &at_name(library)), ("use.cl", user)], &[]).renamed_at_marks();
    project(&[("use.cl", &at_name(user)), ("lib.cl", library)], &[]).renamed_at_marks();
    project(&[("lib.cl", &at_name(library)), ("use.cl", user), ("alt.cl", library)], &[])
        .refuses("b", "may also stand for");
    project(&[("lib.cl", &at_name(library)), ("use.cl", "kernel void k() { g(); }")], &[])
        .refuses("b", "no declaration");
}

fn outline(symbols: &[Symbol]) -> String {
    let show = |it: &Symbol| match &it.children[..] {
        [] => format!("{:?} {}", it.kind, it.name),
        children => format!("{:?} {} [{}]", it.kind, it.name, outline(children)),
    };
    symbols.iter().map(show).collect::<Vec<_>>().join(", ")
}

#[test]
fn symbols_are_those_of_the_file() {
    let text = "#include \"h.h\"\n#define N 1\ntypedef struct { int x; } P;\n\
                namespace n { enum E { A }; __global__ void scale_rows(int a) { int b; } }";
    let Project { analyses, file, .. } = project(&[("a.cu", text), ("h.h", "int hidden;")], &[]);
    assert_eq!(
        outline(&crate::document_symbols(&analyses, &file)),
        "Macro N, Record P [Field x], Enum E [Enumerator A], Kernel scale_rows"
    );
    let found = crate::workspace_symbols(&[file], "SRow");
    assert_eq!(outline(&found), "Kernel scale_rows");
    assert_eq!((found[0].name_location.text(), &*found[0].detail), ("scale_rows", "n"));
}

#[test]
fn code_is_inactive_only_where_no_pass_reads_it() {
    let project =
        cuda("#ifdef __CUDA_ARCH__\nint a;\n#if 0\n«int b;»\n#endif\n#else\nint c;\n#endif");
    project.assert_marks(&crate::inactive_ranges(&project.analyses, &project.file));
}
