//! The words that OpenCL C itself gives a meaning to, which no fragment is needed for.

use rustc_hash::FxHashSet;
use std::sync::LazyLock;

const PREFIXES: &str = "__ sub_group_ work_group_ intel_sub_group_ atomic_ atom_ memory_ convert_ as_ \
    vload vstore native_ half_ fast_ read_image write_image get_global_ get_local_ get_group_ \
    get_num_ get_image_ get_sub_group_ get_max_sub_group_ async_work_group_ CLK_ FLT_ DBL_ M_";

/// Without the digits that some end in.
const WORDS: &str = "break case const constant continue default do else enum extern false for global \
    goto if inline kernel local private read_only read_write restrict return signed sizeof static \
    struct switch true typedef union unsigned volatile while write_only aligned always_inline packed \
    reqd_work_group_size vec_type_hint bool char double event_t float half image1d_t image2d_t \
    image3d_t int intptr_t long ptrdiff_t sampler_t short size_t uchar uint uintptr_t ulong ushort void \
    CHAR_BIT CHAR_MAX CHAR_MIN HUGE_VALF INFINITY INT_MAX INT_MIN LONG_MAX LONG_MIN MAXFLOAT NAN NULL \
    SHRT_MAX SHRT_MIN UCHAR_MAX UINT_MAX ULONG_MAX USHRT_MAX abs abs_diff acos acosh add_sat all any \
    asin asinh atan atanh barrier bitselect cbrt ceil clamp clz copysign cos cosh cospi cross degrees \
    distance dot erf erfc exp expm fabs fdim floor fma fmax fmin fmod fract frexp get_work_dim hadd \
    hypot isfinite isinf isnan ldexp length lgamma log log1p mad mad_hi max mem_fence min mix modf mul \
    mul_hi nextafter normalize popcount pow pown powr prefetch printf radians read_mem_fence remainder \
    rint rotate round rsqrt select shuffle sign signbit sin sincos sinh sinpi smoothstep sqrt step \
    sub_sat tan tanh tgamma trunc upsample wait_group_events write_mem_fence";

pub(super) fn is_built_in(name: &str) -> bool {
    static SET: LazyLock<FxHashSet<&str>> = LazyLock::new(|| WORDS.split(' ').collect());
    static STARTS: LazyLock<Vec<&str>> = LazyLock::new(|| PREFIXES.split(' ').collect());
    SET.contains(name.trim_end_matches(|c: char| c.is_ascii_digit()))
        || STARTS.iter().any(|prefix| name.starts_with(prefix))
}
