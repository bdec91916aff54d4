//! A line for each finding, as compilers print them.

use super::report::Report;
use super::terminal::{printable, severity_style};
use gpulint_base::Finding;

pub fn render(report: &Report) -> String {
    let line = |Finding { location, severity, rule, message, .. }: &Finding| {
        let [place, rule, message] =
            [&report.place_of(location), rule, &message.replace('\n', " ")].map(|it| printable(it));
        let style = severity_style(*severity);
        format!("{place}: {style}{severity}[{rule}]{style:#}: {message}\n")
    };
    report.conclusion.findings.iter().map(line).collect()
}
