//! Each kernel's registers, memory and occupancy.

use super::place;
use crate::attempt::Attempt;
use crate::log::{self, Usage};
use crate::rules::REGISTER_SPILL;
use crate::supervise::End;
use crate::task::Task;
use crate::{KernelResources, Occupancy, backend, explain};
use gpulint_base::{Finding, KernelDefinition, Launch, Location};

pub(super) fn of(task: &Task<'_>, attempt: &Attempt) -> Vec<KernelResources> {
    let usages = log::usage::in_log(&attempt.run.log, &attempt.run.kernels);
    let named = |usage: &Usage| KernelResources {
        kernel: log::function_name(&usage.symbol),
        location: place::function(task.program, &usage.symbol),
        ..figures(usage)
    };
    let outline = task.request.outline;
    let mut kernels: Vec<_> = usages.iter().map(named).collect();
    let defined: Vec<_> =
        usages.iter().map(|it| definition(&it.symbol, &outline.definitions)).collect();
    for (kernel, definition) in kernels.iter_mut().zip(&defined) {
        kernel.location = definition.map(|it| it.location.clone()).or(kernel.location.take());
    }
    let started = |launch: &Launch| {
        let is_its = |it: &&KernelResources| it.location.as_ref() == Some(&launch.kernel_location);
        instance(&launch.kernel, &launch.template_arguments, kernels.iter().filter(is_its))
    };
    let launches: Vec<_> = outline.launches.iter().map(|it| (it, started(it))).collect();
    let complete = |((kernel, usage), definition): ((&KernelResources, &Usage), _)| {
        let own = launches.iter().filter(|(_, it)| it.is_some_and(|it| std::ptr::eq(it, kernel)));
        KernelResources {
            occupancy: occupancy(task, usage, definition, own.map(|it| it.0)),
            ..kernel.clone()
        }
    };
    kernels.iter().zip(&usages).zip(defined).map(complete).collect()
}

/// Of overloads, the one whose parameters read most like the symbol's. The two are spelled differently.
fn definition<'a>(symbol: &str, all: &'a [KernelDefinition]) -> Option<&'a KernelDefinition> {
    let name = log::function_name(symbol).replace("(anonymous namespace)::", "");
    let named = all.iter().filter(|it| name.split('<').next() == Some(&it.name));
    let demangled = log::demangle_all(symbol).replace(" const", "");
    let parameters = demangled.rsplit_once('(').map_or("", |it| it.1.trim_end_matches(')'));
    named.min_by_key(|it| {
        strsim::levenshtein(&it.parameter_types.replace(' ', ""), &parameters.replace(' ', ""))
    })
}

/// Builds a SYCL unit to machine code, where its kernels' resources are wanted. The text says why
/// there are none, or how the build differs from the user's.
pub(super) fn of_sycl(
    task: &Task<'_>,
    passed: &Attempt,
) -> Option<(Vec<KernelResources>, Option<String>)> {
    (!task.request.outline.measured_kernels.is_empty()).then_some(())?;
    let none = |why: &str| Some((Vec::new(), Some(format!("no figures: {why}"))));
    let setup = match backend::sycl::to_machine_code(&passed.setup, task) {
        Ok(setup) => setup,
        Err(why) => return none(why),
    };
    let (mut attempt, mut caveat) = (Attempt::run(task, setup)?, None);
    if matches!(attempt.run.end, End::Failed | End::Crashed(_))
        && let Some(setup) = backend::sycl::for_older_ocloc(&attempt.setup, task)
    {
        attempt = Attempt::run(task, setup)?;
        caveat = Some(OLDER_OCLOC.to_owned());
    }
    match attempt.run.end {
        End::Passed => Some((placed_kernels(task, &attempt), caveat)),
        _ => none(&back_end_failure(&attempt)),
    }
}

const OLDER_OCLOC: &str = "the figures are from a build with `-fno-sycl-early-optimizations`, \
                           because this ocloc fails on icpx's usual output";

fn back_end_failure(attempt: &Attempt) -> String {
    let known = explain::toolchain_fault(&attempt.run.log).map(|it| it.message);
    let first = || attempt.errors().next().map(|it| format!("the back end failed: {}", it.text));
    known.or_else(first).unwrap_or_else(|| match attempt.run.end {
        End::TimedOut => "the back end did not finish in time".into(),
        _ => "the back end crashed or was stopped".into(),
    })
}

