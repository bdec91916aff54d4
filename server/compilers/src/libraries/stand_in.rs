//! Headers that stand in for a library that only host code calls.
//!
//! A project's common header often includes cuBLAS or the like, which keeps every kernel from being
//! compiled where that library is absent. Such a library's names share a prefix. So each one that
//! the text uses is declared, as the type, the constant or the host function that it seems to be.
//! Nothing is taken out of the user's text, and device code that calls the library still fails.

use crate::program::Program;
use crate::text;
use regex::Regex;
use serde::Deserialize;
use std::collections::BTreeMap;
use std::sync::LazyLock;

/// The base of each type that is made up. It converts from anything, and to a constant.
pub(crate) const UNKNOWN_TYPE: &str = "gpulint_unknown";

static KNOWN: LazyLock<Vec<Library>> = LazyLock::new(|| {
    #[derive(Deserialize)]
    struct Table {
        library: Vec<Library>,
    }
    toml::from_str::<Table>(include_str!("stand_ins.toml")).expect("the table is tested").library
});

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Library {
    name: String,
    headers: Vec<String>,
    /// A pattern for how its names start.
    prefix: String,
    /// The result of its functions.
    returns: String,
    /// What its headers include, and the declarations that cannot be told from their use.
    #[serde(default)]
    declares: String,
}

#[derive(Clone, Debug)]
pub(super) struct StandIn {
    library: &'static Library,
    headers: Vec<&'static str>,
    declarations: String,
}

/// What the uses of a name show it to be. Of several, the last holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Role {
    Unclear,
    Constant,
    Function,
    Type,
    /// The project declares it.
    Own,
}

/// One for each known library that has any of these headers.
pub(super) fn for_headers(missing: &[&str], program: &Program) -> Vec<StandIn> {
    let stand_in = |library: &'static Library| {
        let headers = library.headers.iter().map(String::as_str);
        let headers: Vec<_> = headers.filter(|header| missing.contains(header)).collect();
        let texts = program.files().map(|file| file.text());
        (!headers.is_empty()).then(|| StandIn {
            library,
            headers,
            declarations: library.declarations(texts),
        })
    };
    KNOWN.iter().filter_map(stand_in).collect()
}

/// Whether a header is a known library's.
pub(crate) fn is_library_header(name: &str) -> bool {
    KNOWN.iter().any(|library| library.headers.iter().any(|header| header == name))
}

/// Whether a name starts as a known library's do.
pub(crate) fn is_library_name(name: &str) -> bool {
    static ANY: LazyLock<Regex> = LazyLock::new(|| {
        let prefixes: Vec<_> = KNOWN.iter().map(|library| library.prefix.as_str()).collect();
        starting_with(&prefixes.join("|"))
    });
    ANY.is_match(name)
}

fn starting_with(prefix: &str) -> Regex {
    Regex::new(&format!("^(?:{prefix})")).expect("the table is tested")
}

impl StandIn {
    pub fn library(&self) -> &str {
        &self.library.name
    }

    pub fn headers(&self) -> &[&'static str] {
        &self.headers
    }

    /// Each file's name and text.
    pub fn files(&self) -> impl Iterator<Item = (String, String)> {
        let shared = format!("gpulint-{}.h", self.library.name);
        let include = format!("#include <{shared}>\n");
        let headers = self.headers.iter().map(move |&header| (header.to_owned(), include.clone()));
        headers.chain([(shared, self.declarations.clone())])
    }
}

