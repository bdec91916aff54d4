//! What runners and issue trackers put around each line of the output that they pass on.

const ENTITIES: [(&str, &str); 5] =
    [("&quot;", "\""), ("&#39;", "'"), ("&lt;", "<"), ("&gt;", ">"), ("&amp;", "&")];

/// The line as its tool printed it. Spaces stand for the margin, so that indentation is kept.
pub fn removed(line: &str) -> String {
    let mut line = without_emphasis(&blanked(line));
    if line.contains("\\`") {
        line = line.replace("\\`", "`");
    }
    if line.contains('&') {
        line = ENTITIES.iter().fold(line, |line, (entity, text)| line.replace(entity, text));
    }
    line
}

/// Markdown's marks for emphasis and for code.
fn without_emphasis(line: &str) -> String {
    let content = line.trim();
    if let Some(inner) = content.strip_prefix('_').and_then(|it| it.strip_suffix('_')) {
        return inner.to_owned();
    }
    let marks = ["```", "**", "`"].into_iter();
    let mut inner = marks.filter_map(|mark| {
        let rest = content.strip_prefix(mark).filter(|it| !it.starts_with('*'))?;
        // A block of code opens on its first line, and closes on its last.
        rest.strip_suffix(mark).or((!rest.contains(mark)).then_some(rest))
    });
    let indentation = &line[..line.len() - line.trim_start().len()];
    inner.next().map_or_else(|| line.to_owned(), |inner| format!("{indentation}{inner}"))
}

fn blanked(line: &str) -> String {
    let margin = regex!(
        r"(?x-u)^(?:\x20*(?:
            \[?\d{4}-\d\d-\d\dT[\d:.,]+Z?\]?\x20(?:-\x20)?                          # CI services
          | \[\d{4}-\d\d-\d\d\x20[\d:.,]+\]\x20 | [\[(]?\d\d:\d\d:\d\d[\])]?\x20 | \[\x20*\d+\.\d{6}\]\x20     # loggers, Jenkins and dmesg
          | \#\d+\x20\d+\.\d+\x20 | \d+\.\d{2,3}\x20                                # docker build
          | [a-zA-Z][\w.-]*[-_]\d+\x20+\|\x20                                       # docker compose
          | [A-Z][a-z]{2}\x20[\d\x20]\d\x20[\d:]{8}\x20[\w.-]+\x20[\w.-]+\[\d+\]:\x20  # journalctl
          | (?:\d{4}-)?\d\d-\d\d\x20[\d:.]{12}\x20+\d+[-\x20]+\d+\x20                   # logcat
          | \[(?:rank|default)\d+\]:                                                # torchrun
          | \(\w+\x20(?:\w+=\d+\x20)?pid=\d+[\x20-(*-~]*\)\x20                                      # Ray and vLLM
          | ERROR\x20\d\d-\d\d\x20[\d:]{8}\x20\[?[\w./]+:\d+\]
          | \d{1,3}> | \d{1,4}:\x20 | \#\x20\|\x20 | E\x20{3}                       # MSBuild, CTest, lit and pytest
          | >>\x20\d+\x20{4} | \x20{4}\d{1,5}\x20{4}                                # Spack
          | \[(?:build|cmake)\]\x20 | =\x20note:\x20                  # editors and rustc
          | >\x20                                                                   # a quotation in Markdown
          | cargo:warning= | warning:\x20[\w-]+@[\d.]+:\x20 | npm\x20(?:ERR!|error)\x20
        ))+"
    );
    margin.replace(line, |found: &regex::Captures| " ".repeat(found[0].len())).into_owned()
}
