//! Copies whose size, or whose memory's, only a run of the host code through its helpers shows.

use super::traced::through_callers;
use crate::host::transfer_size::{PAST_THE_END, TRANSFER_SIZE};
use gpulint_base::Finding;
use gpulint_flow::launch::{Called, LaunchContext};

pub fn check(transfer: &LaunchContext) -> Option<Finding> {
    (transfer.called == Called::Transfer).then_some(())?;
    let allocation = transfer.overrun_allocation()?;
    let size = transfer.location.text().split_whitespace().collect::<Vec<_>>().join(" ");
    let (text, help) = PAST_THE_END;
    let finding =
        Finding::new(&TRANSFER_SIZE, transfer.location.clone(), format!("`{size}` {text}"));
    let finding = finding.with_related(allocation, "the memory comes from here").with_help(help);
    Some(through_callers(finding, transfer))
}

/// The rule for host code may report the same copy, or its allocation with the copy beside it.
pub fn drop_repeated_transfers(findings: &mut Vec<Finding>) {
    let own: Vec<_> = findings.iter().filter(|it| it.rule == TRANSFER_SIZE.name).cloned().collect();
    let rank = |it: &Finding| (it.related.len(), it.message.clone());
    let covers = |other: &Finding, it: &Finding| match other.location == it.location {
        true => rank(other) < rank(it),
        false => other.related.iter().any(|related| related.location == it.location),
    };
    findings
        .retain(|it| it.rule != TRANSFER_SIZE.name || !own.iter().any(|other| covers(other, it)));
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{cuda, sycl};

    #[test]
    fn a_size_and_its_memory_pass_through_a_class() {
        let check = |size: &str| {
            cuda(&format!(
                "__global__ void k(char *p) {{}}
                struct Frame {{ size_t width, channels; size_t bytes() const {{ return width * channels; }} }};
                char *make(const Frame &frame) {{ char *p; cudaMalloc(&p, frame.bytes()); return p; }}
                void run(char *host, size_t width) {{ Frame colour{{width, 4}}, grey{{width, 1}}; char *p = make(grey);
                    k<<<1, 1>>>(p); cudaMemcpy(host, p, {size}, cudaMemcpyDeviceToHost); }}"
            ))
            .check(&TRANSFER_SIZE)
        };
        check("«colour.bytes()»");
        check("grey.bytes()");
        check("1 << 30");
    }

    #[test]
    fn a_sycl_copy_counts_elements() {
        let check = |count: &str| {
            sycl(&format!(
                "struct Array {{ float *p; size_t n; size_t bytes() {{ return n * sizeof(float); }}
                    void put(sycl::queue &q, float *host) {{ q.copy(host, p, {count}).wait(); }} }};
                void run(sycl::queue &q, float *host, size_t n) {{ Array a{{sycl::malloc_device<float>(n, q), n}};
                    a.put(q, host); q.single_task([=] {{}}); }}"
            ))
            .check(&TRANSFER_SIZE)
        };
        check("«bytes()»");
        check("n");
    }
}
