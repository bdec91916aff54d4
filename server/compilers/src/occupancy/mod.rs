//! A kernel's occupancy at its launches, what limits it, and what would raise it.

mod model;
#[cfg(test)]
mod tests;

pub(crate) use model::{REGISTER_FILES, WARP, registers_per_warp};

use crate::log::Usage;
use gpulint_base::{KernelDefinition, Language, Launch, Target};
use model::{Block, Unit};
use serde::Serialize;
use std::cmp::Reverse;
use std::ops::RangeInclusive;

/// No GPU has more, and a plugin's target may claim any number.
const MOST_WARPS_IN_A_BLOCK: u64 = 64;

/// The share of a multiprocessor's warps that can be resident at once.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Occupancy {
    pub percent: u32,
    pub blocks: u64,
    /// `None` where no launch gives it, and the best one is taken.
    pub block_size: Option<u64>,
    /// `None` where no launch gives it, and none is counted.
    pub dynamic_bytes: Option<u64>,
    /// `None` at 100%.
    pub limiter: Option<Limiter>,
    /// The changes that would each raise it, in words.
    pub advice: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Limiter {
    BlockSize,
    SharedMemory,
    Registers,
    Barriers,
}

impl Limiter {
    pub fn name(self, language: Language) -> &'static str {
        match (self, language.dialect() == Language::Cuda) {
            (Self::BlockSize, true) => "block size",
            (Self::BlockSize, false) => "work-group size",
            (Self::SharedMemory, true) => "shared memory",
            (Self::SharedMemory, false) => "local memory",
            (Self::Registers, _) => "registers",
            (Self::Barriers, _) => "named barriers",
        }
    }
}

impl Occupancy {
    /// Whether a size that is not known may make it lower.
    pub fn is_upper_bound(&self) -> bool {
        self.block_size.is_none() || self.dynamic_bytes.is_none()
    }

    /// That of the launch where it is lowest.
    pub(crate) fn of(
        usage: &Usage,
        target: &Target,
        definition: Option<&KernelDefinition>,
        launches: &[&Launch],
        language: Language,
    ) -> Option<Self> {
        let unit = Unit::of(target, usage)?;
        let required = definition.and_then(|it| it.required_threads);
        let most = definition.and_then(|it| it.most_threads).unwrap_or(u64::MAX);
        let allowed =
            required.map_or(unit.warp.min(most)..=most.min(unit.block_threads), |it| it..=it);
        let kernel = Block {
            threads: unit.warp,
            registers: usage.registers?,
            shared_bytes: usage.local_memory_bytes?,
            barriers: usage.barriers.unwrap_or(0),
        };
        let sizes = launches.iter().map(|it| (it.threads().filter(|&it| it > 0), it.dynamic_bytes));
        let sizes = sizes.chain(launches.is_empty().then_some((required, None)));
        let each = sizes
            .map(|(threads, bytes)| Self::at(&unit, kernel, &allowed, threads, bytes, language));
        each.min_by_key(|it| (it.percent, it.is_upper_bound()))
    }

    fn at(
        unit: &Unit,
        kernel: Block,
        allowed: &RangeInclusive<u64>,
        block_size: Option<u64>,
        dynamic_bytes: Option<u64>,
        language: Language,
    ) -> Self {
        let shared_bytes = kernel.shared_bytes.saturating_add(dynamic_bytes.unwrap_or(0));
        let block = Block { shared_bytes, ..kernel };
        let block = block_size.map_or_else(
            || best_size(unit, allowed, |threads| Block { threads, ..block }),
            |threads| Block { threads, ..block },
        );
        let ((blocks, limiter), percent) = (unit.blocks(block), unit.percent(block));
        let limiter = (percent < 100).then_some(limiter);
        let advice = limiter.and_then(|_| advice(unit, block, allowed, language));
        Self { percent, blocks, block_size, dynamic_bytes, limiter, advice }
    }
}

/// Of the sizes that the kernel allows and that have the highest occupancy, the smallest.
fn best_size(unit: &Unit, allowed: &RangeInclusive<u64>, sized: impl Fn(u64) -> Block) -> Block {
    let sizes = (1..=MOST_WARPS_IN_A_BLOCK).map(|warps| warps * unit.warp);
    let sizes = sizes.filter(|it| allowed.contains(it)).map(&sized);
    sizes.min_by_key(|&it| Reverse(unit.percent(it))).unwrap_or_else(|| sized(*allowed.start()))
}

/// The greatest amount below `now` for which a test holds that holds for all smaller ones too.
fn greatest_below(now: u64, holds: impl Fn(u64) -> bool) -> Option<u64> {
    let (mut low, mut high) = (0, now);
    while high - low > 1 {
        let middle = low + (high - low) / 2;
        if holds(middle) { low = middle } else { high = middle }
    }
    (low < now && holds(low)).then_some(low)
}

fn advice(
    unit: &Unit,
    block: Block,
    allowed: &RangeInclusive<u64>,
    language: Language,
) -> Option<String> {
    let now = unit.percent(block);
    let is_better = |other: Block| unit.percent(other) > now;
    let with_shared = |shared_bytes| Block { shared_bytes, ..block };
    let with_registers = |count| Block { registers: count as u32, ..block };
    let (thread, group) = match language.dialect() {
        Language::Cuda => ("thread", "block"),
        _ => ("work-item", "work-group"),
    };
    let memory = Limiter::SharedMemory.name(language);

    let most = block.shared_bytes.min(unit.block_shared_bytes.saturating_add(1));
    let shared = greatest_below(most, |it| is_better(with_shared(it)))
        .map(|it| (with_shared(it), format!("at most {it} bytes of {memory} per {group}")));
    let registers = greatest_below(block.registers.into(), |it| is_better(with_registers(it)))
        .map(|it| (with_registers(it), format!("at most {it} registers per {thread}")));
    // Shared arrays are most often sized by the block, and a larger block overruns them.
    let scaled = |threads: u64| Block {
        threads,
        shared_bytes: block.shared_bytes.saturating_mul(threads.max(block.threads))
            / block.threads.max(1),
        ..block
    };
    let sizes = [
        (best_size(unit, allowed, scaled), format!(" and {memory} enlarged to match")),
        (
            best_size(unit, allowed, |threads| Block { threads, ..block }),
            format!(", if its {memory} need not grow"),
        ),
    ];
    let size = sizes.into_iter().find(|it| is_better(it.0)).map(|(it, condition)| {
        let grows = block.shared_bytes > 0 && it.threads > block.threads;
        (it, format!("{} {thread}s per {group}{}", it.threads, if grows { &condition } else { "" }))
    });

    let mut changes: Vec<_> = [shared, registers, size].into_iter().flatten().collect();
    changes.sort_by_key(|it| Reverse(unit.percent(it.0)));
    let mut changes: Vec<_> = changes
        .iter()
        .map(|(block, change)| format!("{}% with {change}", unit.percent(*block)))
        .collect();
    if !unit.counts_registers() && unit.blocks(block).1 == Limiter::Registers {
        changes.insert(0, "more with fewer registers".into());
    }
    (!changes.is_empty()).then(|| changes.join(", or "))
}
