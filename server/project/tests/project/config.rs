use crate::{Checkout, KERNEL, fixed};
use gpulint_base::{ClVersion, Define, Language, Severity};
use gpulint_project::Overrides;
use gpulint_project::config::{edit, json_schema};

#[test]
fn the_nearest_file_applies_with_its_overrides_and_variants() {
    let config = "targets = ['gfx906']\nstd = 'CL1.2'\ndefines = ['N=1']\nexclude = ['vendor']\nignore = ['a']\n\
                  [severity]\nperformance = 'hint'\n[options.my-rule]\nlimit = 4\n\
                  [[overrides]]\npaths = ['old/*.inc']\nlanguage = 'opencl'\ndefines = ['N=2']\npreludes = ['pre.cl']\nignore = ['b']\n\
                  [variants.single]\npaths = ['*.cl']\ndefines = ['T=float']\n[variants.double]\npaths = ['*.cl']\ntargets = ['sm_80']\n";
    let checkout = Checkout::new(&[
        ("gpulint.toml", "defines = ['OUTER']"),
        ("p/gpulint.toml", config),
        ("p/pre.cl", ""),
        ("p/old/k.inc", ""),
        ("p/vendor/x/k.cl", ""),
    ]);
    let found = checkout.units("p/old/k.inc");
    assert_eq!(found.settings.errors, []);
    assert_eq!(
        (found.units[0].language, found.units[0].opencl_version),
        (Language::OpenCl, Some(ClVersion::V1_2))
    );
    assert_eq!(checkout.defines("p/old/k.inc"), ["N=2"]);
    assert_eq!(checkout.preludes("p/old/k.inc"), ["p/pre.cl"]);
    assert_eq!(found.settings.ignore, ["a", "b"]);
    assert_eq!(found.settings.severity["performance"], Severity::Hint);
    assert_eq!(found.settings.options["my-rule"]["limit"], "4");
    assert!(!found.settings.excluded && checkout.units("p/vendor/x/k.cl").settings.excluded);
    let units = checkout.units("p/pre.cl").units;
    let variants: Vec<_> = units
        .iter()
        .map(|it| (it.variant.as_deref().unwrap(), &*it.targets[0], it.defines.len()))
        .collect();
    assert_eq!(variants, [("double", "sm_80", 1), ("single", "gfx906", 2)]);
}

#[test]
fn options_win_over_the_file_and_the_file_over_the_build() {
    let files = [
        ("Makefile", "a:\n\tnvcc -arch=sm_70 -DA=build -DB=build -DC=build a.cu\n"),
        (
            "gpulint.toml",
            "targets = ['sm_80']\ndefines = ['B=file', 'C=file']\ncuda-toolkit = '12.9'",
        ),
        ("a.cu", KERNEL),
    ];
    let checkout = Checkout::with_options(
        &files,
        Overrides { defines: vec![Define::new("C", "option")], ..Overrides::default() },
    );
    assert_eq!(checkout.defines("a.cu"), ["A=build", "B=file", "C=option"]);
    let found = checkout.units("a.cu");
    assert_eq!((&*found.units[0].targets[0], found.units[0].targets_from_build), ("sm_80", false));
    assert_eq!(found.settings.cuda_toolkit, "12.9".parse().ok());
}

#[test]
fn each_fault_gets_its_line_and_the_other_keys_still_apply() {
    let config = "target = ['sm_80']\nformat = 'jsn'\nstd = 'CL9'\nincludes = 'src'\ndefines = ['A', '-DB']\n\
                  exclude = ['[']\npreludes = ['absent.h']\ncuda-toolkit = 12.10\n[[overrides]]\npaths = []\nlangage = 'cuda'\n";
    let checkout = Checkout::new(&[("gpulint.toml", config), ("a.cu", KERNEL)]);
    let errors = checkout.findings("gpulint.toml");
    let lines: Vec<_> = errors.iter().map(|it| it.location.start().line).collect();
    assert_eq!(lines, [1, 2, 3, 4, 5, 6, 7, 8, 11], "{errors:#?}");
    assert_eq!(errors[0].message, "unknown key `target`");
    assert!(fixed(&errors[0].fixes[0]).starts_with("targets = ["));
    assert!(fixed(&errors[1].fixes[0]).contains("format = 'json'"));
    assert!(errors[3].message.ends_with("expected a list"), "{}", errors[3].message);
    assert_eq!(errors[8].help.as_deref(), Some("did you mean `language`?"));
    assert_eq!(checkout.defines("a.cu"), ["A=1"]);
    checkout.write("gpulint.toml", "\ntargets = [");
    assert_eq!(checkout.units("a.cu").settings.errors[0].location.start().line, 2);
}

#[test]
fn edits_keep_comments_layout_and_line_ends() {
    let text =
        "# Ours\r\ndefines = [\r\n    \"A=1\", # why\r\n]\r\n\r\n[severity]\r\nx = \"hint\"\r\n";
    let added = edit::add_defines(text, &[Define::new("A", "2"), Define::new("B", "3")]).unwrap();
    assert_eq!(added, text.replace("why\r\n", "why\r\n    \"B=3\",\r\n"));
    assert_eq!(
        edit::ignore_rule(text, "r").unwrap(),
        text.replace("]\r\n\r\n", "]\r\nignore = [\"r\"]\r\n\r\n")
    );
    assert_eq!(edit::ignore_rule("# Only this", "r").unwrap(), "# Only this\nignore = [\"r\"]\n");
    let targets = edit::set_targets("targets = [\"a\", \"b\"] # ours\n", &["b".into(), "c".into()]);
    assert_eq!(targets.unwrap(), "targets = [\"b\", \"c\"] # ours\n");
    assert!(edit::ignore_rule("ignore = 1", "r").is_err() && edit::ignore_rule("=", "r").is_err());
}

#[test]
fn the_published_schema_is_current() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/gpulint.schema.json");
    if std::env::var_os("GPULINT_UPDATE").is_some() {
        std::fs::write(path, json_schema()).unwrap();
    }
    let published = std::fs::read_to_string(path).unwrap().replace("\r\n", "\n");
    assert!(published == json_schema(), "run this test with GPULINT_UPDATE=1");
}
