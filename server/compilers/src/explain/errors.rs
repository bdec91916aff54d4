//! The errors of a log that have no explanation: which line says most about what went wrong.

use super::{Log, finding, stops, tracebacks};
use crate::log::{self, Level};
use crate::rules::COMPILE_ERROR;
use gpulint_base::{Finding, Location, Severity};
use std::borrow::Cow;
use std::collections::BTreeSet;

pub const UNEXPLAINED: &str = "unexplained-failure";
const NO_EXPLANATION: &str = "gpulint has no explanation for this; it is the log's first error";
const NO_COMPILE_EXPLANATION: &str = "gpulint has no explanation for this; it is the compiler's first \
    error: correct that line, or if the code builds elsewhere, use the versions of the compiler, the \
    toolkit and the libraries that the project names";
const ONLY_A_REMARK: &str = "the log ends with this, but shows no failure; the program's exit status tells whether it mattered";
const NO_CAUSE: &str = "gpulint has no explanation for this: a step or a process failed; \
                        look for its reason in the output near this line, or repeat a build with one job";
const NO_EXCEPTION: &str = "gpulint has no explanation for this, and finds no exception after it: \
                            give it the traceback down to its last line, which names the error";

/// Later errors mostly follow from the first.
const MAX_COMPILE_ERRORS: usize = 5;
/// A program often gives its reason just before it throws or aborts.
const REASON_LINES: usize = 4;
const WARNING_LINES: usize = 6;
const MAX_MESSAGE_LINES: usize = 3;
const MAX_MESSAGE_CHARACTERS: usize = 300;

/// From the line that says most to the one that says least.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    /// An exception, or an error of a linker, CMake or a runtime.
    Error,
    /// A program's own words for a failure.
    Complaint,
    /// The last thing that the log says is that something is wrong.
    LastWords,
    /// It only says that a step or a process failed.
    Summary,
    /// It announces a failure, which a log that is cut short may not name.
    Preamble,
}

/// CMake's status lines are no errors, and NCCL's `WARN` is one. TensorFlow logs as errors what
/// it goes on without, and as warnings the operations that fail.
pub fn is_warning(line: &str) -> bool {
    let first = regex!(
        r"(?x-u)(?<warning>(?i:warning)\s*[:\#\]!]|\bWARN(?:ING)?\b|^[WI](?:\d{4}|:)\ |(?:^|:\ )[WI]\ \w+/
            | ^\s*--\  | ^\s*CMake\ (?:\w+\ )?Warning | \[W(?:\d{3,4}|\ |:|\]) | level=(?:WARN|INFO|DEBUG) | [Ff]all(?:ing|s)?\ back\ to | ^beignet-opencl-icd: | failed\ call\ to\ cuInit | Unable\ to\ register\ cu)
          | (?i:error)\s*: | error/warning | NCCL\ WARN"
    );
    let is_fatal =
        regex!(r"(?-u)\b(?:nvcc|ptxas) fatal|OP_REQUIRES failed at|\] Compilation failed:");
    first.captures(line).is_some_and(|found| found.name("warning").is_some())
        && !is_fatal.is_match(line)
}

/// A compiler that quotes the name of an error code does not report that error. Nor does a program
/// that finds the name undefined.
pub fn only_mentions(line: &str, matched: &str) -> bool {
    let is_name = matched.bytes().all(|it| it.is_ascii_alphanumeric() || it == b'_');
    let of_names = regex!(
        r"(?-u)(?::\d+|\(\d+(?:,\d+)?\) ?): (?:error|warning|note)|\b(?:Name|Attribute|UndefVar)Error: "
    );
    let Some((before, _)) = line.split_once(matched).filter(|_| is_name) else { return false };
    of_names.is_match(line)
        && (before.ends_with(['\'', '"', '‘', '`']) || before.ends_with("Error: "))
}

/// Only a compiler knows a column, or signs with a compiler's name.
pub fn is_of_a_compiler(line: &str) -> bool {
    let pattern = regex!(
        r"(?-u)\.\w+:\d+:\d+: (?:fatal )?error: |^\s*(?:\w*/)*(?:clang|g\+\+|gcc|icpx|hipcc)[\w+.-]*: error: "
    );
    pattern.is_match(line)
}

