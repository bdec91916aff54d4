//! The report formats. `scripts/checks/sarif` validates SARIF against its schema.

use crate::support::Sandbox;
use crate::support::samples::{CLEAN, FAULTY, PRAGMA, RULE, configured, project};
use quick_xml::events::Event;
use serde_json::json;

fn report(sandbox: &Sandbox, format: &str) -> crate::support::Run {
    sandbox.run(&["check", "--format", format]).expect_status(1)
}

/// A fault whose cause lies in another file.
fn through_a_typedef() -> Sandbox {
    let kernel = format!("#include \"real.h\"\n{}", FAULTY.replace("double", "real"));
    let files = [("k.cl", kernel.as_str()), ("real.h", "typedef double real;\n")];
    let sandbox = Sandbox::with(&files);
    let config = "no-compile = true\ntargets = [\"intel-tgllp\"]\nselect = [\"fp64-unsupported\"]";
    sandbox.write("gpulint.toml", config);
    sandbox
}

#[test]
fn text_shows_the_fault_and_where_it_comes_from() {
    let text = report(&through_a_typedef(), "text").stdout;
    let parts = [
        "error[fp64-unsupported]: ",
        " --> k.cl:3:5\n  |\n3 |     real half_of = out[0] / 2;\n  |     ^^^^",
        " ::: real.h:1:",
        "1 | typedef double real;",
        "  = help: ",
    ];
    assert!(parts.iter().all(|part| text.contains(part)), "{text}");
}

#[test]
fn text_folds_a_flood_that_json_lists_whole() {
    let kernels = (0..25).map(|number| FAULTY.replace("halve", &format!("halve{number}")));
    let sandbox = Sandbox::with(&[("k.cl", &kernels.collect::<String>())]);
    let options = ["--target", "intel-tgllp", "--select", "fp64-unsupported"];
    assert_eq!(sandbox.lint(&options).diagnostics.len(), 25);
    let text = sandbox.run(&[&["check", "--no-compile"], &options[..]].concat()).stdout;
    assert_eq!(text.matches("-->").count(), 10);
    assert!(text.contains("error[fp64-unsupported]: 15 more in k.cl, on lines 42, 46, "), "{text}");
}

#[test]
fn json_carries_a_fix_as_edits() {
    let document = report(&project(&[("k.cl", FAULTY)]), "json").json();
    let finding = &document["diagnostics"][0];
    let fields = ["file", "line", "column", "end_line", "end_column", "severity", "source"];
    assert_eq!(
        json!(fields.map(|key| &finding[key])),
        json!(["k.cl", 2, 5, 2, 11, "warning", "core"])
    );
    let (fix, edit) = (&finding["fixes"][0], &finding["fixes"][0]["edits"][0]);
    assert_eq!(json!([fix["safety"], edit["file"], edit["line"]]), json!(["safe", "k.cl", 1]));
    assert!(edit["text"].as_str().unwrap().starts_with(PRAGMA));
}

#[test]
fn sarif_has_rules_related_places_and_fixes() {
    let document = report(&through_a_typedef(), "sarif").json();
    let (run, result) = (&document["runs"][0], &document["runs"][0]["results"][0]);
    let rule = &run["tool"]["driver"]["rules"][result["ruleIndex"].as_u64().unwrap() as usize];
    assert_eq!(rule["id"], "fp64-unsupported");
    assert!(rule["help"]["markdown"].as_str().unwrap().contains("## Remedy"));
    assert_eq!(result["locations"][0]["physicalLocation"]["region"]["startLine"], 3);
    assert_eq!(
        result["relatedLocations"][0]["physicalLocation"]["artifactLocation"]["uri"],
        "real.h"
    );
    let replacement = &result["fixes"][0]["artifactChanges"][0]["replacements"][0];
    assert_eq!(replacement["insertedContent"]["text"], "float");
}

#[test]
fn gitlab_fingerprints_differ_between_findings_and_survive_moved_lines() {
    let sandbox = project(&[("a.cl", FAULTY), ("b.cl", FAULTY)]);
    let before = report(&sandbox, "gitlab").json();
    sandbox.write("a.cl", format!("\n\n{FAULTY}"));
    let after = report(&sandbox, "gitlab").json();
    assert_eq!(after[0]["location"], json!({ "path": "a.cl", "lines": { "begin": 4, "end": 4 } }));
    assert_eq!(json!([after[0]["check_name"], after[0]["severity"]]), json!([RULE, "major"]));
    assert_eq!(before[0]["fingerprint"], after[0]["fingerprint"]);
    assert_ne!(after[0]["fingerprint"], after[1]["fingerprint"]);
}

/// The names of a document's elements, in order.
fn elements(xml: &str) -> Vec<String> {
    let (mut reader, mut names) = (quick_xml::Reader::from_str(xml), Vec::new());
    loop {
        match reader.read_event().unwrap() {
            Event::Start(tag) | Event::Empty(tag) => {
                assert!(tag.attributes().all(|attribute| attribute.is_ok()));
                names.push(String::from_utf8_lossy(tag.name().as_ref()).into_owned());
            }
            Event::Eof => return names,
            _ => {}
        }
    }
}

