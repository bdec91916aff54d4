//! Turns the strings that a script builds with into sources.

use crate::libraries::{Builds, Draft};
use crate::signs::{is_in_name, kernel_language, may_hold_gpu_code};
use crate::syntax::Module;
use crate::{HOLE, Options, Program, Script, Text};
use gpulint_base::run_time::Amount;
use gpulint_base::{EmbeddingBuilder, Language, Loader, Location, Quoting, SourceFile, Unchecked};
use std::sync::Arc;

/// The forms of one source that are checked, as for a template that is filled in for each type.
const MOST_FORMS: usize = 4;
/// What makes a literal of the number before it. The longest come first.
const NUMBER_SUFFIXES: [&str; 12] =
    [".0f", "ull", "ULL", ".0", ".f", "ul", "UL", "LL", "f", "u", "U", "L"];

pub fn script(builds: Builds, module: &Module) -> Script {
    let mut script = Script { extensions: builds.extensions, ..Script::default() };
    // setuptools builds them once the whole script has run.
    for torch in
        script.extensions.iter_mut().flat_map(|it| &mut it.torch).filter(|it| !it.is_just_in_time)
    {
        torch.architectures.clone_from(&builds.architectures);
        torch.amd_architectures.clone_from(&builds.amd_architectures);
    }
    let unchecked =
        |location, reason: &str| Unchecked { location, kernel: None, reason: reason.into() };
    let mut lost = Vec::new();
    for draft in &builds.programs {
        let is_used = !draft.is_elsewhere
            || !draft.build.lookups.is_empty()
            || !draft.build.launches.is_empty();
        let programs = if is_used { programs(draft) } else { Vec::new() };
        if programs.is_empty() && !draft.is_elsewhere && draft.source.known().is_none() {
            lost.push(&draft.build.location);
        }
        programs.into_iter().for_each(|program| add(&mut script.programs, program));
    }
    lost.dedup();
    let reason = "builds a program from text that gpulint cannot work out";
    script.unchecked.extend(lost.into_iter().map(|at| unchecked(at.clone(), reason)));
    if builds.is_cut_short && may_hold_gpu_code(module.file.text()) {
        script.unchecked.push(unchecked(
            Location::line(&module.file, 1),
            "is too much work to follow to its end",
        ));
    }
    let loose = module.literals.iter().filter_map(|text| loose_program(text, &script.programs));
    script.programs.extend(loose.collect::<Vec<_>>());
    script
}

fn add(programs: &mut Vec<Program>, new: Program) {
    let is_same = |old: &&mut Program| {
        (&old.code, &old.preludes, &old.options) == (&new.code, &new.preludes, &new.options)
    };
    if let Some(old) = programs.iter_mut().find(is_same) {
        if let (Some(old), Some(new)) = (&mut old.build, new.build) {
            old.lookups.extend(
                new.lookups.into_iter().filter(|it| !old.lookups.contains(it)).collect::<Vec<_>>(),
            );
            old.launches.extend(new.launches);
            old.has_c_linkage |= new.has_c_linkage;
        }
        return;
    }
    let start =
        |it: &Program| Location::new(&it.code, it.code.text().len()..usize::MAX).in_host_file();
    if programs.iter().filter(|old| start(old) == start(&new)).count() < MOST_FORMS {
        programs.push(new);
    }
}

