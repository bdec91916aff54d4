//! How the addresses of neighbouring threads lie, which decides what an access costs.

use super::Trace;
use super::lanes::{Evaluator, Lanes, UNKNOWN};
use super::terms::Depends;
use super::trace::{Access, EventId};
use super::worlds::{Guess, Setting, WARP, World};
use gpulint_model::AddressSpace;
use rustc_hash::FxHashSet;

const BANKS: i64 = 32;
const BANK_BYTES: u64 = 4;
/// Fewer words in one bank than this cost too little to mention.
const NOTABLE_CONFLICT: usize = 8;
/// Neighbours this far apart each need a memory transaction of their own.
const LINE_BYTES: i64 = 128;

pub enum Pattern {
    /// This many different words of one bank are asked for at once.
    BankConflict(usize),
    /// Threads are side by side in memory along the slow axis, and far apart along the fast one.
    SwappedAxes,
}

pub fn find(trace: &Trace, setting: &Setting) -> Vec<(EventId, Pattern)> {
    let is_known = |access: &Access| {
        trace.terms.has(access.address, Depends::INDEX)
            && !trace.terms.has(access.address, Depends::DATA | Depends::MYSTERY | Depends::SETTING)
    };
    let Some(first) = setting.worlds.first() else { return Vec::new() };
    // One warp is enough, with a second row to compare the axes.
    let width = first.size[0].min(WARP);
    let height = if setting.size_span.is_some() {
        first.size[1].min(WARP / width + 1)
    } else {
        WARP / width + 1
    };
    let world = World { size: [width, height, 1], ..first.guessing(Guess::Large) };
    let mut values = Evaluator::new(trace, &world);
    let mut patterns = Vec::new();
    for (id, access) in trace.accesses().filter(|(_, access)| is_known(access)) {
        let pattern = match trace[access.region].space {
            AddressSpace::Local
                if access.bytes == BANK_BYTES
                    && trace[access.region].bytes.is_some()
                    && !trace.terms.has(access.address, Depends::FREE | Depends::SHAPE) =>
            {
                let active = values.value(trace.guard(trace[id].condition));
                bank_conflict(&values.value(access.address), &active, &world)
            }
            AddressSpace::Global if height > 1 && width > 1 => {
                swapped_axes(&values.value(access.address), access, &world)
            }
            _ => None,
        };
        patterns.extend(pattern.map(|pattern| (id, pattern)));
    }
    patterns
}

fn bank_conflict(addresses: &Lanes, active: &Lanes, world: &World) -> Option<Pattern> {
    let lanes = (0..world.threads().min(WARP as usize))
        .filter(|&lane| active.at(lane) == 1 && addresses.at(lane) != UNKNOWN);
    let words: FxHashSet<_> = lanes.map(|lane| addresses.at(lane) / BANK_BYTES as i64).collect();
    let mut counts = [0; BANKS as usize];
    words.into_iter().for_each(|word| counts[word.rem_euclid(BANKS) as usize] += 1);
    counts.into_iter().max().filter(|&ways| ways >= NOTABLE_CONFLICT).map(Pattern::BankConflict)
}

fn swapped_axes(addresses: &Lanes, access: &Access, world: &World) -> Option<Pattern> {
    let step = |lane: usize| addresses.at(lane).checked_sub(addresses.at(0));
    let is_swapped = step(1)? >= LINE_BYTES && step(world.size[0] as usize)? == access.bytes as i64;
    is_swapped.then_some(Pattern::SwappedAxes)
}