#[test]
fn junit_has_a_failure_for_a_problem_and_a_pass_for_a_clean_file() {
    let xml = report(&project(&[("bad.cl", FAULTY), ("good.cl", CLEAN)]), "junit").stdout;
    assert_eq!(
        elements(&xml),
        ["testsuites", "testsuite", "testcase", "failure", "testsuite", "testcase"]
    );
    assert!(xml.contains(r#"<testsuites name="gpulint" tests="2" failures="1" errors="0">"#));
}

#[test]
fn the_format_can_be_configured_and_written_to_a_file() {
    let sandbox = configured("format = \"github\"", &[("k.cl", FAULTY)]);
    let run = sandbox.run(&["check", "--output-file", "report"]).expect_status(1);
    assert!(run.stdout.contains("--> k.cl:2:5"));
    let start =
        format!("::warning file=k.cl,line=2,endLine=2,col=5,endColumn=11,title=gpulint ({RULE})::");
    assert!(sandbox.read("report").starts_with(&start));
}

#[cfg(unix)]
#[test]
fn source_text_and_file_names_stay_text_in_every_format() {
    let name = "a,b:%0A\x1b[31m\n::error::<x y=\"&\">.cl";
    let comment = "/ 2; // gpulint: ignore[<b>\x1b\x07\u{9b}\u{202e}&] \x1b]0;title\x07 ]]>";
    let sandbox = project(&[(name, &FAULTY.replace("/ 2;", comment))]);
    let print = |format| {
        let text = sandbox.run(&["check", "--color", "never", "--format", format]).stdout;
        assert!(!text.contains(['\x1b', '\x07', '\u{9b}', '\u{202e}']), "{format}: {text:?}");
        assert!(!text.contains("\n::error"), "{format}: {text}");
        text
    };
    let parse = |format| serde_json::from_str::<serde_json::Value>(&print(format)).unwrap();

    assert_eq!(print("concise").lines().count(), 2);
    assert!(print("text").contains("␛]0;title␇"));
    assert_eq!(parse("json")["diagnostics"][0]["file"], name);
    assert_eq!(parse("gitlab")[0]["location"]["path"], name);
    let place = &parse("sarif")["runs"][0]["results"][0]["locations"][0]["physicalLocation"];
    assert!(place["artifactLocation"]["uri"].as_str().unwrap().starts_with("a%2Cb%3A%250A%1B"));
    let annotations = print("github");
    assert_eq!(annotations.lines().count(), 2);
    assert!(annotations.starts_with("::warning file=a%2Cb%3A%250A␛[31m%0A%3A%3Aerror"));
    assert!(elements(&print("junit")).iter().all(|name| !["x", "b"].contains(&name.as_str())));
}

#[test]
fn code_hosts_get_paths_from_the_root_of_the_repository() {
    let sandbox = project(&[(".git/HEAD", ""), ("src/gpu/k.cl", FAULTY)]);
    for (folder, path) in [("src", "."), ("..", "project")] {
        let print = |format| {
            let mut command = sandbox.command(&["check", "--format", format, path]);
            crate::support::Run::of(command.current_dir(sandbox.path(folder)))
        };
        assert!(print("github").stdout.starts_with("::warning file=src/gpu/k.cl,"));
        assert_eq!(print("gitlab").json(), report(&sandbox, "gitlab").json());
        let place = &print("sarif").json()["runs"][0]["results"][0]["locations"][0];
        assert_eq!(place["physicalLocation"]["artifactLocation"]["uri"], "src/gpu/k.cl");
        assert_ne!(print("json").json()["diagnostics"][0]["file"], "src/gpu/k.cl");
    }
}

#[test]
fn concise_gives_a_line_for_each_finding_and_nothing_else() {
    let run = report(&project(&[("k.cl", FAULTY)]), "concise");
    assert!(run.stdout.starts_with(&format!("k.cl:2:5: warning[{RULE}]: ")), "{}", run.stdout);
    assert_eq!(run.stdout.lines().count(), 1);
    assert!(run.stderr.contains("Checked 1 file"));
}

#[test]
fn json_gives_the_execution_that_shows_a_fault_and_the_reason_for_giving_up() {
    let text = "__global__ void fill(int *out) { out[blockIdx.x * blockDim.x + threadIdx.x] = 1; }
__global__ void scan(int *out) { checksum(out); }
int main(int, char **words) {
    int *out, n = atoi(words[1]);
    if (n != 257) return 1;
    cudaMalloc(&out, n * sizeof(int));
    fill<<<(n + 255) / 256, 256>>>(out);
}";
    let sandbox = Sandbox::with(&[("k.cu", text)]);
    let arguments = ["check", "--no-compile", "--select", "out-of-bounds", "--format", "json"];
    let report = sandbox.run(&arguments).json();
    let threads = json!([{ "block": [1, 0, 0], "thread": [1, 0, 0] }]);
    assert_eq!(
        report["diagnostics"][0]["witness"],
        json!({ "inputs": { "n": 257 }, "grid": [2, 1, 1], "block": [256, 1, 1], "threads": threads })
    );
    let reason = "calls `checksum`, whose body was not found";
    assert_eq!(
        report["unchecked"],
        json!([{ "file": "k.cu", "line": 2, "kernel": "scan", "reason": reason }])
    );
}
