use crate::build::command::Program;
use crate::build::{Command, Graph};
use crate::source::outline::Outline;
use gpulint_base::{Finding, Sources, declare_rule};
use std::path::PathBuf;

declare_rule! {
    /// Objects that were compiled with `-fsycl` are linked without it.
    ///
    /// The link is what gathers the kernels from the objects and puts their device code into the
    /// program. Without `-fsycl` it still succeeds if `-lsycl` is given, and the program then fails
    /// at its first launch, because it finds no kernel.
    ///
    /// ## Example
    ///
    /// ```make
    /// count: count.o
    ///     icpx count.o -lsycl -o count
    /// count.o: count.cpp
    ///     icpx -fsycl -c count.cpp
    /// ```
    ///
    /// ## Remedy
    ///
    /// Link with the SYCL compiler, and give it `-fsycl` and the same `-fsycl-targets`.
    ///
    /// ```make
    /// count: count.o
    ///     icpx -fsycl count.o -o count
    /// count.o: count.cpp
    ///     icpx -fsycl -c count.cpp
    /// ```
    pub const LINK_WITHOUT_FSYCL = ("link-without-fsycl", "build", Error);
}

pub(super) fn check(command: &Command, graph: &Graph, sources: &dyn Sources) -> Option<Finding> {
    let needs_flag = matches!(command.program, Some(Program::Icpx | Program::Clang | Program::Gcc));
    if !command.links
        || !command.complete
        || !needs_flag
        || command.has("-fsycl")
        || command.has("-r")
    {
        return None;
    }
    // These link the device code in an earlier step, which suits any linker.
    let links_early = |command: &Command| {
        command
            .flags
            .iter()
            .any(|flag| flag.name.starts_with("-fsycl-link") || flag.name == "-fno-sycl-rdc")
    };
    if graph.commands.iter().any(links_early) {
        return None;
    }
    let has_kernels =
        |path: &&PathBuf| sources.read(path).is_ok_and(|file| Outline::of(file.text()).launches);
    let (compile, flag, source) = graph.link(command).commands.into_iter().find_map(|compile| {
        let flag = compile.flag("-fsycl").filter(|flag| flag.is_certain())?;
        Some((compile, flag, compile.sources.iter().find(has_kernels)?))
    })?;
    let name = source.file_name()?.to_string_lossy();
    let message = format!(
        "`-fsycl` is missing from this link, so the program gets no device code for the kernels in `{name}`"
    );
    let can_take_flag = command.program != Some(Program::Gcc);
    let help = match (can_take_flag, compile.has("-fsycl-targets")) {
        (true, false) => "add `-fsycl` to the link",
        (true, true) => "add `-fsycl` to the link, with the same `-fsycl-targets` as the compile",
        (false, _) => "link with the compiler that compiled the kernels, and give it `-fsycl`",
    };
    let finding = Finding::new(&LINK_WITHOUT_FSYCL, command.location.clone(), message)
        .with_related(flag.spelling(&compile.location).location, "compiled with `-fsycl` here")
        .with_help(help);
    // With `-fsycl` alone, a build for other targets would still get no device code.
    let is_enough =
        can_take_flag && (!compile.has("-fsycl-targets") || command.has("-fsycl-targets"));
    Some(finding.with_fix(command.fsycl_fix.clone().filter(|_| is_enough)))
}