pub fn is_summary(line: &str) -> bool {
    let pattern = regex!(
        r"(?x-u)make(?:\.exe)?(?:\[\d+\])?:\ \*\*\*\ (?:\[|Waiting) | ninja:\ build\ stopped | ^FAILED:
          | returned\ non-zero\ exit\ status | (?i:command\ (?u:.*)(?:failed|exited)\ with) | MSB(?:3721|6006|8066)
          | ld\ returned\ \d | errors?\ (?:detected\ in|generated) | compilation\ terminated
          | Error\ (?:compiling\ objects|building\ extension) | subprocess-exited-with-error
          | did\ not\ run\ successfully | (?i:failed\ (?:building|to\ build)|could\ not\ build)\ (?u:.*)wheel
          | ^Failed\ to\ build | (?:legacy-install|metadata-generation)-fail | errors\ occurred!
          | \.\.\.\ error$ | Command\ errored\ out | Error\ limit\ reached | recipe\ for\ target | ^failed\ to\ execute: | CMake\ Error\ at\ (?u:.*)\.(?:o|obj)(?:\.\w+)?\.cmake
          | exited\ with\ (?:code\ )?\[?-?[1-9] | ChildFailedError | exit\ (?:code|status):?\ -?[1-9]
          | ^(?:Aborted|Segmentation\ fault|Bus\ error|Illegal\ instruction) | \(core\ dumped\)
          | Engine(?:Core|\ core|\ process)\ (?:failed|initialization\ failed) | EngineDeadError | runner\ process\ has\ terminated
          | BackendCompilerFailed | InstallationSubprocessError | failed\ to\ run\ custom\ build\ command
          | did\ not\ complete\ successfully | (?:linker|link)\ command\ failed | LNK1120 | Ptx\ assembly\ aborted | ProcessRaisedException
          | because\ of\ the\ following\ error | \bSIG(?:SEGV|ILL)\b | code=dumped | (?u:段错误|Speicherzugriffsfehler|Erreur\ de\ segmentation|Violación\ de\ segmento|Ошибка\ сегментирования) | Segmentation\ fault
          | make(?:\[\d+\])?:\ \*\ \[ | ^Error\ generating\b | ^\*\*\*\ Aborted\ at\b | ^ERROR:\ Build\ failed$ | ^terminate\ called | what\(\):$ | ERROR\ SUMMARY:\ [1-9]"
    );
    pattern.is_match(line)
}

/// Drops a count of none, a numerical error, what a build tries, asks Git or ignores, and sources that gdb lacks.
pub fn without_harmless(line: &str) -> Cow<'_, str> {
    let harmless = regex!(
        r"(?xi-u)\b(?:0|no|without)\ (?:tests\ )?(?:errors?|fail\w+) | \b(?:errors?|fail\w*)\s*[:=]?\s*(?:0|none)\s*(?:[,;)]|$)
          | \berror\b[\w\ ]{0,20}[:=]?\s*[-+]?\d+(?:\.\d|e-) | ^--\ (?u:.*) | ^\d+\s+[!-~]+:\ No\ such\ file(?u:.*) | (?u:.*)\(ignored\)$ | ERROR\ SUMMARY:\ 0
          | \b(?:0|no)\ (?:invalid|mismatch|incorrect)\w* | \b(?:invalid|mismatch|incorrect)[\w\ ]{0,12}[:=]\ ?0\b
          | ^fatal:\ (?:not\ a\ git\ repository|no\ names\ found)(?u:.*)
          | \berror\w*\s*[:=]\s*(?:no\ error|\w*success|[\w\ ]+\ succeeded)"
    );
    harmless.replace_all(line, "")
}

fn kind(line: &str) -> Option<Kind> {
    let error = regex!(
        r"(?x-u)\b[A-Z]\w*(?:Error|Exception)(?::|$) | ^\w+Error\( | ^Exception:\  | what\(\): | undefined\ (?:reference|symbol) | CMake\ Error
          | \berror\ [A-Z]+\d+: | ^Error\s+(?:C|LNK)\d{4}\s | \bld(?:\.\w+)?:\ (?:cannot|error) | Assertion\ (?u:.*)failed | panicked\ at
          | \b[A-Z]+_(?:STATUS|ERROR|RESULT_ERROR)_[A-Z_]*[A-Z]{3}\b | \b(?:cuda|hip)Error[A-Z]
          | multiple\ definition\ of | \bCL_(?:INVALID_|UNKNOWN_ERROR) | error\ while\ loading | :\ (?:[Cc]ommand\ )?not\ found$ | is\ not\ recognized\ as\ an | (?u:내부\ 또는\ 외부\ 명령|不是内部或外部命令|内部コマンドまたは外部コマンド|не\ является\ внутренней)
          | unable\ to\ execute | \*\*\*\ No\ rule | \*\*\*\ (?u:.*)Stop\.$
          | (?:free|malloc|realloc|munmap_chunk)\(\):\ [a-z] | double\ free\ or\ corruption | stack\ smashing
          | ^Undefined\ symbols\ for | \bld:\ library | ^No\ package\ ' | Library\ not\ loaded | ^duplicate\ symbol
          | \b(?:NVFORTRAN|NVC\+\+|PG[A-Z]+)-[SF]-\d | ^[\w+]+-(?:Fatal|Error)- | OP_REQUIRES\ failed | ^StopIteration$ | ^error\[E\d+\]: | :\d+:\d+:\ Error(?u:[:：]) | GGML_ASSERT | (?i:unhandled\ exception\ at) | ^Exception\ thrown\ at | version\ [!-~]+\ not\ found | symbol\ lookup\ error | configure:\ error | \b(?:nvcc|ptxas|nvlink)\ (?:fatal|error)\ *:
          | \.lua:\d+:\ attempt\ to | ^[!-~]*\blua(?:jit)?:\  | Faulting\ module | Assertion\ Error\ in | ^\[F\]\  | ^F\d{4}\ \d | (?:^|\d:\ )F\ [\w./]+\.cc:\d+\] | Check\ failed:"
    );
    let complaint = regex!(
        r"(?xi-u)(?:^|[\s\[(:])(?:error|fatal|failed|failure)
            (?:\s*[:!\]] | \.?$ | \s+(?:in|at|with|to|while|when|on|from|code|for|during)\b | [\s=]+\(?-?[1-9])
          | \b[1-9]\d*\ (?:tests?\ )?(?:errors?|failed|failures?)\b | ^\[\s*FAILED | permission\ denied
          | :\ no\ such\ file\ or\ directory | :\ (?:invalid|illegal|unrecognized)\ option | (?-i:\bFAIL\b)
          | \berror\ \([\w\ ]+\):$ | \bunsuccessful\b | ^(?:failed\ to|could\ not|couldn't|cannot|can't|unable\ to)\ \w+ | \[E\] | \bfailed\.$ | ^(?:error|fatal)\s | \w(?:Error|Exception)\ \(see | \bmismatch(?:es)?\ at\b | access\ violation
          | ,\ but\ you(?:'ll)?\ have\ (?u:.*)\ which\ is\ incompatible | !!!\ Exception\ during\ processing\ !!!\ [!-~]"
    );
    if is_warning(line) {
        return None;
    }
    let rest = without_harmless(line);
    let rest = rest.trim_end();
    if line.contains("_STATUS_SUCCESS") {
        None
    } else if rest.starts_with("Traceback (most recent call last)") {
        Some(Kind::Preamble)
    } else if is_summary(rest) {
        Some(Kind::Summary)
    } else if error.is_match(rest) {
        Some(Kind::Error)
    } else {
        (complaint.is_match(rest) || stops::is_stated(rest)).then_some(Kind::Complaint)
    }
}

pub fn is_fatal(line: &str) -> bool {
    kind(line) == Some(Kind::Error)
        || regex!(r"(?i-u)error|fatal|exception|^\s*Failed to import").is_match(line)
}

pub fn is_failure(line: &str) -> bool {
    is_fatal(line) || kind(line.trim()).is_some()
}

/// The last line that is an error in so many words.
pub fn last_line(log: &Log) -> Option<u32> {
    let mut lines = (1..=log.file.line_count()).rev();
    lines.find(|it| kind(log.file.line_text(*it).trim()) == Some(Kind::Error))
}

/// The last line in which a library gives up its search for what it needs.
pub fn last_failed_setup(log: &Log) -> Option<u32> {
    let gives_up = regex!(r"(?i-u)\b(?:setup|CUDA detection) failed");
    (1..=log.file.line_count()).rfind(|it| gives_up.is_match(log.file.line_text(*it)))
}

pub fn shortened(text: &str) -> String {
    let text = log::demangle_all(text);
    match text.char_indices().nth(MAX_MESSAGE_CHARACTERS) {
        Some((cut, _)) => format!("{}...", &text[..cut]),
        None => text.into_owned(),
    }
}

fn unexplained(log: &Log, rule: &str, line: u32, text: &str) -> Finding {
    finding(rule, Location::line(log.file, line), shortened(text))
}

/// Test frameworks and OpenCV print a failed check in a compiler's form.
fn is_of_a_run(text: &str) -> bool {
    regex!(r#"^(?:Error generating|in "|\(-[0-9]+[:)]|Expected equality|Value of: |Assertion )"#)
        .is_match(text)
}

/// The first distinct errors that compilers gave for places in the source.
pub fn of_compilers(log: &Log) -> Vec<(u32, Finding)> {
    // pip and CMake indent what they pass on.
    let flush: String = log.text.lines().flat_map(|line| [line.trim_start(), "\n"]).collect();
    let mut seen = BTreeSet::new();
    let errors = log::parse(&flush).into_iter().filter(|it| {
        it.level == Level::Error
            && it.place.is_some()
            && !is_summary(&it.text)
            && !is_of_a_run(&it.text)
            && seen.insert(it.text.clone())
    });
    let tell = |(index, error): (usize, log::Message)| {
        let found = unexplained(log, &COMPILE_ERROR.name, error.log_line, &error.text);
        (
            error.log_line,
            Finding { help: (index == 0).then(|| NO_COMPILE_EXPLANATION.into()), ..found },
        )
    };
    errors.take(MAX_COMPILE_ERRORS).enumerate().map(tell).collect()
}

/// The first of the lines that say most, apart from those that are explained. Of lines that are
/// less than errors, the least obscure says most. An obscure error comes with the failure just
/// before it, or one after it, if that says more.
pub fn first(
    log: &Log,
    explained: &BTreeSet<u32>,
    is_known: impl Fn(u32) -> bool,
    is_vaguely_known: impl Fn(u32) -> bool,
) -> Vec<(u32, Finding)> {
    let lines: Vec<_> =
        (1..).zip(log.text.lines().map(str::trim)).filter(|it| !it.1.is_empty()).collect();
    let has_meaning = |line| is_known(line) || is_vaguely_known(line);
    let after = |index: usize| lines.get(index + 1).map_or("", |next| next.1);
    let last_words = stops::last_words(&lines, &is_known);
    let joins_tracebacks = |line: &str| line.starts_with("During handling of the above");
    // Java prints the exception that wraps another before it.
    let root_cause = lines.iter().rposition(|it| it.1.starts_with("Caused by: "));
    let is_of_java = |line: &str| line.starts_with("Caused by: ") || line.contains("java.lang.");
    let kind_at = |index: usize| {
        let is_raised = index > 0 && tracebacks::is_exception(lines[index - 1].1, lines[index].1);
        kind(lines[index].1).or(is_raised.then_some(Kind::Error))
    };
    let last_exception = (0..lines.len()).rfind(|it| kind_at(*it) == Some(Kind::Error));
    let failures = lines
        .iter()
        .enumerate()
        .filter(|(_, it)| !explained.contains(&it.0) && !joins_tracebacks(it.1));
    let failures = failures.filter_map(|(index, (_, line))| {
        let kind = kind_at(index).or(last_words.contains(&index).then_some(Kind::LastWords))?;
        if kind == Kind::Preamble && Some(index) < last_exception {
            return None;
        }
        if matches!(kind, Kind::Complaint | Kind::LastWords)
            && continues_warning(log, lines[index].0)
        {
            return None;
        }
        let was_handled = joins_tracebacks(after(index))
            || Some(index) < root_cause && is_of_java(line)
            || kind == Kind::Error && tracebacks::was_survived(&lines, index);
        Some((kind.max(if was_handled { Kind::Complaint } else { Kind::Error }), index))
    });
    let failures: Vec<_> = failures.collect();
    let rank = |&(kind, index): &(Kind, usize)| {
        let number = lines[index].0;
        // Last words that have a meaning say more than a complaint that has none.
        let is_promoted = kind == Kind::LastWords && has_meaning(number);
        let obscurity = (!is_known(number), !is_vaguely_known(number));
        (
            if is_promoted { Kind::Complaint } else { kind },
            (kind != Kind::Error).then_some(obscurity),
            index,
        )
    };
    let Some((kind, index)) = failures.iter().copied().min_by_key(rank) else { return Vec::new() };
    let mut found = vec![told(log, &lines, (kind, index), &has_meaning)];
    if failures.iter().all(|it| it.0 == Kind::LastWords) && stops::is_afterthought(&lines, index) {
        let (line, text) = lines[index];
        let remark = unexplained(log, "remark", line, text).with_help(ONLY_A_REMARK);
        return vec![(line, remark.with_severity(Severity::Info))];
    }
    let (shown, is_obscure) = (found[0].0, !has_meaning(found[0].0));
    // A traceback stands between an exception and what the program said before it.
    let frames = lines[..index].iter().rev().take_while(|it| tracebacks::is_frame(it.1)).count();
    let is_reason = |it: &&(Kind, usize)| {
        it.0 == Kind::Complaint
            && (index.saturating_sub(frames + REASON_LINES)..index).contains(&it.1)
            && has_meaning(lines[it.1].0)
    };
    let is_sequel = |it: &&(Kind, usize)| {
        let is_complaint = matches!(it.0, Kind::Complaint | Kind::LastWords);
        let number = lines[it.1].0;
        if is_obscure {
            it.1 > index && (is_complaint || kind > Kind::Error) && has_meaning(number)
        } else {
            (index + 1..=index + REASON_LINES).contains(&it.1) && is_complaint && is_known(number)
        }
    };
    let reason = failures.iter().find(is_reason).filter(|_| is_obscure);
    let sequel = failures.iter().find(is_sequel).filter(|_| !is_known(shown));
    let other = reason.or(sequel).map(|it| told(log, &lines, *it, &has_meaning));
    found.extend(other.filter(|it| it.0 != shown));
    found
}

/// A warning's text may go on in the lines that are indented under it.
fn continues_warning(log: &Log, line: u32) -> bool {
    let indentation = |it: &str| it.len() - it.trim_start().len();
    let (before, rest) = log.lines.split_at(line as usize - 1);
    let mut paragraph =
        before.iter().rev().take(WARNING_LINES).take_while(|it| !it.trim().is_empty());
    let heading = paragraph.find(|it| indentation(it) < indentation(rest[0]));
    heading.is_some_and(|it| it.trim_end().ends_with(':') && is_warning(it))
}

fn told(
    log: &Log,
    lines: &[(u32, &str)],
    (kind, index): (Kind, usize),
    has_meaning: &dyn Fn(u32) -> bool,
) -> (u32, Finding) {
    let (mut line, text) = lines[index];
    // CMake, panics and many programs give their message on the next lines.
    let mut text = text.to_owned();
    let heading = regex!(
        r"^CMake Error.*:\d*$|(?i-u:error|exception)(?: \([^)]*\))?:$|LLVM ERROR:$|(?i-u:errors|encountered):$|^System\.\w+Exception$|panicked at .*:$|^Error occurred when executing .*:$"
    );
    if heading.is_match(&text) {
        let count = if text.contains("panicked at") { 1 } else { MAX_MESSAGE_LINES };
        for &(number, next) in lines.iter().skip(index + 1).take(count) {
            if has_meaning(number) && !has_meaning(line) {
                line = number;
            }
            text = format!("{text} {next}");
            if next.ends_with('.') {
                break;
            }
        }
    }
    let help = match kind {
        Kind::Preamble => NO_EXCEPTION,
        Kind::Summary => NO_CAUSE,
        _ => NO_EXPLANATION,
    };
    (line, unexplained(log, UNEXPLAINED, line, &text).with_help(help))
}
