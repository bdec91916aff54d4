//! Which listed target or product a name was meant to be.

use gpulint_base::nearest;

const SEPARATORS: [char; 4] = ['-', '_', '.', ' '];

/// The name that differs only in case and separators.
pub fn respelt<'a>(name: &str, mut known: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let bare = |name: &str| name.to_lowercase().replace(SEPARATORS, "");
    known.find(|known| bare(known) == bare(name))
}

fn words(name: &str) -> String {
    format!("-{}-", name.to_lowercase().replace(|it: char| !it.is_ascii_alphanumeric(), "-"))
}

/// Whether a name holds another as whole words, as `NVIDIA A100-SXM4-80GB` holds `a100`.
pub fn holds(name: &str, part: &str) -> bool {
    words(&name.replace("(R)", "").replace("(TM)", "")).contains(&words(part))
}

pub fn suggest(name: &str, known: &[&str]) -> Option<String> {
    let known = || known.iter().copied();
    let within = || known().filter(|it| holds(name, it)).max_by_key(|it| it.len());
    // Without the brand or the edition: `4090`, `rx-7900`.
    let around = || known().filter(|it| holds(it, name)).min_by_key(|it| it.len());
    let shortened = || known().find(|&known| name.strip_suffix('0') == Some(known));
    (respelt(name, known()).or_else(shortened).or_else(within).or_else(around))
        .or_else(|| nearest(name, known()))
        .map(String::from)
}
