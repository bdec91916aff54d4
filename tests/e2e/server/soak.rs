//! Long use with compilers that die: nothing stale, flat memory, and no process left behind.

use super::*;
use crate::support::{Editor, toolchains};
use regex::Regex;
use serde_json::json;
use std::fs;
use std::time::{Duration, Instant};

#[test]
fn a_short_soak() {
    soak(5, 240);
}

#[test]
#[ignore = "takes minutes: scripts/soak runs it"]
fn the_full_soak() {
    soak(50, 10_000);
}

#[test]
fn a_compiler_that_never_ends_dies_with_the_server_however_that_ends() {
    let Some(_) = toolchains::require("pocl") else { return };
    let project = Sandbox::with(&[("k.cl", "#pragma clang __debug overflow_stack\n")]);
    project.write("k.cl", project.read("k.cl") + FLOAT_KERNEL);
    let endings: [fn(&mut Editor); 3] = [
        |editor| editor.connection.kill(),
        |editor| editor.connection.close_input(),
        |editor| editor.notify("exit", json!(null)),
    ];
    for end in endings {
        let mut editor = Editor::minimal(&project);
        editor.open("k.cl");
        let server = editor.connection.process_id();
        wait_until("a busy worker", || descendants(server).iter().any(|&it| cpu_ticks(it) > 50));
        let workers = descendants(server);
        end(&mut editor);
        wait_until("the workers' end", || !workers.iter().any(|&worker| is_running(worker)));
    }
}

/// A rule and the compiler each repeat the file's version, so that a stale finding shows itself.
fn heading(version: i64) -> String {
    format!("// gpulint: ignore-file[version-{version}]\n#warning version-{version}\n")
}

struct Soak {
    editor: Editor,
    rng: Rng,
    versions: Regex,
    compiler_findings: usize,
    workers: Vec<u32>,
    kills: usize,
}

fn soak(files: usize, edits: usize) {
    let Some(_) = toolchains::require("pocl") else { return };
    let project = Sandbox::with(&[("common.h", "typedef float real;\n")]);
    let names: Vec<_> = (0..files).map(|number| format!("k{number}.cl")).collect();
    let mut soak = Soak {
        editor: Editor::start(&project, json!({ "compileDelay": 5 })),
        rng: Rng(1),
        versions: Regex::new(r"version-(\d+)").unwrap(),
        compiler_findings: 0,
        workers: Vec::new(),
        kills: 0,
    };
    let server = soak.editor.connection.process_id();
    soak.editor.open("common.h");
    for name in &names {
        let kernels =
            (0..20).map(|number| double_kernel().replace("square", &format!("k{number}")));
        let text = format!("{}#include \"common.h\"\n{}", heading(1), kernels.collect::<String>());
        soak.editor.open_text(name, "opencl", &text);
    }
    let mut resident = Vec::new();
    for _ in 0..4 {
        (0..edits / 4).for_each(|_| soak.step(&names));
        resident.push(resident_kib(server));
    }
    for name in &names {
        soak.edit(name);
        soak.read_until(name, false);
        assert_eq!(soak.editor.settled(name)["compiles"][0]["status"], "passed", "{name}");
    }
    let Soak { compiler_findings, kills, .. } = soak;
    println!(
        "{edits} edits, {compiler_findings} compiler findings, {kills} kills; KiB by quarter: {resident:?}"
    );
    assert!(kills > 0 && compiler_findings >= files);
    assert!(resident[3] < resident[1] * 6 / 5, "memory grew: {resident:?}");

    soak.workers.extend(descendants(server));
    soak.editor.connection.kill();
    wait_until("the workers' end", || !soak.workers.iter().any(|&worker| is_running(worker)));
}

impl Soak {
    fn step(&mut self, names: &[String]) {
        let name = &names[self.rng.below(names.len())];
        self.edit(name);
        match self.rng.below(100) {
            0..2 => self.read_until(name, false),
            2..6 => self.kill_a_worker(),
            6..8 => self.editor.replace("common.h", "real;", "real; "),
            8..70 => self.read_until(name, true),
            _ => {}
        }
    }

    fn edit(&mut self, name: &str) {
        let version = self.editor.version(name);
        self.editor.replace(name, &heading(version), &heading(version + 1));
    }

    /// Checks each message up to the status of a file's present text.
    fn read_until(&mut self, name: &str, may_be_compiling: bool) {
        loop {
            let message = self.editor.receive();
            let params = &message["params"];
            for diagnostic in params["diagnostics"].as_array().into_iter().flatten() {
                if let Some(found) = self.versions.captures(diagnostic["message"].as_str().unwrap())
                {
                    assert_eq!(found[1], params["version"].to_string(), "stale: {diagnostic}");
                    self.compiler_findings += usize::from(diagnostic["code"] == "compile-warning");
                }
            }
            let is_present = params["uri"] == self.editor.uri(name)
                && params["version"] == self.editor.version(name);
            if is_present && params["compiling"].as_bool().is_some_and(|is| may_be_compiling || !is)
            {
                return;
            }
        }
    }

    fn kill_a_worker(&mut self) {
        let workers = descendants(self.editor.connection.process_id());
        if let Some(&worker) = workers.get(self.rng.below(workers.len().max(1))) {
            // SAFETY: `kill` touches no memory, and the process is one of this test's server's.
            self.kills += usize::from(unsafe { libc::kill(worker as i32, libc::SIGKILL) } == 0);
        }
        self.workers.extend(workers);
    }
}

fn wait_until(what: &str, has_happened: impl Fn() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(180);
    while !has_happened() {
        assert!(Instant::now() < deadline, "waited in vain for {what}");
        std::thread::sleep(Duration::from_millis(50));
    }
}

/// A field of `/proc/PID/stat`, numbered as in proc(5).
fn stat(process: u32, field: usize) -> Option<String> {
    let line = fs::read_to_string(format!("/proc/{process}/stat")).ok()?;
    line.rsplit_once(')')?.1.split_whitespace().nth(field - 3).map(String::from)
}

fn is_running(process: u32) -> bool {
    stat(process, 3).is_some_and(|state| state != "Z")
}

fn cpu_ticks(process: u32) -> u64 {
    stat(process, 14).map_or(0, |ticks| ticks.parse().unwrap())
}

fn resident_kib(process: u32) -> u64 {
    let status = fs::read_to_string(format!("/proc/{process}/status")).unwrap();
    status.split_once("VmRSS:").unwrap().1.split_whitespace().next().unwrap().parse().unwrap()
}

fn descendants(ancestor: u32) -> Vec<u32> {
    let names = fs::read_dir("/proc").unwrap().flatten().map(|entry| entry.file_name());
    let processes = names.filter_map(|name| name.to_str()?.parse().ok());
    let parent = |process: &u32| stat(*process, 4)?.parse().ok();
    processes
        .filter(|it| std::iter::successors(parent(it), parent).any(|up| up == ancestor))
        .collect()
}
