//! What one run of a program printed.

use serde::Deserialize;
use serde_json::Value;
use std::process::Command;

#[derive(Debug)]
pub struct Run {
    /// `None` where a signal ended it.
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        let (stdout, stderr) = (text(&output.stdout), text(&output.stderr));
        Self { status: output.status.code(), stdout, stderr }
    }

    #[track_caller]
    pub fn expect_status(self, status: i32) -> Self {
        assert_eq!(self.status, Some(status), "\n{}\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        match serde_json::from_str(&self.stdout) {
            Ok(value) => value,
            Err(error) => panic!("no JSON ({error}): {self:#?}"),
        }
    }

    /// The JSON report of `check` or `log`.
    #[track_caller]
    pub fn report(self) -> Report {
        let report: Report = serde_json::from_value(self.json()).unwrap();
        Report { status: self.status, stderr: self.stderr, ..report }
    }
}

#[derive(Debug, Deserialize)]
pub struct Report {
    pub diagnostics: Vec<Diagnostic>,
    pub compiles: Vec<Compile>,
    pub summary: Summary,
    #[serde(skip)]
    pub status: Option<i32>,
    #[serde(skip)]
    pub stderr: String,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Diagnostic {
    pub file: String,
    pub line: u32,
    pub column: u32,
    pub end_line: u32,
    pub end_column: u32,
    pub severity: String,
    pub rule: String,
    pub source: String,
    pub message: String,
    pub help: Option<String>,
    pub targets: Vec<String>,
    pub related: Vec<Value>,
    pub fixes: Vec<Value>,
    pub witness: Option<Value>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Compile {
    pub file: String,
    pub compiler: String,
    pub target: Option<String>,
    pub status: String,
    pub reason: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Summary {
    pub files: usize,
    pub kernels: usize,
    pub kernels_analysed: usize,
}

impl Diagnostic {
    pub fn is_problem(&self) -> bool {
        matches!(self.severity.as_str(), "error" | "warning")
    }
}

impl Report {
    /// The errors and warnings.
    pub fn problems(&self) -> Vec<&Diagnostic> {
        self.diagnostics.iter().filter(|diagnostic| diagnostic.is_problem()).collect()
    }

    pub fn of_rule(&self, rule: &str) -> Vec<&Diagnostic> {
        self.diagnostics.iter().filter(|diagnostic| diagnostic.rule == rule).collect()
    }

    /// The one finding of a rule.
    #[track_caller]
    pub fn only(&self, rule: &str) -> &Diagnostic {
        match self.of_rule(rule)[..] {
            [diagnostic] => diagnostic,
            _ => panic!("expected exactly one `{rule}`: {self:#?}"),
        }
    }

    /// The file of each error and warning.
    pub fn faulty_files(&self) -> Vec<&str> {
        self.problems().into_iter().map(|diagnostic| diagnostic.file.as_str()).collect()
    }

    /// Each finding as `FILE:LINE RULE`.
    pub fn outline(&self) -> Vec<String> {
        let outline = |d: &Diagnostic| format!("{}:{} {}", d.file, d.line, d.rule);
        self.diagnostics.iter().map(outline).collect()
    }
}