fn placed_kernels(task: &Task<'_>, attempt: &Attempt) -> Vec<KernelResources> {
    let outline = task.request.outline;
    let placed = |usage: &Usage| {
        let (file, line) = usage.place.as_ref()?;
        let is_there = |at: &Location| at.file.path().ends_with(file) && at.start().line == *line;
        // A function object is placed at its class, and a lambda at itself.
        let symbol = log::function_name(&usage.symbol);
        let class = symbol.rsplit([' ', ':']).next();
        let mut kernels = outline.measured_kernels.iter();
        let (name, location) = (kernels.clone().find(|(_, at)| is_there(at)))
            .or_else(|| kernels.find(|(name, _)| Some(name.as_str()) == class))?;
        let launches = outline.launches.iter().filter(|it| it.kernel_location == *location);
        let definition = outline.definitions.iter().find(|it| it.location == *location);
        Some(KernelResources {
            kernel: name.clone(),
            location: Some(location.clone()),
            occupancy: occupancy(task, usage, definition, launches),
            ..figures(usage)
        })
    };
    let usages = log::usage::in_log(&attempt.run.log, &attempt.run.kernels);
    usages.iter().filter_map(placed).collect()
}

fn figures(usage: &Usage) -> KernelResources {
    KernelResources {
        registers: usage.registers,
        spill_bytes: usage.spill_bytes,
        local_memory_bytes: usage.local_memory_bytes,
        private_memory_bytes: usage.private_memory_bytes,
        ..KernelResources::default()
    }
}

fn occupancy<'a>(
    task: &Task<'_>,
    usage: &Usage,
    definition: Option<&KernelDefinition>,
    launches: impl Iterator<Item = &'a Launch>,
) -> Option<Occupancy> {
    Occupancy::of(
        usage,
        task.target?,
        definition,
        &launches.collect::<Vec<_>>(),
        task.unit().language,
    )
}

pub(super) fn spill(
    task: &Task<'_>,
    attempt: &Attempt,
    kernel: &KernelResources,
) -> Option<Finding> {
    let bytes = kernel.spill_bytes.filter(|&bytes| bytes > 0)?;
    // Without AMD's device library each built-in is a call, and saving registers for it spills.
    (!attempt.run.log.contains("Dynamic Stack: True")).then_some(())?;
    let device = match task.target {
        Some(_) => " on {targets}".to_owned(),
        None => attempt.setup.architecture.as_ref().map_or(String::new(), |it| format!(" on {it}")),
    };
    let message =
        format!("`{}` spills {bytes} bytes of registers to memory{device}", kernel.kernel);
    let location =
        kernel.location.clone().unwrap_or_else(|| Location::line(task.program.main(), 1));
    let help = "keep fewer values alive at once, unroll less, or use smaller blocks or sub-groups";
    Some(Finding::new(&REGISTER_SPILL, location, message).with_help(help))
}

/// The compiled kernel that a launch starts. Of several that it may be, the one that needs least.
pub(super) fn instance<'a>(
    launched: &str,
    template_arguments: &[String],
    kernels: impl IntoIterator<Item = &'a KernelResources>,
) -> Option<&'a KernelResources> {
    let named = kernels.into_iter().filter_map(|kernel| {
        let (name, arguments) = kernel.kernel.split_once('<').unwrap_or((&kernel.kernel, ">"));
        (name.rsplit("::").next()? == launched).then_some((kernel, arguments.strip_suffix('>')?))
    });
    let wanted = canonical(&template_arguments.join(","));
    let best =
        named.min_by_key(|(kernel, arguments)| (canonical(arguments) != wanted, kernel.registers));
    Some(best?.0)
}

/// Template arguments without what only a demangler writes: `(unsigned int)4`, `true`.
fn canonical(arguments: &str) -> String {
    let text = regex!(r"\([\w: ]+\)|\s").replace_all(arguments, "");
    let text = regex!(r"\btrue\b").replace_all(&text, "1");
    regex!(r"\bfalse\b").replace_all(&text, "0").into_owned()
}
