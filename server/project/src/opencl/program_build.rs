//! Finds the host programs of an OpenCL source, and what they say of building it.

use super::embedded::{Embedded, HostMacro};
use super::fragments::{self, Fragment};
use super::host::{Host, Mention};
use super::names::Names;
use super::options::{BuildOptions, Relation};
use super::unwrapped;
use crate::build::Files;
use crate::context::{Context, Origin, Prelude};
use crate::memo::Memo;
use crate::paths::{FileKind, folder_of, is_host_script, last_component, quoted_name, resolve};
use crate::traced::Traced;
use crate::workspace::{Side, Workspace};
use gpulint_base::{Define, SourceFile};
use std::path::{Path, PathBuf};
use std::sync::Arc;

const MOST_HOSTS: usize = 12;
/// Of one file in one host.
const MOST_MENTIONS: usize = 64;
/// How many folders up a host file that does not name a source may still be its host.
pub(super) const MOST_LEVELS_UP: usize = 4;
/// With more OpenCL files than this around, being near says nothing.
const MOST_NEIGHBOURS: usize = 100;
/// How many of the files that a host named in earlier statements may be in the same program.
const EARLIER_MENTIONS: usize = 3;

#[derive(Default)]
pub(crate) struct Hosts {
    hosts: Memo<Arc<Host>>,
    fragments: Memo<(Arc<SourceFile>, Fragment)>,
}

/// How a source is built, apart from what depends on its own text.
#[derive(Default)]
pub(crate) struct ProgramBuild {
    pub options: BuildOptions,
    candidates: Vec<Fragment>,
    generated_names: Vec<String>,
    generated_functions: Vec<String>,
    /// Why text may stand in front of the source that cannot be seen. It matters only to a source
    /// that needs a name.
    unseen_text: Option<String>,
    pub depends_on: Vec<PathBuf>,
}

impl Hosts {
    pub fn host(&self, file: &Arc<SourceFile>) -> Arc<Host> {
        self.hosts.get_current(
            file.path(),
            |host| host.file == *file,
            || Arc::new(Host::read(file)),
        )
    }

    fn fragment(&self, path: &Path, files: Files) -> Option<Fragment> {
        let file = files.sources.read(path).ok()?;
        let read = || (Arc::clone(&file), Fragment::of(unwrapped(&file)));
        Some(self.fragments.get_current(path, |(old, _)| *old == file, read).1)
    }

    /// The names in a source's headers.
    pub fn names_in(&self, headers: &[PathBuf], files: Files) -> Vec<Arc<Names>> {
        headers.iter().filter_map(|path| self.fragment(path, files)).map(|it| it.names).collect()
    }

    /// Adds the macros that the host's preprocessor expands in a stringified source.
    pub fn add_host_macros(
        &self,
        embedded: &Embedded,
        headers: impl FnOnce() -> Vec<PathBuf>,
        files: Files,
        context: &mut Context,
    ) {
        let Some(own) = &embedded.host_macros else { return };
        let mut names = Names::of(embedded.code.text());
        for HostMacro { head, body } in own {
            let (name, origin) = (head.text(), Origin::Stated(head.clone()));
            let bare = name.split('(').next().unwrap_or(name);
            match body {
                Some(body) => context.define(Define::new(name, body), origin),
                None => context.runtime_macros.push((bare.to_owned(), origin)),
            }
            names.extend(&Names::of(&format!(
                "#define {name} {}",
                body.as_deref().unwrap_or_default()
            )));
        }
        let in_headers = self.names_in(&headers(), files);
        for name in names.needs() {
            if in_headers.iter().any(|header| header.macros.contains(name)) {
                let origin =
                    Origin::Inferred(None, "a header of the host program defines it".into());
                context.runtime_macros.push((name.to_owned(), origin));
            }
        }
    }

