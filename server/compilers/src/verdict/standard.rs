//! The names that the standard headers of C, C++ and CUDA declare.

use regex::RegexSet;
use std::sync::LazyLock;

const HEADERS: [(&str, &str); 14] = [
    ("cassert", "assert"),
    ("cerrno", "errno|EDOM|ERANGE|EINVAL|ENOMEM|ENOENT"),
    (
        "cfloat",
        "(FLT|L?DBL)_(MAX|MIN|TRUE_MIN|EPSILON|RADIX|(MANT_|DECIMAL_)?DIG|M(AX|IN)_(10_)?EXP)",
    ),
    ("cinttypes", "PRI[diouxX](8|16|32|64|PTR|MAX)"),
    ("climits", "(S?CHAR|SHRT|INT|L?LONG)_M(AX|IN)|U(CHAR|SHRT|INT|L?LONG)_MAX|CHAR_BIT|PATH_MAX"),
    (
        "cmath",
        "NAN|INFINITY|HUGE_VAL[FL]?|FP_(NAN|INFINITE|ZERO|(SUB)?NORMAL)|is(nan|inf|finite|normal)\
         |M_(E|LOG(2|10)E|LN(2|10)|PI(_[24])?|[12]_PI|2_SQRTPI|SQRT(2|1_2))",
    ),
    ("cstddef", "NULL|size_t|ptrdiff_t|max_align_t|offsetof"),
    (
        "cstdint",
        "u?int((_fast|_least)?(8|16|32|64)|ptr|max)_t|U?INT(8|16|32|64|PTR|MAX)_(MAX|MIN|C)|SIZE_MAX",
    ),
    (
        "cstdio",
        "FILE|EOF|BUFSIZ|SEEK_(SET|CUR|END)|std(in|out|err)|v?(f|s|sn)?printf|[fs]?scanf|f?puts\
         |f(open|close|read|write|flush|seek|tell)|perror",
    ),
    (
        "cstdlib",
        "EXIT_(SUCCESS|FAILURE)|RAND_MAX|(m|c|re|aligned_)alloc|alloca|free|exit|abort|s?rand|ato[ifl]",
    ),
    ("cstring", "mem(cpy|set|move|cmp|chr)|str(n?(cpy|cmp|cat)|len|r?chr|str|dup|tok)"),
    ("ctime", "CLOCKS_PER_SEC|clock_t|time_t"),
    ("math_constants.h", "CUDART_(INF|NAN|PI|PIO[24]|SQRT_(HALF|TWO)|LN(2|T)|MAX_NORMAL)(_F)?"),
    ("sys/types.h", "u(int|short|long)|ssize_t|off_t|u_int(8|16|32|64)_t"),
];

pub(super) fn header_of(name: &str) -> Option<&'static str> {
    static NAMES: LazyLock<RegexSet> = LazyLock::new(|| {
        RegexSet::new(HEADERS.map(|(_, names)| format!("^(?:{names})$"))).expect("valid patterns")
    });
    Some(HEADERS[NAMES.matches(name).iter().next()?].0)
}

/// Whether the name is one of those, or one that nvcc declares unasked.
pub(super) fn is_declared(name: &str) -> bool {
    header_of(name).is_some() || regex!(r"^(?:std$|__|cuda[A-Z])").is_match(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_exact_names_count() {
        assert_eq!(header_of("FLT_MAX"), Some("cfloat"));
        assert_eq!(header_of("uint_fast16_t"), Some("cstdint"));
        for name in ["stride", "island", "member", "real_t", "SIZE_X", "M_TILE"] {
            assert!(!is_declared(name), "{name}");
        }
    }
}