/// One for each file that gives the source kernels.
fn programs(draft: &Draft) -> Vec<Program> {
    let language = match draft.build.loader {
        Loader::PyOpenCl | Loader::OpenCl => Language::OpenCl,
        _ => Language::Cuda,
    };
    let mut holes = Holes::default();
    let text = holes.fill(&draft.source);
    let runs = runs(&text);
    let mut build = draft.build.clone();
    build.launches.iter_mut().for_each(|launch| launch.macros.clone_from(&holes.values));
    let unknown = Options { words: Vec::new(), unknown: Some(build.location.clone()) };
    let has_code =
        |run: &Arc<SourceFile>| run.text().contains('{') || run.text().contains("#include");
    let has_kernels = |run: &Arc<SourceFile>| kernel_language(run.text()).is_some();
    let is_main = |index: usize| match runs.iter().any(has_kernels) {
        true => has_kernels(&runs[index]),
        false => has_code(&runs[index]) && !runs[index + 1..].iter().any(has_code),
    };
    let program = |index: usize| {
        let is_followed = runs[index + 1..].iter().any(|run| !run.text().trim().is_empty());
        let is_torn = runs.len() > 1 && runs.iter().any(|run| !is_balanced(run.text()));
        let joined = (is_followed || is_torn)
            .then(|| "the script joins it with the text of another file".to_owned());
        Program {
            language,
            code: Arc::clone(&runs[index]),
            preludes: if is_torn { Vec::new() } else { runs[..index].to_vec() },
            options: draft.options.clone().unwrap_or(unknown.clone()),
            torch: draft.torch.clone(),
            holes: holes.names.clone(),
            unseen_text: holes.unseen_text.clone().or(joined),
            build: Some(build.clone()),
        }
    };
    (0..runs.len()).filter(|&index| is_main(index)).map(program).collect()
}

/// The stretches of a text that each come from one file.
fn runs(text: &Text) -> Vec<Arc<SourceFile>> {
    // Blanks and words from another file are no stretch of their own.
    let mut pieces: Vec<_> =
        text.pieces().map(|(text, piece)| (text, piece.origin.clone(), &piece.quoting)).collect();
    for index in 1..pieces.len() {
        let text = pieces[index].0;
        let is_slight = text.trim().is_empty()
            || !text.contains(['\n', '{', ';']) && !pieces[index - 1].0.ends_with('\n');
        if is_slight && pieces[index].1.file != pieces[index - 1].1.file {
            (pieces[index].1, pieces[index].2) = (pieces[index - 1].1.after(), &Quoting::Computed);
        }
    }
    let source = |run: &[(&str, Location, &Quoting)]| {
        let (first, host) = (run[0].0, &run[0].1.file);
        if first == host.text() && run[1..].iter().all(|it| it.0.trim().is_empty()) {
            return Arc::clone(host);
        }
        let mut code = EmbeddingBuilder::new(host);
        run.iter()
            .for_each(|(text, origin, quoting)| code.push(text, origin.range.clone(), quoting));
        code.finish()
    };
    pieces.chunk_by(|a, b| a.1.file == b.1.file).map(source).collect()
}

/// A string that is whole kernels, and that no program was seen to be built from.
fn loose_program(text: &Text, built: &[Program]) -> Option<Program> {
    let (language, at) = (kernel_language(text)?, text.location()?);
    let is_built = built.iter().flat_map(|it| it.preludes.iter().chain([&it.code])).any(|code| {
        let embedding = code.embedding().filter(|it| *it.host() == at.file);
        embedding.is_some_and(|it| {
            text.parts()
                .any(|(_, part)| it.from_host(part.range.start + part.range.len() / 2).is_some())
        })
    });
    let has_placeholder = text.contains(['$', '@', '`'])
        || ["{{", "{%", "{}", "%(", "%s", "%d"]
            .iter()
            .any(|it| text.lines().any(|line| line.contains(it) && !line.contains('"')));
    (!is_built && !has_placeholder && text.contains('{') && is_balanced(text)).then_some(())?;
    let mut holes = Holes::default();
    let code = runs(&holes.fill(text)).pop()?;
    Some(Program {
        language,
        code,
        preludes: Vec::new(),
        options: Options { words: Vec::new(), unknown: Some(at) },
        torch: None,
        holes: holes.names,
        unseen_text: Some("it could not be followed to the call that builds it".into()),
        build: None,
    })
}

fn is_balanced(text: &str) -> bool {
    text.matches('{').count() == text.matches('}').count()
}

