//! Which library a missing header, symbol, module or package belongs to, and how to get it.

use gpulint_base::Finding;
use regex::Regex;
use serde::Deserialize;
use std::sync::LazyLock;

static PROVIDERS: LazyLock<Vec<Provider>> =
    LazyLock::new(|| super::table::rows(include_str!("providers.toml"), "provider"));

/// `providers.toml` describes the keys.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Provider {
    name: String,
    source: String,
    files: String,
    symbols: Option<String>,
    link: Option<String>,
}

fn whole(pattern: &str) -> Regex {
    Regex::new(&format!("^(?-u:{pattern})$")).expect("the table is tested")
}

fn of_file(file: &str) -> Option<&'static Provider> {
    // `libglfw.so.3`, `glfw.lib` and `-lglfw` are one library.
    let bare = regex!(r"^(?:lib)?(.+?)(?:\.so[.0-9]*|\.lib|\.a|\.dll)?$").replace(file, "$1");
    let bare = bare.replace('\\', "/").to_lowercase();
    PROVIDERS.iter().find(|it| whole(&it.files).is_match(&bare))
}

fn of_symbol(symbol: &str) -> Option<&'static Provider> {
    let name = regex!(r"^(?:(?:vtable|typeinfo) for |__imp_)?([0-9A-Za-z_:]+)").captures(symbol)?;
    PROVIDERS.iter().find(|it| it.symbols.as_ref().is_some_and(|it| whole(it).is_match(&name[1])))
}

/// Adds the library to a finding whose message quotes one of its names.
pub fn named(found: Finding) -> Finding {
    let quoted = regex!(r"`([^`]+)`|did not find (\S+)$").captures(&found.message);
    let Some(name) = quoted.and_then(|it| it.get(1).or(it.get(2))).map(|it| it.as_str()) else {
        return found;
    };
    // CMake's package of that name is the toolkit, and the library is the driver's.
    let is_toolkit = found.rule == "package-not-found" && name.eq_ignore_ascii_case("cuda");
    let name = if is_toolkit { "CUDAToolkit" } else { name };
    let help = found.help.as_deref().unwrap_or_default();
    let help = match found.rule.as_str() {
        // The other messages say whose library it is.
        "library-missing" if !found.message.starts_with("the library") => None,
        "header-missing" | "library-not-found-by-linker" | "library-missing" | "package-not-found" => {
            of_file(name).map(|it| format!("it belongs to {}, which comes {}; {help}", it.name, it.source))
        }
        "symbol-undefined" => of_symbol(name).map(|it| {
            let link = it.link.as_ref().map_or("it".to_owned(), |link| format!("`{link}`"));
            format!(
                "the name belongs to {}: link {link} after the objects; if it is linked, it is another version than its headers, or was built with another compiler or without that part",
                it.name
            )
        }),
        "name-undeclared" => of_symbol(name).map(|it| {
            format!(
                "the name belongs to {}: include its header; if that is done, the installed version is not the one that the code was written for, so use the one that the project names",
                it.name
            )
        }),
        _ => None,
    };
    match help {
        Some(help) => found.with_help(help),
        None => found,
    }
}

#[cfg(test)]
#[test]
fn each_pattern_compiles() {
    assert!(of_file("unheard").is_none() && of_symbol("unheard").is_none());
}
