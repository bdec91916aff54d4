//! Which header of the standard library declares a name that a compiler misses.

use gpulint_base::Finding;

const HEADERS: [(&str, &str); 24] = [
    (
        "algorithm",
        "all_of any_of copy count_if fill find find_if for_each max max_element min min_element reverse sort stable_sort transform",
    ),
    ("array", "array"),
    ("atomic", "atomic"),
    ("cassert", "assert"),
    ("cfloat", "DBL_EPSILON DBL_MAX DBL_MIN FLT_EPSILON FLT_MAX FLT_MIN"),
    ("chrono", "chrono"),
    ("climits", "INT_MAX UINT_MAX"),
    ("complex", "complex"),
    (
        "cstdint",
        "int8_t int16_t int32_t int64_t intptr_t uint8_t uint16_t uint32_t uint64_t uintptr_t",
    ),
    ("cstdio", "printf"),
    ("cstring", "memcpy memset strlen"),
    ("functional", "bind function"),
    ("iomanip", "setfill setprecision setw"),
    ("iostream", "cerr cin cout endl"),
    ("limits", "numeric_limits"),
    ("memory", "make_shared shared_ptr unique_ptr weak_ptr"),
    ("mutex", "call_once lock_guard mutex once_flag unique_lock"),
    ("numeric", "accumulate inner_product iota partial_sum"),
    ("stdexcept", "invalid_argument logic_error out_of_range runtime_error"),
    ("string", "stoi string to_string"),
    ("thread", "this_thread thread"),
    ("tuple", "make_tuple tie tuple"),
    ("utility", "exchange forward move pair swap"),
    ("vector", "vector"),
];

pub fn remedy(found: &Finding) -> Option<String> {
    let missed = regex!(r"^(?:`std` has no|the standard library's) `([0-9A-Za-z_]+)`");
    let name = missed.captures(&found.message)?.get(1)?.as_str();
    let (header, _) = HEADERS.into_iter().find(|it| it.1.split(' ').any(|it| it == name))?;
    Some(format!(
        "add `#include <{header}>` to that file, or update the project; newer compilers and toolkits include fewer headers for you"
    ))
}
