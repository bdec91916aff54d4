//! Inline PTX.
//!
//! Source: ptxas 12.9 and 13.2, against which the tests check each row.

use super::Needs::{self, From, VariantFrom, VariantOf};
use super::require;
use crate::architecture::Gpu;
use gpulint_sdk::find;

/// Instructions, one space apart, or none for any; the parts that the opcode must also have, of
/// which `a|b` is either; and what that needs. The first row that fits counts.
const INSTRUCTIONS: [(&str, &str, Needs); 52] = [
    ("wgmma", "", VariantOf(&[90])),
    ("tcgen05", "", VariantOf(&[100, 101, 103, 110])),
    ("redux", "f32", VariantOf(&[100, 103])),
    ("mma", "block_scale", VariantOf(&[120, 121])),
    ("mma", "e3m2|e2m3|e2m1", VariantOf(&[120, 121])),
    ("mma", "kind::f8f6f4", VariantFrom(100)),
    ("cvt", "e2m1x2|e2m3x2|e3m2x2|ue8m0x2", VariantFrom(100)),
    ("setmaxnreg", "", VariantFrom(90)),
    ("tensormap", "replace", VariantFrom(90)),
    ("clusterlaunchcontrol", "", From(100)),
    ("add sub mul fma", "f32x2", From(100)),
    ("st", "bulk", From(100)),
    ("ld st", "v8 f32|b32|u32|s32", From(100)),
    ("elect mapa getctarank griddepcontrol multimem stmatrix", "", From(90)),
    ("cp", "bulk", From(90)),
    ("st red fence", "async", From(90)),
    ("prefetch fence", "tensormap|mbarrier_init", From(90)),
    ("", "cluster|shared::cluster", From(90)),
    ("mbarrier", "try_wait|expect_tx|complete_tx", From(90)),
    ("atom red", "bf16|bf16x2|v2|v4|v8|b128", From(90)),
    ("add sub mul ex2 tanh setp", "bf16|bf16x2", From(90)),
    ("cvt", "tf32 rn|rz", From(90)),
    ("mma", "f64 m16n8k4|m16n8k8|m16n8k16", From(90)),
    ("cvt", "e4m3x2|e5m2x2", From(89)),
    ("mma", "e4m3|e5m2", From(89)),
    ("cp", "async", From(80)),
    ("redux mbarrier discard applypriority createpolicy", "", From(80)),
    ("", "L2::cache_hint|L2::256B", From(80)),
    ("", "bf16|bf16x2|tf32", From(80)),
    ("mma wmma", "f64|sp|sp::ordered_metadata", From(80)),
    ("mma", "m16n8k16|m16n8k32|m16n8k64|m16n8k128|m16n8k256", From(80)),
    ("min max", "f16|f16x2|NaN", From(80)),
    ("cvt fma", "relu", From(80)),
    ("cvt", "f16x2 f32", From(80)),
    ("ldmatrix movmatrix tanh", "", From(75)),
    ("ex2", "f16|f16x2", From(75)),
    ("ld", "L2::64B|L2::128B", From(75)),
    ("mma", "m16n8k8|m8n8k16|m8n8k32|m8n8k128", From(75)),
    ("cvt", "pack", From(72)),
    ("wmma", "s8|u8|s32", From(72)),
    ("mma wmma match nanosleep fence bmsk szext", "", From(70)),
    ("ld st atom red", "relaxed|acquire|release|acq_rel", From(70)),
    ("ld st", "L1::no_allocate|L1::evict_first|L1::evict_last|L1::evict_normal", From(70)),
    ("atom red", "f16|b16", From(70)),
    ("dp4a dp2a", "", From(61)),
    ("atom red", "add f64|f16x2", From(60)),
    ("atom red", "cta|gpu|sys", From(60)),
    ("add sub mul fma neg abs set setp", "f16|f16x2", From(53)),
    ("lop3", "", From(50)),
    ("shf", "", From(32)),
    ("ld", "nc", From(32)),
    ("shfl", "", From(30)),
];

pub fn check(gpus: &[Gpu]) {
    for asm in find("asm", &[]).iter().filter(|asm| asm.is("live")) {
        let code = without_comments(&asm.name);
        let mut needed: Vec<_> = opcodes(&code).filter_map(|it| Some((it, needs(it)?))).collect();
        if code.contains("%cluster") || code.contains("%ncluster") {
            needed.push(("%cluster", From(90)));
        }
        for gpu in gpus {
            let unmet = needed.iter().filter(|(_, needs)| !needs.is_met_by(gpu.architecture));
            if let Some(&(opcode, needs)) = unmet.max_by_key(|(_, needs)| needs.first()) {
                require(asm, &format!("the PTX `{opcode}`"), needs, [gpu]);
            }
        }
    }
}

fn needs(opcode: &str) -> Option<Needs> {
    let instruction = opcode.split('.').next()?;
    let has = |choices: &str| {
        opcode.split('.').skip(1).any(|part| choices.split('|').any(|it| it == part))
    };
    let fits = |(instructions, parts, _): &&(&str, &str, Needs)| {
        (instructions.is_empty() || instructions.split(' ').any(|it| it == instruction))
            && parts.split_ascii_whitespace().all(has)
    };
    INSTRUCTIONS.iter().find(fits).map(|row| row.2)
}

/// With a space for each comment, and for each string, such as a pragma's.
pub fn without_comments(mut text: &str) -> String {
    let mut code = String::new();
    while let Some(start) = text.find(['/', '"']) {
        code.push_str(&text[..start]);
        text = &text[start..];
        let delimiters = [("//", "\n"), ("/*", "*/"), ("\"", "\"")];
        match delimiters.into_iter().find(|(opening, _)| text.starts_with(opening)) {
            Some((opening, closing)) => {
                text = text[opening.len()..].split_once(closing).map_or("", |(_, rest)| rest);
                code.push(if closing == "\n" { '\n' } else { ' ' });
            }
            None => {
                code.push('/');
                text = &text[1..];
            }
        }
    }
    code + text
}

/// Each instruction's name with its modifiers, such as `cp.async.ca.shared.global`.
pub fn opcodes(code: &str) -> impl Iterator<Item = &str> {
    code.split(['\n', ';']).filter_map(|statement| {
        let words = statement.split(|it: char| it.is_ascii_whitespace() || it == '{' || it == '}');
        let is_prefix =
            |word: &str| word.is_empty() || word.starts_with('@') || word.ends_with(':');
        let first = words.into_iter().find(|word| !is_prefix(word))?;
        Some(first).filter(|word| {
            word.starts_with(|it: char| it.is_ascii_lowercase()) && word.contains('.')
        })
    })
}
