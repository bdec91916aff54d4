//! The host's side of one call: answers a plugin's questions and checks what it reports.

use crate::PluginOptions;
use crate::contract::{Host, wit};
use crate::manifest::Manifest;
use crate::module::Code;
use crate::sandbox::{self, Fault, MemoryLimit, OUTPUT_BYTES};
use gpulint_base::facts::{Fact, Facts, Names};
use gpulint_base::{Edit, Finding, Fix, Location, Origin, Safety, Severity, SourceFile, Target};
use std::ptr::NonNull;
use std::sync::Arc;
use wasmtime::{Result, bail};

const MAX_FINDINGS: usize = 10_000;

/// Fuel does not count the host's work, so questions have a budget of their own. Most cost 1, and
/// 1 more for each fact or KiB in the answer.
const QUESTIONS: usize = 2_000_000;
const SEARCH_COST: usize = 1_000;
const QUERY_COST: usize = 20_000;

#[derive(Default)]
pub struct Session {
    pub memory: MemoryLimit,
    subject: Option<Subject>,
    /// A location's `file` counts in these.
    files: Vec<Arc<SourceFile>>,
    findings: Vec<Finding>,
    questions: usize,
    output_bytes: usize,
}

/// What [`check`] borrows. A wasmtime store cannot hold references.
struct Subject {
    facts: NonNull<dyn Facts>,
    manifest: NonNull<Manifest>,
    options: PluginOptions,
}

pub fn check(
    code: &Code,
    manifest: &Manifest,
    facts: &mut dyn Facts,
    options: &PluginOptions,
) -> Result<Vec<Finding>, Fault> {
    // SAFETY: only the lifetime changes, and the session is dropped before this function returns.
    let facts = unsafe {
        std::mem::transmute::<NonNull<dyn Facts + '_>, NonNull<dyn Facts>>(NonNull::from(facts))
    };
    let subject = Some(Subject { facts, manifest: manifest.into(), options: options.clone() });
    let session = Session { subject, ..Session::default() };
    let ((), session) = sandbox::call(code, session, |guest, store| guest.call_check(store))?;
    Ok(session.findings)
}

impl Session {
    fn charge(&mut self, cost: usize) -> Result<()> {
        self.questions += cost;
        if self.questions > QUESTIONS {
            bail!(Fault::OutOfFuel);
        }
        Ok(())
    }

    /// Charges for a question, and gives the facts that answer it.
    fn ask(&mut self, cost: usize) -> Result<Option<&mut dyn Facts>> {
        self.charge(cost)?;
        // SAFETY: `check` holds the exclusive borrow for as long as the session has a subject.
        Ok(self.subject.as_mut().map(|subject| unsafe { subject.facts.as_mut() as &mut dyn Facts }))
    }

    fn target(&mut self, name: &str) -> Result<Option<&Arc<Target>>> {
        Ok(self.ask(1)?.and_then(|facts| facts.targets().iter().find(|it| it.name == name)))
    }

    fn hand_over(&mut self, facts: Option<Vec<Fact>>) -> Result<Vec<wit::Fact>> {
        let facts = facts.unwrap_or_default();
        self.charge(facts.iter().map(|fact| 1 + fact.name.len() / 1024).sum())?;
        Ok(facts.into_iter().map(Into::into).collect())
    }

    fn export(&mut self, Location { file, range }: Location) -> wit::Location {
        let index = self.files.iter().position(|known| *known == file).unwrap_or_else(|| {
            self.files.push(file);
            self.files.len() - 1
        });
        wit::Location { file: index as u32, start: range.start as u32, end: range.end as u32 }
    }

    fn import(&self, wit::Location { file, start, end }: wit::Location) -> Result<Location> {
        let range = start as usize..end as usize;
        match self.files.get(file as usize) {
            Some(file) if file.text().get(range.clone()).is_some() => {
                Ok(Location::new(file, range))
            }
            Some(file) => bail!(Fault::Other(format!(
                "gave a bad range: bytes {start} to {end} are not text of {}",
                file.path().display()
            ))),
            None => bail!(Fault::Other("gave a bad range, in a file that it was not shown".into())),
        }
    }

    fn import_fix(&self, fix: wit::Fix) -> Result<Fix> {
        let edit = |edit: &wit::Edit| Ok(Edit::new(self.import(edit.location)?, &edit.text));
        let mut places: Vec<_> = fix.edits.iter().map(|edit| edit.location).collect();
        places.sort_by_key(|place| (place.file, place.start, place.end));
        if places.windows(2).any(|it| it[0].file == it[1].file && it[0].end > it[1].start) {
            bail!(Fault::Other("gave a bad range: the edits of one fix overlap".into()));
        }
        Ok(Fix {
            title: fix.title,
            safety: if fix.is_safe { Safety::Safe } else { Safety::Unsafe },
            edits: fix.edits.iter().map(edit).collect::<Result<_>>()?,
        })
    }

