//! Files as people save them, and files that cannot be read.

use crate::support::samples::{FAULTY, PRAGMA, RULE, project, utf16};

/// Writes a text as one editor or another would.
type Saver = fn(&str) -> Vec<u8>;

fn latin1(text: &str) -> Vec<u8> {
    text.chars().map(|character| u8::try_from(character).unwrap()).collect()
}

const SAVERS: [(&str, Saver); 8] = [
    ("k.cl", |text| text.into()),
    ("crlf.cl", |text| text.replace('\n', "\r\n").into()),
    ("bom.cl", |text| format!("\u{feff}{text}").into()),
    ("utf16.cl", |text| utf16(&text.replace('\n', "\r\n"))),
    ("utf16be.cl", |text| utf16(text).chunks(2).flat_map(|unit| [unit[1], unit[0]]).collect()),
    ("latin1.cl", latin1),
    ("unended.cl", |text| text.trim_end().into()),
    ("Mes modèles/RÉSUMÉ 2.CL", |text| text.into()),
];

fn accented() -> String {
    format!("// Métré en µm\n{}", FAULTY.replace("    double", "\t/* é */ double"))
}

#[test]
fn every_way_of_saving_gives_the_same_finding() {
    let sandbox = project(&[]);
    for (name, save) in SAVERS {
        sandbox.write(name, save(&accented()));
    }
    let report = sandbox.lint(&[]);
    for (name, _) in SAVERS {
        let found = report.diagnostics.iter().filter(|it| it.file == name);
        let found: Vec<_> = found.map(|it| (it.rule.as_str(), it.line, it.column)).collect();
        assert_eq!(found, [(RULE, 3, 10)], "{name}");
    }
}

#[test]
fn a_fix_leaves_every_other_byte_as_it_was() {
    let sandbox = project(&[]);
    for (name, save) in SAVERS {
        sandbox.write(name, save(&accented()));
    }
    sandbox.run(&["check", "--fix"]).expect_status(0);
    let fixed = sandbox.read("k.cl");
    assert!(fixed.contains(PRAGMA) && fixed.contains("Métré"));
    for (name, save) in SAVERS {
        assert_eq!(sandbox.read_bytes(name), save(&fixed), "{name}");
    }
}

#[test]
fn an_unreadable_file_is_named_and_the_rest_are_checked() {
    let sandbox = project(&[("k.cl", FAULTY)]);
    sandbox.write("binary.cl", b"\x7fELF\x02\x01\0\0");
    std::fs::File::create(sandbox.path("huge.cu")).unwrap().set_len(100 << 20).unwrap();
    let report = sandbox.lint(&[]);
    assert_eq!(
        (report.status, report.faulty_files()),
        (Some(2), vec!["binary.cl", "huge.cu", "k.cl"])
    );
    assert!(report.stderr.contains("binary data") && report.stderr.contains("16 MiB"));
}

#[test]
fn an_unreadable_file_that_may_hold_no_gpu_code_is_only_a_note() {
    let sandbox = project(&[("resource.h", "\0\0")]);
    let report = sandbox.lint(&[]);
    assert_eq!(
        (report.only("unreadable-file").severity.as_str(), report.status),
        ("info", Some(0))
    );
}

#[cfg(unix)]
#[test]
fn links_and_fifos_neither_hang_nor_repeat() {
    use std::os::unix::fs::symlink;
    let sandbox = project(&[("k.cl", FAULTY), ("includes.cl", "#include \"pipe.cl\"\n")]);
    symlink("k.cl", sandbox.path("alias.cl")).unwrap();
    symlink("gone.cl", sandbox.path("dangling.cl")).unwrap();
    symlink(".", sandbox.path("loop")).unwrap();
    let made = std::process::Command::new("mkfifo").arg(sandbox.path("pipe.cl")).status();
    assert!(made.unwrap().success());
    assert_eq!(sandbox.lint(&[]).faulty_files(), ["dangling.cl", "k.cl", "pipe.cl"]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_name_that_is_not_utf8_is_checked_and_can_be_baselined() {
    use std::os::unix::ffi::OsStrExt;
    let sandbox = project(&[]);
    sandbox.write(std::ffi::OsStr::from_bytes(b"caf\xe9.cl"), FAULTY);
    assert_eq!(sandbox.lint(&[]).faulty_files(), ["caf\u{fffd}.cl"]);
    sandbox.run(&["check", "--write-baseline", "baseline.json"]).expect_status(0);
    sandbox.run(&["check", "--baseline", "baseline.json"]).expect_status(0);
}
