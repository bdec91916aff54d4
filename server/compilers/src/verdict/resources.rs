//! Each kernel's registers, memory and occupancy.

use super::place;
use crate::KernelResources;
use crate::attempt::Attempt;
use crate::discovery::capability;
use crate::log::{self, Usage};
use crate::rules::REGISTER_SPILL;
use crate::task::Task;
use gpulint_base::{Finding, Location, Target, limit};

pub(super) const WARP: u64 = 32;
/// A multiprocessor's registers lie in this many equal files, and a warp's all in one.
pub(super) const REGISTER_FILES: u64 = 4;

/// They are given out 256 at a time.
pub(super) fn registers_per_warp(per_thread: u32) -> u64 {
    (u64::from(per_thread).max(1) * WARP).next_multiple_of(256)
}

pub(super) fn of(task: &Task<'_>, attempt: &Attempt) -> Vec<KernelResources> {
    let kernels = log::usage::in_log(&attempt.run.log, &attempt.run.kernels);
    let resources = kernels.iter().map(|usage| KernelResources {
        kernel: log::function_name(&usage.symbol),
        location: place::function(task.program, &usage.symbol),
        registers: usage.registers,
        spill_bytes: usage.spill_bytes,
        local_memory_bytes: usage.local_memory_bytes,
        private_memory_bytes: usage.private_memory_bytes,
        occupancy_percent: task.target.and_then(|target| occupancy(usage, target)),
    });
    resources.collect()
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

fn occupancy(usage: &Usage, target: &Target) -> Option<u32> {
    match usage.waves_per_simd {
        Some(waves) => {
            Some((waves.saturating_mul(100) / most_waves(target.architecture.as_deref()?)).min(100))
        }
        None if target.vendor == "nvidia" => nvidia_occupancy(usage, target),
        None => None,
    }
}

/// The waves that one SIMD of an AMD processor holds, which is what clang gives an empty kernel.
fn most_waves(processor: &str) -> u32 {
    let number = processor.trim_start_matches("gfx").split(':').next().unwrap_or_default();
    match number.as_bytes() {
        b"90a" | [b'9', b'4' | b'5', _] => 8,
        [b'1', b'0', b'1', _] => 20,
        [_, _, _, _, ..] => 16,
        _ => 10,
    }
}

/// As the toolkit's `cuda_occupancy.h` computes it, at the best block size.
fn nvidia_occupancy(usage: &Usage, target: &Target) -> Option<u32> {
    let most_warps = target.limit(limit::THREADS_PER_UNIT).filter(|&it| it >= WARP)? / WARP;
    let per_file = target.limit(limit::REGISTERS_PER_UNIT)? / REGISTER_FILES;
    let warps = most_warps.min(per_file / registers_per_warp(usage.registers?) * REGISTER_FILES);
    // From compute capability 8.0, the system takes 1 KiB of shared memory for each block.
    let is_recent = capability(target.architecture.as_deref()?)? >= 80;
    let (reserved, step) = if is_recent { (1024, 128) } else { (0, 256) };
    let shared = usage.local_memory_bytes?.checked_add(reserved)?.checked_next_multiple_of(step)?;
    let by_shared = target.limit(limit::LOCAL_MEMORY_BYTES_PER_UNIT)?.checked_div(shared);
    let blocks = target.limit(limit::GROUPS_PER_UNIT)?.min(by_shared.unwrap_or(u64::MAX));
    let resident =
        (1..=32).map(|block_warps| blocks.min(warps / block_warps) * block_warps).max()?;
    Some((resident * 100 / most_warps) as u32)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nvidia_occupancy_is_bound_by_registers_or_shared_memory() {
        let limits = [
            (limit::THREADS_PER_UNIT, 1536),
            (limit::GROUPS_PER_UNIT, 16),
            (limit::REGISTERS_PER_UNIT, 65536),
            (limit::LOCAL_MEMORY_BYTES_PER_UNIT, 102_400),
        ];
        let sm_86 = Target {
            vendor: "nvidia".into(),
            architecture: Some("sm_86".into()),
            limits: limits.map(|(name, value)| (name.to_owned(), value)).into(),
            ..Target::default()
        };
        let percent = |registers, shared| {
            let usage = Usage {
                registers: Some(registers),
                local_memory_bytes: Some(shared),
                ..Usage::default()
            };
            occupancy(&usage, &sm_86)
        };
        assert_eq!(percent(40, 0), Some(100));
        assert_eq!(percent(41, 0), Some(83));
        assert_eq!(percent(255, 0), Some(16));
        assert_eq!(percent(16, 60_000), Some(66));
    }
}