    pub fn build_of_file(&self, path: &Path, files: Files) -> ProgramBuild {
        let hosts = self.hosts_naming(path, files);
        let (mut program, mut builds, mut listed) =
            (ProgramBuild::default(), Vec::new(), Vec::new());
        let (mut is_followed, mut missing) = (true, Vec::new());
        for host in &hosts {
            for (index, mention) in host
                .mentions
                .iter()
                .enumerate()
                .filter(|(_, it)| names(host, it, path, files.workspace))
                .take(MOST_MENTIONS)
            {
                builds.extend_from_slice(&mention.options);
                is_followed &= !mention.options.is_empty();
                let earlier = &host.mentions[index.saturating_sub(MOST_NEIGHBOURS)..index];
                let grouped =
                    earlier.iter().rev().take_while(|it| it.group == mention.group).count();
                let mut lacks = None;
                for other in earlier.iter().rev().take(grouped + EARLIER_MENTIONS) {
                    let found = other.find(host, files.workspace);
                    lacks = lacks
                        .or((found.is_none() && other.group == mention.group)
                            .then_some((host, other)));
                    listed.extend(found.map(|found| (other.group != mention.group, found)));
                }
                missing.push(lacks);
            }
        }
        if let Some(Some((host, absent))) =
            missing.first().filter(|_| missing.iter().all(Option::is_some))
        {
            let (host, name) = (quoted_name(host.file.path()), &absent.name);
            program.unseen_text =
                Some(format!("{host} lists it after `{name}`, which is not in the project"));
        }
        listed.sort_by_key(|(is_apart, _)| *is_apart);
        let paths =
            listed.into_iter().map(|(_, path)| path).chain(neighbours(path, files.workspace));
        self.add_candidates(&mut program, paths.filter(|it| it != path), files);
        let mut builders =
            self.builders_near(hosts.first().map_or(path, |host| host.file.path()), files);
        builders.retain(|builder| hosts.iter().all(|host| host.file != builder.file));
        let builds = if is_followed { builds } else { Vec::new() };
        let others = builders
            .iter()
            .filter(|_| builds.is_empty() || builds.iter().any(|it| it.has_unknown()));
        let own = hosts.iter().map(|host| (host, relation_of_owner(host)));
        let others =
            others.map(|other| (other, relation_of_builder(other, hosts.first().map(|it| &**it))));
        let hosts: Vec<_> = own.chain(others).collect();
        let loose = hosts.iter().flat_map(|(host, relation)| loose_options(host, *relation));
        program.options = BuildOptions::new(&builds, loose, files.workspace);
        program.options.allow_for(|| {
            let mut levels = files
                .workspace
                .trees_around(path)
                .take(MOST_LEVELS_UP)
                .map(|it| it.option_macros(files.workspace));
            levels.find(|macros| !macros.is_empty()).unwrap_or_default()
        });
        hosts.iter().for_each(|(host, _)| program.add_host(host, None));
        program
    }

    pub fn build_of_embedded(
        &self,
        host: &Host,
        embedded: &Embedded,
        files: Files,
    ) -> ProgramBuild {
        let mut program = ProgramBuild::default();
        let mut builders = if embedded.options.is_empty() {
            self.builders_near(host.file.path(), files)
        } else {
            Vec::new()
        };
        builders.retain(|builder| builder.file != host.file);
        let others =
            builders.iter().flat_map(|it| loose_options(it, relation_of_builder(it, Some(host))));
        let loose = loose_options(host, relation_of_owner(host)).chain(others);
        let loose =
            loose.filter(|(text, _)| !embedded.is_whole_program || !text.contains("#define"));
        program.options = BuildOptions::new(&embedded.options, loose, files.workspace);
        program.depends_on = builders.iter().map(|it| it.file.path().to_owned()).collect();
        if !embedded.is_whole_program {
            program.add_host(host, Some(&embedded.code));
            let named = host
                .mentions
                .iter()
                .take(MOST_NEIGHBOURS)
                .filter_map(|it| it.find(host, files.workspace));
            self.add_candidates(&mut program, named, files);
        }
        if embedded.is_extended {
            program.unseen_text =
                Some("the host program joins it with other text at run time".into());
        }
        program
    }

    fn add_candidates(
        &self,
        program: &mut ProgramBuild,
        paths: impl Iterator<Item = PathBuf>,
        files: Files,
    ) {
        for path in paths {
            if !program.depends_on.contains(&path) {
                program.candidates.extend(self.fragment(&path, files));
                program.depends_on.push(path);
            }
        }
    }

    fn read_hosts(&self, paths: &[Arc<Path>], files: Files) -> Vec<Arc<Host>> {
        paths
            .iter()
            .take(MOST_HOSTS)
            .filter_map(|path| Some(self.host(&files.sources.read(path).ok()?)))
            .collect()
    }

    fn hosts_naming(&self, path: &Path, files: Files) -> Vec<Arc<Host>> {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let mut levels = files.workspace.trees_around(path).map(|tree| {
            let mut hosts =
                self.read_hosts(tree.referring_to(&name, Side::Host, files.workspace), files);
            hosts.retain(|host| {
                host.mentions.iter().any(|it| names(host, it, path, files.workspace))
            });
            hosts
        });
        levels.find(|hosts| !hosts.is_empty()).unwrap_or_default()
    }

    fn builders_near(&self, path: &Path, files: Files) -> Vec<Arc<Host>> {
        let builders = |tree: Arc<crate::workspace::Tree>| {
            self.read_hosts(tree.program_builders(files.workspace), files)
        };
        files
            .workspace
            .trees_around(path)
            .take(MOST_LEVELS_UP)
            .map(builders)
            .find(|hosts| !hosts.is_empty())
            .unwrap_or_default()
    }
}