/// The macros that stand for what is filled in at run time.
#[derive(Default)]
struct Holes {
    names: Vec<(String, Location)>,
    /// Of those that stand for one whole value.
    values: Vec<(String, Amount)>,
    unseen_text: Option<String>,
}

impl Holes {
    fn fill(&mut self, text: &Text) -> Text {
        let (mut filled, mut start, mut offset) = (Text::default(), 0, 0);
        for (part, piece) in text.pieces() {
            offset += part.len();
            let Some(value) = &piece.hole else { continue };
            filled.push(&text.slice(start.min(offset - 1)..offset - 1));
            let (spelling, taken) = self.spelling(value, &filled, &text[offset..], &piece.origin);
            filled.push(&Text::computed(&spelling, &piece.origin));
            start = offset + taken;
        }
        filled.joined(&text.slice(start..text.len()))
    }

    /// What stands for a hole, and how much of the text after it goes with it.
    fn spelling(
        &mut self,
        value: &Amount,
        before: &str,
        after: &str,
        at: &Location,
    ) -> (String, usize) {
        let line = before.rsplit('\n').next().unwrap_or_default();
        if line.contains("//")
            || before.rfind("/*") > before.rfind("*/")
            || line.matches('"').count() % 2 == 1 && !line.contains("include")
        {
            return ("...".into(), 0);
        }
        let name = self.name(value, at);
        let starts_statement = (line.trim().is_empty()
            || line.trim_end().ends_with([';', '{', '}']))
            && before
                .lines()
                .rev()
                .map(str::trim)
                .find(|it| !it.is_empty() && !it.starts_with(['#', '/']))
                .is_none_or(|it| it.ends_with([';', '{', '}', '/']));
        let rest = after.trim_start_matches([' ', '\t']);
        let stands_alone = rest.is_empty()
            || rest.starts_with(['\n', '\r', ';', '}', '#', HOLE])
            || rest.starts_with("extern")
            || rest.starts_with("__");
        let is_in_list = before.rsplit('{').nth(1).is_some_and(|it| it.trim_end().ends_with('='))
            && !is_balanced(before);
        if starts_statement && stands_alone && !is_in_list && !line.trim_start().starts_with('#') {
            self.unseen_text = Some("the script fills a part of its code in at run time".into());
            // A call of a function with no body may do anything, as the real code may.
            return (if is_balanced(before) { " ".into() } else { format!("{name}();") }, 0);
        }
        let head = &before[before.trim_end_matches(is_in_name).len()..];
        let tail = &after[..after.len() - after.trim_start_matches(is_in_name).len()];
        let is_suffix =
            |it: &&str| after.strip_prefix(it).is_some_and(|rest| !rest.starts_with(is_in_name));
        let suffix = NUMBER_SUFFIXES.into_iter().find(is_suffix).filter(|_| head.is_empty());
        let word = if suffix.is_some() { name.clone() } else { format!("{head}{name}{tail}") };
        if word != name || line.contains("include") {
            self.unseen_text = Some("the script makes up some of its names at run time".into());
        }
        if self.names.iter().all(|it| it.0 != word)
            && !word.starts_with(|c: char| c.is_ascii_digit())
        {
            self.names.push((word, at.clone()));
        }
        (name, suffix.map_or(0, str::len))
    }

    /// The same for the same value, and no name of the kernel's own.
    fn name(&mut self, value: &Amount, at: &Location) -> String {
        if let Some((name, _)) = self.values.iter().find(|it| it.1 == *value) {
            return name.clone();
        }
        let word = at
            .text()
            .split(|c| !is_in_name(c))
            .filter(|it| it.len() > 1 || !at.text().starts_with('%'))
            .rfind(|it| !it.is_empty());
        let mut name = format!("__script_{}", word.filter(|it| it.len() < 32).unwrap_or("value"));
        if self.values.iter().any(|it| it.0 == name) {
            name = format!("{name}_{}", self.values.len());
        }
        self.values.push((name.clone(), value.clone()));
        name
    }
}
