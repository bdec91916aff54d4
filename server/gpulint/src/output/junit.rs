//! JUnit XML: a suite for each file, and a case for each finding.

use super::report::Report;
use super::terminal::printable;
use gpulint_base::{Finding, Severity};
use quick_xml::Writer;
use quick_xml::events::BytesText;
use std::collections::BTreeMap;
use std::io;

type Xml = Writer<Vec<u8>>;

#[derive(Clone, Copy, PartialEq)]
enum Verdict {
    Passed,
    /// An error or a warning in the code.
    Failure,
    /// gpulint could not do its job.
    Error,
    /// Advice, or a note on what was not checked. It must not fail the job.
    Skipped,
}

struct Case {
    name: String,
    verdict: Verdict,
    message: String,
    details: String,
}

pub fn render(report: &Report) -> String {
    let suites = suites(report);
    let mut xml = Writer::new_with_indent(Vec::new(), b' ', 2);
    let write_suites =
        |xml: &mut Xml| suites.iter().try_for_each(|(file, cases)| suite(xml, file, cases));
    let totals = totals(suites.values().flatten());
    let root = xml.create_element("testsuites").with_attribute(("name", "gpulint"));
    let root = root.with_attributes(totals[..3].iter().map(|(key, count)| (*key, count.as_str())));
    root.write_inner_content(write_suites).expect("writing to memory does not fail");
    let body = String::from_utf8_lossy(xml.get_ref());
    format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n{body}\n")
}

fn suites(report: &Report) -> BTreeMap<String, Vec<Case>> {
    let plain = |name: &str, verdict, message: &str| {
        let message = printable(message);
        Case { name: name.to_owned(), verdict, details: message.clone(), message }
    };
    let mut suites = BTreeMap::<_, Vec<_>>::new();
    for finding in &report.conclusion.findings {
        suites.entry(report.file_of(&finding.location)).or_default().push(case(report, finding));
    }
    for unchecked in report.conclusion.unread.iter().chain(&report.conclusion.unchecked_kernels) {
        let place = printable(&report.place_of(&unchecked.location));
        let name = format!("not fully checked at {place}");
        let cases = suites.entry(report.file_of(&unchecked.location)).or_default();
        cases.push(plain(&name, Verdict::Skipped, &report.describe(unchecked)));
    }
    for file in &report.files {
        suites
            .entry(report.name_of(file))
            .or_insert_with(|| vec![plain("gpulint", Verdict::Passed, "")]);
    }
    for error in &report.errors {
        suites.entry("gpulint".to_owned()).or_default().push(plain("run", Verdict::Error, error));
    }
    suites
}

fn case(report: &Report, finding: &Finding) -> Case {
    let verdict = match finding.severity {
        _ if report.conclusion.failures.contains(finding) => Verdict::Error,
        Severity::Error | Severity::Warning => Verdict::Failure,
        Severity::Info | Severity::Hint => Verdict::Skipped,
    };
    let place = printable(&report.place_of(&finding.location));
    Case {
        name: format!("{} at {place}", printable(&finding.rule)),
        verdict,
        message: printable(&finding.message.replace('\n', " ")),
        details: format!("{place}: {}: {}", finding.severity, report.full_message(finding)),
    }
}

fn totals<'a>(cases: impl Iterator<Item = &'a Case> + Clone) -> [(&'static str, String); 4] {
    let count = |verdict| cases.clone().filter(|case| case.verdict == verdict).count().to_string();
    [
        ("tests", cases.clone().count().to_string()),
        ("failures", count(Verdict::Failure)),
        ("errors", count(Verdict::Error)),
        ("skipped", count(Verdict::Skipped)),
    ]
}

fn suite(xml: &mut Xml, file: &str, cases: &[Case]) -> io::Result<()> {
    let (file, totals) = (printable(file), totals(cases.iter()));
    xml.create_element("testsuite")
        .with_attribute(("name", file.as_str()))
        .with_attributes(totals.iter().map(|(key, count)| (*key, count.as_str())))
        .write_inner_content(|xml| cases.iter().try_for_each(|case| test_case(xml, &file, case)))?;
    Ok(())
}

fn test_case(xml: &mut Xml, file: &str, case: &Case) -> io::Result<()> {
    let attributes = [("name", case.name.as_str()), ("classname", file), ("file", file)];
    let element = xml.create_element("testcase").with_attributes(attributes);
    let tag = match case.verdict {
        Verdict::Passed => return element.write_empty().map(drop),
        Verdict::Failure => "failure",
        Verdict::Error => "error",
        Verdict::Skipped => "skipped",
    };
    element.write_inner_content(|xml| {
        let verdict = xml.create_element(tag).with_attribute(("message", case.message.as_str()));
        verdict.write_text_content(BytesText::new(&case.details)).map(drop)
    })?;
    Ok(())
}
