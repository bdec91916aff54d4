use super::{Project, assert_tokens};
use crate::preprocess::HeaderCache;
use std::sync::Arc;

#[test]
fn quoted_names_look_beside_the_includer_first() {
    let mut project = Project::new(
        "#include \"a.h\"\n#include <a.h>\n#include <vector>\n#include \"gone.h\"\n#include \"sub\\c.h\"",
        &[
            ("/p/a.h", "beside"),
            ("/one/a.h", "one\n#include_next <a.h>"),
            ("/two/a.h", "two"),
            ("/two/sub/c.h", "#include \"d.h\""),
            ("/two/sub/d.h", "nested"),
        ],
    );
    project.unit.include_folders = vec!["/one".into(), "/two".into()];
    let source = project.fresh();
    assert_tokens(&source, "beside one two nested");
    assert_eq!(source.missing_includes().map(|it| &*it.name).collect::<Vec<_>>(), ["gone.h"]);
}

#[test]
fn computed_names() {
    let main = "#define S(x) #x\n#define Q(x) S(x)\n#define DIR sub\n#include Q(DIR/a.h)\n\
                #define B <b.h>\n#include B\n#include HOSTS_QUOTE(HOSTS_FOLDER/b.h)";
    let project = Project::new(main, &[("/p/sub/a.h", "a"), ("/p/b.h", "b")]);
    assert_tokens(&project.fresh(), "a b b");
}

#[test]
fn guarded_headers_are_read_once() {
    let twice = "#include \"g.h\"\n#include \"o.h\"\n#include \"x.h\"\n".repeat(2);
    let project = Project::new(
        &format!("{twice}#undef G\n#include \"g.h\""),
        &[
            ("/p/g.h", "// guard\n#ifndef G\n#define G\ng\n#endif\n"),
            ("/p/o.h", "#pragma once\no\n#include \"o.h\""),
            ("/p/x.h", "#ifndef X\n#define X\nx\n#endif\nafter"),
        ],
    );
    assert_tokens(&project.fresh(), "g o x after after g");
}

#[test]
fn preludes_come_first_and_are_not_the_main_file() {
    let mut project = Project::new("real x;", &[]);
    project.unit.preludes.push(project.sources.add("/p/pre.h", "#define real float\nint a;"));
    let source = project.fresh();
    assert_eq!(source.text, "int a;\nfloat x;\n");
    assert!(!source.is_in_main_file(0) && source.is_in_main_file(7));
}

#[test]
fn a_result_is_reused_only_while_it_holds() {
    let cache = HeaderCache::default();
    let run = |main: &str, inner: &str| {
        let outer = "#pragma once\n#include \"inner.h\"\n#ifdef WIDE\nwide\n#endif\nT N";
        let main = format!("{main}\n#include \"outer.h\"\n#include \"outer.h\"\nN");
        let project = Project::new(&main, &[("/p/outer.h", outer), ("/p/inner.h", inner)]);
        project.run(&cache).unwrap().source
    };
    let first = run("", "#define N 1");
    let edited = run("#define UNRELATED", "#define N 1");
    assert_tokens(&edited, "T 1 1");
    assert!(Arc::ptr_eq(&first.chunks[0].1, &edited.chunks[0].1));
    assert_tokens(&run("#define WIDE", "#define N 1"), "wide T 1 1");
    assert_tokens(&run("#define T int", "#define N 1"), "int 1 1");
    assert_tokens(&run("", "#define N 2"), "T 2 2");
    assert_tokens(&run("", "#define N __COUNTER__"), "T 0 1");
    assert_tokens(&run("__COUNTER__", "#define N __COUNTER__"), "0 T 1 2");
}
