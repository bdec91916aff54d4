use super::traced::Traced;
use gpulint_base::{Finding, declare_rule};
use gpulint_flow::kernel::Pattern;
use gpulint_flow::trace::EventId;

declare_rule! {
    /// Neighbouring threads ask one bank of shared or local memory for different words.
    ///
    /// Local memory has 32 banks of 4 bytes on NVIDIA's and AMD's GPUs, and each serves one word
    /// at a time. Walking down a column of an array whose rows are a multiple of 32 words puts
    /// every thread on the same bank, and the access takes 32 turns.
    ///
    /// ## Example
    ///
    /// ```cuda
    /// __global__ void transpose(float *data) {
    ///     __shared__ float tile[32][32];
    ///     tile[threadIdx.y][threadIdx.x] = data[threadIdx.y * 32 + threadIdx.x];
    ///     __syncthreads();
    ///     data[threadIdx.y * 32 + threadIdx.x] = tile[threadIdx.x][threadIdx.y];
    /// }
    /// ```
    ///
    /// ## Remedy
    ///
    /// Pad each row by one element.
    ///
    /// ```cuda
    /// __global__ void transpose(float *data) {
    ///     __shared__ float tile[32][33];
    ///     tile[threadIdx.y][threadIdx.x] = data[threadIdx.y * 32 + threadIdx.x];
    ///     __syncthreads();
    ///     data[threadIdx.y * 32 + threadIdx.x] = tile[threadIdx.x][threadIdx.y];
    /// }
    /// ```
    pub const BANK_CONFLICT = ("bank-conflict", "performance", Hint);
}

declare_rule! {
    /// Neighbouring threads use global memory a whole row apart.
    ///
    /// A GPU merges the accesses of neighbouring threads into one transaction where their
    /// addresses are adjacent. With the fastest thread index on the row and the slower one on the
    /// column, each thread needs a transaction of its own.
    ///
    /// ## Example
    ///
    /// ```cuda
    /// __global__ void scale(float *image, int width) {
    ///     image[threadIdx.x * width + threadIdx.y] *= 2.0f;
    /// }
    /// ```
    ///
    /// ## Remedy
    ///
    /// Let the fastest index (CUDA's x, OpenCL's 0, SYCL's last) run along a row.
    ///
    /// ```cuda
    /// __global__ void scale(float *image, int width) {
    ///     image[threadIdx.y * width + threadIdx.x] *= 2.0f;
    /// }
    /// ```
    pub const UNCOALESCED_ACCESS = ("uncoalesced-access", "performance", Hint);
}

pub fn check(traced: &Traced, patterns: &[(EventId, Pattern)], findings: &mut Vec<Finding>) {
    let (mut reported, thread) = (Vec::new(), traced.context.terms().thread);
    for &(event, pattern) in patterns {
        let region = traced.trace[event].access().map(|access| access.region);
        if reported.contains(&region) {
            continue;
        }
        reported.push(region);
        let access = traced.quote(event);
        findings.push(match pattern {
            Pattern::BankConflict(ways) => traced
                .finding(&BANK_CONFLICT, event, format!("`{access}` is a {ways}-way bank conflict"))
                .with_help(format!("pad the array's rows by one element, or let neighbouring {thread}s use neighbouring elements")),
            Pattern::SwappedAxes => traced
                .finding(&UNCOALESCED_ACCESS, event, format!("in `{access}`, neighbouring {thread}s are a whole row apart"))
                .with_help("swap the two indices, so that the one that varies fastest runs along a row"),
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{Snippet, cuda};

    fn kernel(body: &str) -> Snippet {
        cuda(&format!(
            "__global__ void k(float *p, int n) {{ int x = threadIdx.x, y = threadIdx.y; {body} }}"
        ))
    }

    #[test]
    fn a_column_of_an_unpadded_tile_conflicts() {
        kernel("__shared__ float s[32][32]; p[0] = «s[x][y]» + s[y][x];").check(&BANK_CONFLICT);
        kernel("__shared__ float s[32][33]; p[0] = s[x][y];").check(&BANK_CONFLICT);
    }

    #[test]
    fn swapped_axes_are_uncoalesced() {
        kernel("«p[x * n + y]» = 0;").check(&UNCOALESCED_ACCESS);
        kernel("p[y * n + x] = 0;").check(&UNCOALESCED_ACCESS);
    }
}
