//! The acme plugin for gpulint.

use gpulint_sdk::{Fact, Fix, Interest, Plugin, Rule, Target, declare_rule, find, limit};

declare_rule! {
    /// A kernel calls one of OpenCL's `native_` functions.
    ///
    /// Their accuracy is up to each device. The option `allow` lists the ones that may stay.
    ///
    /// ## Example
    ///
    /// ```opencl
    /// kernel void root(global float *x) { x[get_global_id(0)] = native_sqrt(2.0f); }
    /// ```
    ///
    /// ## Remedy
    ///
    /// Call the ordinary function.
    ///
    /// ```opencl
    /// kernel void root(global float *x) { x[get_global_id(0)] = sqrt(2.0f); }
    /// ```
    const PRECISE_MATH = ("acme-precise-math", "acme", Warning, "allow");
}

const GPU: &str = "acme-1";

struct ThisPlugin;

impl Plugin for ThisPlugin {
    const NAME: &'static str = "acme";
    const RULES: &'static [Rule] = &[PRECISE_MATH];
    const INTERESTS: &'static [Interest] = &[Interest::language("opencl")];

    fn check() {
        let allowed = PRECISE_MATH.option("allow").unwrap_or_default();
        for call in find("call", &["native_*"]) {
            if !allowed.split([',', ' ']).any(|name| name == call.name) {
                PRECISE_MATH
                    .finding(&call, format!("the accuracy of `{}` is up to the device", call.name))
                    .help("use the ordinary function or operator")
                    .fix(ordinary_call(&call))
                    .report();
            }
        }
    }

    fn target_names() -> Vec<String> {
        vec![GPU.into()]
    }

    fn target(name: &str) -> Option<Target> {
        (name == GPU).then(|| {
            let mut target = Target::new(GPU, "acme", "an example GPU with no fp64");
            target.add_opencl(120);
            target.add_features("int64 cl_khr_byte_addressable_store");
            target.add_limits([(limit::LOCAL_MEMORY, 16 << 10), (limit::GROUP_SIZE, 256)]);
            target
        })
    }
}

/// `divide` and `recip` have operators in place of ordinary functions.
fn ordinary_call(call: &Fact) -> Option<Fix> {
    let name = call.name.strip_prefix("native_").filter(|it| !matches!(*it, "divide" | "recip"))?;
    Some(Fix::risky(format!("call `{name}`")).replace(call.get("name")?.spelling()?, name))
}

gpulint_sdk::export!(ThisPlugin);
