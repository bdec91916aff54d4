//! What the condition of a failed assertion asks for, where its form or its names show that.

use super::pattern::Pattern;
use gpulint_base::Finding;
use serde::Deserialize;
use std::sync::LazyLock;

/// In order: the first that matches wins.
static CONDITIONS: LazyLock<Vec<Condition>> =
    LazyLock::new(|| super::table::rows(include_str!("conditions.toml"), "condition"));

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Condition {
    pattern: Pattern,
    /// It ends the sentence "the check failed: ...", and states only what the condition shows.
    means: String,
    help: String,
    /// A condition that must get it.
    #[cfg_attr(not(test), expect(dead_code))]
    example: String,
}

/// The finding with its condition explained, if it is an assertion and the condition can be read.
pub fn read(found: &Finding) -> Option<Finding> {
    ["assertion-failed", "library-assertion"].contains(&found.rule.as_str()).then_some(())?;
    let written = regex!("`(.+)`").captures(&found.message)?.get(1)?.as_str();
    // The words after `&&` are for the reader, and the values after the condition are the run's.
    let tested = regex!(r#" *&& *".*| \(\S+ vs\. .*"#).replace(written, "");
    let condition = CONDITIONS.iter().find(|it| it.pattern.regex().is_match(tested.as_bytes()))?;
    let message = format!("the program's check `{written}` failed: {}", condition.means);
    Some(Finding { message, ..found.clone() }.with_help(&condition.help))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::explain::tests::explained;

    #[test]
    fn each_condition_is_read_in_its_example() {
        for Condition { example, means, help, .. } in CONDITIONS.iter() {
            let found = explained(&format!("a: a.c:9: f: Assertion `{example}' failed.")).remove(0);
            assert!(found.message.ends_with(means), "{example}: {}", found.message);
            assert_eq!(found.help.as_ref(), Some(help));
        }
    }

    #[test]
    fn each_library_s_form_of_an_assertion_is_read() {
        let lines = [
            "Assertion failed: (n % 8 == 0), function f, file a.c, line 3.",
            "Assertion failed: n % 8 == 0, file a.c, line 3",
            "[ERROR] Assertion failed: n % 8 == 0 (/src/a.cpp:3)",
            "OpenCV Error: Assertion failed (n % 8 == 0) in run, file a.cpp, line 3",
            "cv2.error: a.cpp:3: error: (-215:Assertion failed) n % 8 == 0 in function 'run'",
            "F0101 10:00:00.1 7 a.cc:3] Check failed: n % 8 == 0 (3 vs. 0)",
            "a.c:3: GGML_ASSERT(n % 8 == 0) failed",
            "GGML_ASSERT: a.c:3: n % 8 == 0",
            "RuntimeError: n % 8 == 0 INTERNAL ASSERT FAILED at \"a.cpp\":3, please report a bug",
            "RuntimeError: Expected n % 8 == 0 to be true, but got false.",
            "thread 'main' panicked at a.rs:3:5:\nassertion failed: n % 8 == 0",
        ];
        for line in lines {
            let message = explained(line).remove(0).message;
            assert!(message.contains("`n % 8 == 0") && message.contains("multiple"), "{message}");
        }
    }
}
