//! Lines whose words are no evidence of what happened: the source code that tracebacks and
//! compilers quote, and what runtimes, `clinfo` and debuggers say of the optional parts that they looked for.

use super::transcript::Line;
use regex::Regex;

/// How far from its arrow a quoted line of a notebook may be.
const CELL_LINES: usize = 20;

/// Empties each quoted line. A failed `assert` with no message keeps its code as the message.
pub fn blank(lines: &mut [Line]) {
    // A traceback that is cut off after its `raise` has the exception nowhere else.
    if let Some(last) = lines.iter_mut().rfind(|it| !it.text.trim().is_empty()) {
        let raised = regex!(r#"^\s*raise (\w+(?:Error|Exception))\(f?["']([^"']+).*"#);
        last.text = raised.replace(&last.text, "$1: $2").into_owned();
    }
    blank_deepspeed_s_tests(lines);
    let quoted: Vec<_> = (0..lines.len()).filter(|it| is_quoted(lines, *it)).collect();
    for index in quoted {
        let code = std::mem::take(&mut lines[index].text);
        let Some(found) = regex!(r"^[\s>\d-]*(assert\b.*)").captures(&code) else { continue };
        let mut next = lines[index + 1..].iter_mut().take(3);
        if let Some(raised) = next.find(|it| regex!(r"^\s*AssertionError:?\s*$").is_match(&it.text))
        {
            raised.text = format!("AssertionError: {}", found[1].trim_end());
        }
    }
}

/// On import, DeepSpeed tries to link what its optional operators need, and lets the linker print.
fn blank_deepspeed_s_tests(lines: &mut [Line]) {
    let last = |pattern: &Regex| lines.iter().rposition(|it| pattern.is_match(&it.text));
    let is_of_deepspeed = last(regex!(r"(?i-u)deepspeed|ds_accelerator|async_io")).is_some();
    let exception = last(regex!(r"(?-u)\b[A-Z]\w*(?:Error|Exception): "));
    let needs_them = last(regex!(r"building extension '(?:async_io|gds)")).is_some();
    let Some(end) = exception.filter(|_| is_of_deepspeed && !needs_them) else { return };
    let test = regex!(
        r"(?-u)cannot find -l(?:aio|cufile)\b|libcufile\.so: undefined reference|LNK1181(?u:.*)\b(?:aio|cufile)\.lib"
    );
    lines[..end].iter_mut().filter(|it| test.is_match(&it.text)).for_each(|it| it.text.clear());
}

fn is_quoted(lines: &[Line], index: usize) -> bool {
    let indentation = |line: &str| line.len() - line.trim_start().len();
    let line = &lines[index].text;
    let before = index.checked_sub(1).map_or("", |it| &lines[it].text);
    // A pasted traceback often loses its indentation.
    let is_in_frame = regex!(r#"^\s*File ".*", line \d+"#).is_match(before)
        && (indentation(line) > indentation(before)
            || regex!(r"^\s*(?:assert|raise|return) ").is_match(line))
        && !line.trim_start().starts_with("File \"");
    let is_underlined = lines.get(index + 1).is_some_and(|it| is_underline(&it.text))
        && !regex!(r"(?:error|warning)[^:]{0,12}: |types are: |^\s*# *error\b").is_match(line);
    is_in_frame
        || is_underlined
        || is_marked_as_code(line)
        || is_in_cell(lines, index)
        || is_probe(line)
}

/// IPython numbers the lines around the one that its arrow marks. A number may pass for a margin.
fn is_in_cell(lines: &[Line], index: usize) -> bool {
    let is_numbered = |it: &&Line| regex!(r"(?-u)^\s*\[?\d+[\] ]|^ {9}").is_match(&it.text);
    let is_arrow = |it: Option<&Line>| {
        it.is_some_and(|it| regex!(r"(?-u)^-+> *\[?\d+[\] ]").is_match(&it.text))
    };
    let mut after = lines[index..].iter().take(CELL_LINES);
    let mut before = lines[..=index].iter().rev().take(CELL_LINES);
    is_arrow(after.find(|it| !is_numbered(it))) || is_arrow(before.find(|it| !is_numbered(it)))
}

fn is_probe(line: &str) -> bool {
    let pattern = regex!(
        r"(?x-u)\ NCCL\ INFO\  | ^\ \ clCreateContextFromType\(NULL,\  | Cannot\ find\ or\ open\ the\ PDB\ file
          | amdgpu\.ids:\ No\ such\ file | ^LoadLib\(libhsa- | XDG_RUNTIME_DIR\ (?:not\ set|is\ invalid)
          | libze_intel_[vn]pu\.so[.\d]*:\ cannot\ open | ^<LOADER>\[INFO\](?u:.*):\ cannot\ open\ shared | MEMORY\ ALLOC\ FAILED:\ (?:VirtualAlloc|mmap)
          | from\ LD_PRELOAD\ cannot\ be\ preloaded | pip's\ dependency\ resolver\ does\ not
          | directories\ listed\ in\ your\ path\ were\ found | Ignore\ import\ error\ when\ loading | [Nn]o\ module\ 'xformers'\.\ Pro
          | Error\ caught\ was:\ No\ module\ named\ 'triton' | Unable\ to\ initialize\ backend\ 'tpu | \.triton/autotune:\ No\ such
          | 'MessageFactory'\ object\ has\ no\ attribute\ 'GetPrototype' | \[c10d\](?u:.*)\(errno:\ 97\ "
    );
    pattern.is_match(line)
        || line.contains(": no version information available") && !line.contains("libOpenCL")
}

fn is_underline(line: &str) -> bool {
    line.contains('^') && line.chars().all(|it| matches!(it, '^' | '~') || it.is_whitespace())
}

/// By GCC's and clang's margin, pytest's arrow, Rich's frame, or a word of Python.
fn is_marked_as_code(line: &str) -> bool {
    let pattern = regex!(
        r"(?-u)^\s+\d* \|(?: |$)|^\s*[>\d]*\s+(?:raise|except) [A-Za-z(]|^\s*(?:(?:\w+\.)?warn(?:ing)?|raise \w+)\(|^\s*[\^~]+\s*$|^\s*(?u:│ (?:❱| ) *\d+ )"
    );
    pattern.is_match(line)
}