impl Library {
    fn declarations<'a>(&self, texts: impl Iterator<Item = &'a str>) -> String {
        let mut roles = self.roles(texts);
        let given: Vec<_> = text::names(&self.declares).map(|(_, name)| name).collect();
        roles.retain(|name, _| !name.rsplit("::").next().is_some_and(|it| given.contains(&it)));
        if starting_with(&self.prefix).is_match(&self.returns) {
            roles.insert(&self.returns, Role::Type);
        }
        let mut names: Vec<_> = roles.into_iter().collect();
        names.sort_by_key(|&(_, role)| role != Role::Type);
        let declarations = names.into_iter().enumerate().filter_map(|(index, (name, role))| {
            let (scope, name) = name.rsplit_once("::").unwrap_or(("", name));
            let declaration = self.declaration(name, role, index)?;
            Some(match scope {
                "" => format!("#ifndef {name}\n{declaration}\n#endif\n"),
                _ => format!("namespace {scope} {{ {declaration} }}\n"),
            })
        });
        let (base, declarations) = (include_str!("unknown.h"), declarations.collect::<String>());
        format!("#pragma once\n{base}{}\nextern \"C++\" {{\n{declarations}}}\n", self.declares)
    }

    fn roles<'a>(&self, texts: impl Iterator<Item = &'a str>) -> BTreeMap<&'a str, Role> {
        let (prefix, mut roles) = (starting_with(&self.prefix), BTreeMap::new());
        for text in texts {
            for (start, _) in text::names(text).filter(|(at, _)| prefix.is_match(&text[*at..])) {
                let qualified = regex!(r"^\w+(?:::\w+)*").find(&text[start..]);
                let name = qualified.map_or("", |found| found.as_str());
                let role = Role::of(name, &text[..start], &text[start + name.len()..]);
                let known = roles.entry(name).or_insert(role);
                *known = role.max(*known);
            }
        }
        roles
    }

    /// `index` keeps the cases of a `switch` apart.
    fn declaration(&self, name: &str, role: Role, index: usize) -> Option<String> {
        let is_text = name.ends_with("String") || name.ends_with("Name");
        let result = if is_text { "const char *" } else { &self.returns };
        Some(match role {
            Role::Constant => format!("constexpr int {name} = {};", index + 1),
            Role::Function => format!("template <class... A> {result} {name}(const A &...);"),
            Role::Type => {
                format!(
                    "struct {name} : {UNKNOWN_TYPE} {{ using {UNKNOWN_TYPE}::{UNKNOWN_TYPE}; }};"
                )
            }
            Role::Unclear | Role::Own => return None,
        })
    }
}

impl Role {
    fn of(name: &str, before: &str, after: &str) -> Self {
        let line = before.rsplit('\n').next().unwrap_or_default();
        if text::directive(line).is_some_and(|(_, rest)| rest.is_empty()) {
            return Self::Unclear;
        }
        let follows_a_type = regex!(r"(\w+)(?:\s+|\* |\s\*)$").captures(line).is_some_and(|found| {
            let keyword = regex!(
                r"(?x)^(?:return|case|else|new|const(?:expr)?|volatile|static|extern|inline|typedef
                    |virtual|mutable|friend|thread_local|operator|__\w+)$"
            );
            !keyword.is_match(&found[1]) && text::directive(line).is_none()
        });
        let after = after.trim_start_matches([' ', '\t']);
        if name.ends_with("_t") {
            Self::Type
        } else if follows_a_type {
            Self::Own
        } else if after.starts_with('(') {
            Self::Function
        } else if !name.contains(char::is_lowercase) {
            Self::Constant
        } else if after.starts_with(|c: char| c.is_alphabetic() || "_*&".contains(c)) {
            Self::Type
        } else {
            Self::Unclear
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_told_apart_by_their_use() {
        let text = "#define CUFFT_CHECK(call) cufftReport(call)\nvoid cufftReport(cufftResult code);\n\
                    static cufftHandle cufftPlan; // cufftComment()\n\
                    void f() { CUFFT_CHECK(cufftPlan1d(&cufftPlan, 8, CUFFT_C2C, 1)); }";
        let library = KNOWN.iter().find(|library| library.name == "cuFFT").unwrap();
        let expected = [
            ("CUFFT_C2C", Role::Constant),
            ("CUFFT_CHECK", Role::Function),
            ("cufftHandle", Role::Type),
            ("cufftPlan", Role::Own),
            ("cufftPlan1d", Role::Function),
            ("cufftReport", Role::Own),
            ("cufftResult", Role::Type),
        ];
        assert_eq!(library.roles([text].into_iter()), BTreeMap::from(expected));
    }

    #[test]
    fn a_project_s_own_names_are_no_library_s() {
        assert!(is_library_name("cublasSgemm") && is_library_name("MPI_Init"));
        assert!(!is_library_name("cublas_handle") && !is_library_name("current"));
    }
}