fn loose_options(host: &Host, relation: Relation) -> impl Iterator<Item = (&Traced, Relation)> {
    host.loose_options.iter().map(move |text| (text, relation))
}

/// Of a host that names or holds the source.
fn relation_of_owner(host: &Host) -> Relation {
    if host.source_count() > 1 { Relation::Shared } else { Relation::Own }
}

/// Of a file nearby that builds programs. One with no sources of its own may be the owner's helper.
fn relation_of_builder(builder: &Host, owner: Option<&Host>) -> Relation {
    let is_script = is_host_script(builder.file.path());
    let is_alike = owner.map_or(!is_script, |it| is_host_script(it.file.path()) == is_script);
    if is_alike && builder.source_count() == 0 { Relation::Shared } else { Relation::Unrelated }
}

fn names(host: &Host, mention: &Mention, path: &Path, workspace: &Workspace) -> bool {
    path.file_name().is_some_and(|name| name == last_component(&mention.name))
        && mention.find(host, workspace).as_deref() == Some(path)
}

/// The OpenCL files nearby that have no kernels, and so exist to be a part of other programs.
fn neighbours(path: &Path, workspace: &Workspace) -> Vec<PathBuf> {
    let mut found = Vec::new();
    for tree in workspace.trees_around(path).take(2) {
        let files: Vec<_> = tree
            .files()
            .filter(|it| FileKind::of(it) == Some(FileKind::OpenCl))
            .take(MOST_NEIGHBOURS + 1)
            .collect();
        if files.len() > MOST_NEIGHBOURS {
            break;
        }
        // Those in a folder beside its own belong to another program.
        let is_above =
            |file: &Path| path.starts_with(folder_of(file)) || file.starts_with(folder_of(path));
        found.extend(
            files
                .into_iter()
                .filter(|it| is_above(it) && !workspace.scan(it).has_kernels)
                .map(Path::to_owned),
        );
    }
    found
}

impl Mention {
    /// The program's working folder is unknown, so the nearest file of that name is taken.
    pub fn find(&self, host: &Host, workspace: &Workspace) -> Option<PathBuf> {
        let from = host.file.path();
        let beside =
            Some(resolve(folder_of(from), &self.name)).filter(|path| workspace.is_file(path));
        let names = [self.name.trim_start_matches(['.', '/']), last_component(&self.name)];
        beside.or_else(|| {
            names
                .iter()
                .find_map(|name| workspace.nearest(from, Path::new(name)).into_iter().next())
        })
    }
}

impl Fragment {
    fn of(code: Arc<SourceFile>) -> Self {
        Self { names: Arc::new(Names::of(code.text())), code }
    }
}

impl ProgramBuild {
    fn add_host(&mut self, host: &Host, except: Option<&Arc<SourceFile>>) {
        let mut strings: Vec<_> =
            host.embedded.iter().map(|it| &it.code).filter(|it| Some(*it) != except).collect();
        // Of the alternatives for a type, single precision is the one that every device has.
        strings.sort_by_key(|code| code.text().contains("double"));
        self.candidates
            .extend(strings.into_iter().take(MOST_NEIGHBOURS).cloned().map(Fragment::of));
        self.generated_names.extend_from_slice(&host.generated_names);
        self.generated_functions.extend_from_slice(&host.generated_functions);
        self.depends_on.push(host.file.path().to_owned());
    }

    /// Adds the fragments and the macros that this text needs. `known` gives the names of whatever
    /// else is read with it.
    pub fn complete(
        &self,
        text: &str,
        known: impl FnOnce() -> Vec<Arc<Names>>,
        context: &mut Context,
    ) {
        if self.candidates.is_empty()
            && self.depends_on.is_empty()
            && self.options.is_empty()
            && self.unseen_text.is_none()
        {
            return;
        }
        let mut names = Names::of(text);
        known().iter().for_each(|it| names.extend(it));
        let chosen = fragments::choose(&names, &self.candidates, &self.options);
        chosen.iter().for_each(|(fragment, _)| names.extend(&fragment.names));
        context
            .preludes
            .splice(0..0, chosen.into_iter().map(|(it, origin)| (Prelude::Text(it.code), origin)));
        self.options.add_macros(&names, context);
        self.options.choose_alternative(text, &names, context);
        let mut needs = names.needs();
        needs.retain(|name| !self.options.defines(name));
        let generated = needs.iter().find(|name| self.generated_names.iter().any(|it| it == *name));
        let generated =
            generated.map(|name| format!("the host program declares `{name}` at run time"));
        let appended = self.generated_functions.iter().filter(|name| names.lacks_body(name)).min();
        let generated = generated
            .or(appended.map(|name| format!("the host program adds the body of `{name}`")));
        let unseen = self.unseen_text.clone().filter(|_| !needs.is_empty());
        context.not_compilable = context.not_compilable.take().or(generated).or(unseen);
    }
}