    fn import_finding(&mut self, reported: wit::Finding) -> Result<Finding> {
        let Some(subject) = &self.subject else {
            bail!(Fault::Other("reported a finding outside `check`".into()));
        };
        // SAFETY: `check` holds the borrow for as long as the session has a subject.
        let manifest = unsafe { subject.manifest.as_ref() };
        let Some(rule) = manifest.rules.iter().find(|rule| rule.name == reported.rule) else {
            bail!(Fault::Other(format!(
                "reported the rule {:?}, which it does not list",
                reported.rule
            )));
        };
        let fixes = reported.fixes.into_iter().map(|fix| self.import_fix(fix));
        let mut finding = Finding {
            rule: reported.rule,
            severity: Severity::from(reported.severity).min(rule.severity),
            origin: Origin::Plugin(manifest.name.clone()),
            message: reported.message,
            help: reported.help,
            location: self.import(reported.location)?,
            related: Vec::new(),
            targets: reported.targets,
            fixes: fixes.collect::<Result<_>>()?,
            repeats: Vec::new(),
            witness: None,
            names: Vec::new(),
            rejected_by: None,
        };
        self.charge(reported.notes.len().saturating_pow(2) / 1024)?;
        for note in reported.notes {
            finding = finding.with_related(self.import(note.location)?, note.message);
        }
        let origin = self.ask(1)?.zip(reported.about).map(|(facts, id)| facts.origin(id));
        let origin = origin.into_iter().flatten();
        Ok(origin.fold(finding, |finding, it| finding.with_related(it.location, it.message)))
    }
}

fn size_of_text(finding: &wit::Finding) -> usize {
    let notes = finding.notes.iter().map(|note| &note.message);
    let titles = finding.fixes.iter().map(|fix| &fix.title);
    let edits = finding.fixes.iter().flat_map(|fix| &fix.edits).map(|edit| &edit.text);
    let own = finding.help.iter().chain([&finding.message]).chain(&finding.targets);
    own.chain(notes).chain(titles).chain(edits).map(|text| size_of::<String>() + text.len()).sum()
}

impl wit::Host for Session {}

impl Host for Session {
    fn targets(&mut self) -> Result<Vec<wit::BuildTarget>> {
        let targets = self.ask(10)?.map(|facts| facts.targets()).unwrap_or_default();
        Ok(targets.iter().map(|target| (&**target).into()).collect())
    }

    fn lacks(&mut self, target: String, feature: String) -> Result<bool> {
        Ok(self.target(&target)?.is_some_and(|target| target.lacks(&feature)))
    }

    fn limit(&mut self, target: String, name: String) -> Result<Option<u64>> {
        Ok(self.target(&target)?.and_then(|target| target.limit(&name)))
    }

    fn setting(&mut self, name: String) -> Result<Option<String>> {
        Ok(self.ask(1)?.and_then(|facts| match name.as_str() {
            "language" => Some(facts.language().into()),
            name => facts.setting(name),
        }))
    }

    fn option(&mut self, rule: String, name: String) -> Result<Option<String>> {
        self.charge(1)?;
        Ok(self
            .subject
            .as_ref()
            .and_then(|subject| subject.options.get(&rule)?.get(&name).cloned()))
    }

    fn find(&mut self, kind: String, names: Vec<String>) -> Result<Vec<wit::Fact>> {
        let cost = SEARCH_COST + 10 * names.len();
        let found = self.ask(cost)?.map(|facts| facts.find(&kind, &Names(names)));
        self.hand_over(found)
    }

    fn related(&mut self, id: u32, relation: String) -> Result<Vec<wit::Fact>> {
        let found = self.ask(1)?.map(|facts| facts.related(id, &relation));
        self.hand_over(found)
    }

    fn query(&mut self, source: String) -> Result<Result<Vec<Vec<wit::Fact>>, String>> {
        let cost = QUERY_COST + 20 * source.len();
        let matches = match self.ask(cost)?.map(|facts| facts.query(&source)).transpose() {
            Ok(matches) => matches.unwrap_or_default(),
            Err(problem) => return Ok(Err(problem)),
        };
        matches.into_iter().map(|it| self.hand_over(Some(it))).collect::<Result<_>>().map(Ok)
    }

    fn locate(&mut self, id: u32) -> Result<wit::Location> {
        match self.ask(1)?.and_then(|facts| facts.locate(id)) {
            Some(location) => Ok(self.export(location)),
            None => bail!(Fault::Other("asked where a fact is that it was not shown".into())),
        }
    }

    fn spelling(&mut self, id: u32) -> Result<Option<wit::Location>> {
        let location = self.ask(1)?.and_then(|facts| facts.spelling(id));
        Ok(location.map(|location| self.export(location)))
    }

    fn text(&mut self, location: wit::Location) -> Result<String> {
        let location = self.import(location)?;
        self.charge(1 + location.range.len() / 1024)?;
        Ok(location.text().into())
    }

    fn lines(&mut self, location: wit::Location) -> Result<wit::Location> {
        self.charge(1)?;
        let Location { file, range } = self.import(location)?;
        let line_at = |offset: usize| file.line_range(file.line_of(offset));
        let (start, end) = (line_at(range.start).start as u32, line_at(range.end).end as u32);
        Ok(wit::Location { start, end, ..location })
    }

    fn report(&mut self, finding: wit::Finding) -> Result<()> {
        self.output_bytes += size_of_text(&finding);
        if self.findings.len() == MAX_FINDINGS || self.output_bytes > OUTPUT_BYTES {
            let megabytes = OUTPUT_BYTES >> 20;
            bail!(Fault::Other(format!(
                "gave more output than the limit of {MAX_FINDINGS} findings or {megabytes} MiB"
            )));
        }
        let finding = self.import_finding(finding)?;
        self.findings.push(finding);
        Ok(())
    }

    fn report_compile_error(&mut self, finding: wit::Finding, by: wit::RejectedBy) -> Result<()> {
        self.report(finding)?;
        if let Some(finding) = self.findings.last_mut() {
            finding.rejected_by = Some(by.into());
        }
        Ok(())
    }

    fn fail(&mut self, message: String) -> Result<()> {
        const MAX_BYTES: usize = 500;
        let message = &message[..message.floor_char_boundary(MAX_BYTES)];
        bail!(Fault::Other(format!("failed: {}", message.replace(char::is_control, " "))))
    }
}
