//! A plugin for tests. It is not built in. Its options choose what it does: list some facts, or
//! break one of the sandbox's limits.

use gpulint_sdk::{Fact, Fix, Interest, Location, Plugin, Rule, Target, declare_rule};
use gpulint_sdk::{find, limit, query, setting, targets};
use std::hint::black_box;

declare_rule! {
    /// Reports the facts that its options ask for.
    const PROBE = ("probe", "probe", Warning, "kind", "name", "relation", "query", "act");
}

struct Probe;

impl Plugin for Probe {
    const NAME: &'static str = "probe";
    const RULES: &'static [Rule] = &[PROBE];
    const INTERESTS: &'static [Interest] = &[
        Interest::language("opencl"),
        Interest::language("cuda"),
        Interest::language("sycl"),
        Interest::language("build"),
    ];

    fn target_names() -> Vec<String> {
        vec!["probe-1".into()]
    }

    fn target(name: &str) -> Option<Target> {
        let mut target = Target::new("probe-1", "probe", "a GPU for tests");
        target.add_opencl(120);
        target.add_features("int64");
        target.add_limits([(limit::GROUP_SIZE, 64)]);
        target.add_macro("opencl", "PROBE", 1);
        (name == target.name).then_some(target)
    }

    fn check() {
        if let Some(kind) = PROBE.option("kind") {
            let name = PROBE.option("name").unwrap_or("*".into());
            let path = PROBE.option("relation").unwrap_or_default();
            let follow =
                |facts: Vec<Fact>, relation| facts.iter().flat_map(|it| it.all(relation)).collect();
            path.split_whitespace().fold(find(&kind, &[&name]), follow).iter().for_each(list);
        }
        if let Some(source) = PROBE.option("query") {
            query(&source).iter().flatten().for_each(list);
        }
        if let Some((act, file)) = PROBE.option("act").zip(find("file", &[]).first()) {
            perform(&act, file);
        }
    }
}

fn list(fact: &Fact) {
    let value = fact.value.map(|value| value.to_string()).unwrap_or_default();
    let message = [&*fact.kind, &fact.name, &fact.type_name, &value, &fact.tags].join("|");
    PROBE.finding(fact, message).report();
}

fn perform(act: &str, file: &Fact) {
    let (place, finding) = (file.location(), || PROBE.finding(file, "found"));
    match act {
        "describe" => describe(file),
        "loop" => loop {
            black_box(());
        },
        "ask" => loop {
            find("kernel", &[]);
        },
        "recurse" => _ = recurse(0),
        "panic" => panic!("on request"),
        "allocate" => _ = black_box(vec![1u8; 1 << 30]),
        "flood" => loop {
            finding().report();
        },
        "shout" => PROBE.finding(file, "a".repeat(16 << 20)).report(),
        "pass-the-end" => finding().at(place.slice(0..1 << 20)).report(),
        "go-backwards" => finding().at(Location { start: 2, end: 1, ..place }).report(),
        "name-another-file" => finding().at(Location { file: 7, ..place }).report(),
        "overlap" => {
            finding().fix(Fix::safe("both").replace(place, "a").replace(place, "b")).report()
        }
        "invent-a-rule" => Rule { name: "other", ..PROBE }.finding(file, "found").report(),
        _ => gpulint_sdk::fail("it has no such act"),
    }
}

fn describe(file: &Fact) {
    let language = setting("language").unwrap_or_default();
    for target in targets() {
        let (lacks, most) = (target.lacks("fp64"), target.limit(limit::GROUP_SIZE));
        let line = file.location().before().lines();
        PROBE
            .finding(file, format!("{language} on {{targets}}: {lacks} {most:?} {}", line.text()))
            .fix(file.spelling().map(|it| Fix::safe("mark").replace(it.before(), "// seen\n")))
            .target(&target.name)
            .report();
    }
}

fn recurse(depth: u32) -> u32 {
    if depth == u32::MAX {
        0
    } else {
        black_box(black_box(recurse as fn(u32) -> u32)(depth + 1)) + 1
    }
}

gpulint_sdk::export!(Probe);
