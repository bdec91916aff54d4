//! The readers of CMake and Make against the real programs, on generated projects.
//!
//! `GPULINT_SEED` chooses other projects.

mod cmake;
mod make;

use crate::Checkout;
use gpulint_base::Unit;
use std::path::Path;
use std::process::Command;

/// SplitMix64, so that a seed gives the same project with every version of every library.
struct Random(u64);

impl Random {
    fn for_project(index: usize) -> Self {
        let seed: u64 = std::env::var("GPULINT_SEED").map_or(0, |it| it.parse().unwrap());
        Self(seed << 32 | index as u64)
    }

    fn below(&mut self, count: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((mixed ^ mixed >> 31) % count as u64) as usize
    }

    fn pick<'a>(&mut self, choices: &[&'a str]) -> &'a str {
        choices[self.below(choices.len())]
    }

    /// Fills each `«name»` of a pattern with one of that name's choices, themselves patterns.
    fn expand(&mut self, pattern: &str, grammar: &[(&str, &[&str])]) -> String {
        let Some((before, rest)) = pattern.split_once('«') else { return pattern.to_owned() };
        let (name, after) = rest.split_once('»').unwrap();
        let choice = self.pick(grammar.iter().find(|it| it.0 == name).unwrap().1);
        [before.to_owned(), self.expand(choice, grammar), self.expand(after, grammar)].concat()
    }
}

fn output_of(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// What a compiler is told, in an order that does not matter to it.
fn settings(unit: Unit) -> Vec<String> {
    let defines = unit.defines.iter().map(|it| format!("-D{}={}", it.name, it.value));
    let folders = unit.include_folders.iter().map(|it| format!("-I{}", it.display()));
    let linking = (unit.relocatable_device_code == Some(true)).then(|| "-rdc".to_owned());
    let mut all: Vec<_> = defines.chain(folders).chain(linking).collect();
    all.extend(unit.targets.into_iter().chain(unit.flags).chain(unit.cpp_standard));
    all.sort();
    all
}

impl Checkout {
    /// From now on, units come from the commands that the real program wrote.
    fn use_database(&self, path: &Path) {
        self.write("gpulint.toml", &format!("compile-commands = '{}'", path.display()));
    }
}
