//! Evaluates generator expressions, such as `$<$<COMPILE_LANGUAGE:CUDA>:-G>`.

use super::conditions::{combine, is_true};
use crate::build::shell::{arguments, closing_bracket};
use crate::traced::Traced;

const DEEPEST: usize = 16;

/// The text as it stands for the sources of one language: `CUDA` or `CXX`.
pub(super) fn evaluate(text: &Traced, language: &str) -> Traced {
    evaluate_at(text, language, 0)
}

fn evaluate_at(text: &Traced, language: &str, depth: usize) -> Traced {
    let (mut result, mut at) = (Traced::default(), 0);
    while let Some(start) = text[at..].find("$<").map(|found| at + found) {
        result.push(&text.slice(at..start));
        let Some(length) = closing_bracket(&text[start + 1..]).filter(|_| depth < DEEPEST) else {
            result.push(&Traced::unknown());
            return result;
        };
        at = start + length + 2;
        let value = expression(&text.slice(start + 2..at - 1), language, depth + 1);
        result.push(
            &value.unwrap_or_else(Traced::unknown).depending_on(&text.slice(start..start + 2)),
        );
    }
    result.push(&text.slice(at..text.len()));
    result
}

fn expression(inside: &Traced, language: &str, depth: usize) -> Option<Traced> {
    let head_end = match inside.strip_prefix('$') {
        Some(nested) => closing_bracket(nested)? + 2,
        None => inside.find(':')?,
    };
    let evaluate = |text: &Traced| evaluate_at(text, language, depth);
    let head = evaluate(&inside.slice(0..head_end));
    let rest = inside.part(inside.get(head_end + 1..)?);
    let values =
        || arguments(&rest, ["<", ">"], usize::MAX).iter().map(evaluate).collect::<Vec<_>>();
    let truths = || values().iter().map(|value| value.decided().map(is_true)).collect::<Vec<_>>();
    let truth = match head.as_str() {
        _ if !head.is_certain() => return Some(evaluate(&rest).into_doubt()),
        "1" | "BUILD_INTERFACE" | "LINK_ONLY" | "HOST_LINK" | "TARGET_OBJECTS" => {
            return Some(evaluate(&rest));
        }
        "0" | "INSTALL_INTERFACE" => return Some(Traced::default()),
        "IF" => {
            let [condition, then, otherwise] = <[Traced; 3]>::try_from(values()).ok()?;
            return Some(if is_true(condition.decided()?) { then } else { otherwise });
        }
        "COMPILE_LANGUAGE" => rest.split(',').any(|it| it == language),
        "COMPILE_LANG_AND_ID" if !rest.starts_with(&format!("{language},")) => false,
        "COMPILE_LANG_AND_ID" if language == "CUDA" => rest.contains("NVIDIA"),
        "CUDA_COMPILER_ID" => rest.contains("NVIDIA"),
        "BOOL" => truths()[0]?,
        "NOT" => !truths()[0]?,
        "AND" | "OR" => combine(*head == *"OR", &truths())?,
        _ => return None,
    };
    Some(Traced::plain(if truth { "1" } else { "0" }))
}
