//! AMD's GPUs, from GCN 3 to the current CDNA and RDNA parts.

mod builtins;
mod lane_masks;
mod targets;
mod wave_size;

use gpulint_sdk::{BuildTarget, Interest, Plugin, Rule, Target};

struct Amd;

impl Plugin for Amd {
    const NAME: &'static str = "amd";
    const RULES: &'static [Rule] = &[builtins::RULE, lane_masks::RULE, wave_size::RULE];
    const INTERESTS: &'static [Interest] =
        &[Interest::language("opencl").on("amd"), Interest::language("sycl").on("amd")];

    fn target_names() -> Vec<String> {
        targets::names().map(String::from).collect()
    }

    fn target(name: &str) -> Option<Target> {
        targets::target(name)
    }

    fn check() {
        let mut targets: Vec<BuildTarget> = gpulint_sdk::targets();
        targets.retain(|target| target.vendor == "amd");
        builtins::check(&targets);
        lane_masks::check(&targets);
        wave_size::check(&targets);
    }
}

gpulint_sdk::export!(Amd);
