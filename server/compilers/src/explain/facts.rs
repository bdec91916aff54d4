//! What a log says in passing about the machine: its GPU, and the versions of its tools.

use super::releases::{self, Cuda};
use regex::Regex;
use std::collections::BTreeSet;

/// A fact is absent where the log gives it in two ways that differ.
pub struct Facts<'a> {
    pub capability: Option<u32>,
    model: Option<&'a str>,
    /// The `gfx` names.
    pub amd_gpus: BTreeSet<&'a str>,
    pub toolkits: BTreeSet<Cuda>,
    /// The newest release that the driver runs.
    pub driver: Option<Cuda>,
    pub gcc: Option<u32>,
    /// The minor number of the toolset 14.
    pub visual_cpp: Option<u32>,
}

/// The groups of each match, as numbers.
fn numbers<'a>(pattern: &'a Regex, text: &'a str) -> impl Iterator<Item = Vec<u32>> {
    pattern.captures_iter(text).map(|found| {
        found.iter().skip(1).flatten().filter_map(|it| it.as_str().parse().ok()).collect()
    })
}

fn singles<'a>(pattern: &'a Regex, text: &'a str) -> impl Iterator<Item = u32> {
    numbers(pattern, text).filter_map(|it| it.first().copied())
}

fn pairs<'a>(pattern: &'a Regex, text: &'a str) -> impl Iterator<Item = (u32, u32)> {
    numbers(pattern, text).filter_map(|it| Some((*it.first()?, *it.get(1)?)))
}

fn agreed<T: PartialEq>(mut values: impl Iterator<Item = T>) -> Option<T> {
    values.next().filter(|first| values.all(|it| it == *first))
}

impl<'a> Facts<'a> {
    pub fn of(text: &'a str) -> Self {
        let capability = regex!(
            r"(?x-u)(?:Device\ \d+:\ [\w\ -]+,\ compute\ capability | GPU\ compute\ capability: | Major/Minor\ version\ number:)\ +(\d\d?)\.(\d)
              | with\ CUDA\ capability\ sm_(\d\d?)(\d)\b"
        );
        let toolkit = regex!(
            r#"(?x-u)(?:/cuda-|/cuda/|CUDA[\\/]+v)([7-9]|1\d)\.(\d)(?:\.\d+)?[\\/]
              | (?:compilation\ tools,\ release\ |CUDA\ compiler\ identification\ is\ NVIDIA\ )(\d\d?)\.(\d)
              | CUDA\ Toolkit\ (\d\d)\.(\d),\ Driver | \d\+cu(9|1\d)(\d)\b"#
        );
        let driver = regex!(
            r"(?x-u)(?:Driver\ Version:\ [\d.]+\ +CUDA\ Version: | CUDA\ Toolkit\ [\d.]+,\ Driver | Driver\ Version\ /\ Runtime\ Version)\ +([1-9]\d?)\.(\d)
              | too\ old\ \(found\ version\ (\d\d?)0(\d)0\)"
        );
        let gcc = regex!(
            r"(?-u)(?:include/c\+\+/|lib/gcc/[\w-]+/|CXX compiler identification is GNU |bin/g(?:cc|\+\+)-)(\d\d?)\b"
        );
        let visual_cpp = regex!(r"(?-u)MSVC[\\/]+14\.(\d\d)\.|identification is MSVC 19\.(\d\d)\.");
        let models: Vec<_> = releases::models(text).collect();
        let stated = pairs(capability, text).map(|(major, minor)| major * 10 + minor);
        let amd_gpus = regex!(r"(?-u)\bgfx(?:\d{3,4}|90[ac])\b").find_iter(text);
        let cuda = |(major, minor)| Cuda(major, minor);
        Self {
            capability: agreed(stated.chain(models.iter().map(|it| it.1))),
            model: models.first().map(|it| it.0),
            amd_gpus: amd_gpus.map(|it| it.as_str()).collect(),
            toolkits: pairs(toolkit, text).map(cuda).collect(),
            driver: agreed(pairs(driver, text).map(cuda)),
            gcc: agreed(singles(gcc, text)),
            visual_cpp: agreed(singles(visual_cpp, text)),
        }
    }

    pub fn toolkit(&self) -> Option<Cuda> {
        agreed(self.toolkits.iter().copied())
    }

    /// NVIDIA's GPU in words, and its compute capability.
    pub fn gpu(&self) -> Option<(String, u32)> {
        let capability = self.capability?;
        let model = self.model.unwrap_or("GPU");
        Some((format!("the log's {model} is sm_{capability}"), capability))
    }
}
