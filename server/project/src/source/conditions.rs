//! The `#if` groups that are open at a place, as far as their text alone tells.

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Reach {
    Always,
    /// A CUDA compiler reads it, and another may not.
    ByCuda,
    Maybe,
    Never,
}

#[derive(Default)]
pub(crate) struct Conditions<'a> {
    /// For each open group: how surely it is read, and the least sure of it and those around it.
    open: Vec<(Reach, Reach)>,
    /// The name that the last directive asked to be undefined, as an include guard does.
    guard: Option<&'a str>,
}

/// The keyword of a directive and the rest of its line, from what follows the `#`.
pub(crate) fn split_directive(line: &str) -> (&str, &str) {
    let line = line.trim_start();
    let end = line.find(|c: char| !c.is_ascii_lowercase()).unwrap_or(line.len());
    (&line[..end], line[end..].trim())
}

impl<'a> Conditions<'a> {
    pub fn read(&mut self, keyword: &str, rest: &'a str) {
        match keyword {
            "if" | "ifdef" | "ifndef" => self.enter(reach_of(keyword, rest)),
            "else" | "elif" | "elifdef" | "elifndef" => match self.open.pop() {
                Some((Reach::Never, _)) if keyword == "else" => self.enter(Reach::Always),
                Some(_) => self.enter(Reach::Maybe),
                None => {}
            },
            "define" if self.guard.is_some() && self.guard == first_name(rest) => {
                self.open.pop();
                self.enter(Reach::Always);
            }
            "endif" => drop(self.open.pop()),
            _ => {}
        }
        let tested = match keyword {
            "ifndef" => Some(rest),
            "if" => rest.strip_prefix("!defined"),
            _ => None,
        };
        self.guard = tested.and_then(first_name);
    }

    fn enter(&mut self, reach: Reach) {
        self.open.push((reach, reach.max(self.reach())));
    }

    pub fn reach(&self) -> Reach {
        self.open.last().map_or(Reach::Always, |(_, least)| *least)
    }

    pub fn depth(&self) -> usize {
        self.open.len()
    }
}

fn first_name(text: &str) -> Option<&str> {
    text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').find(|name| !name.is_empty())
}

fn reach_of(keyword: &str, condition: &str) -> Reach {
    let (is_required, is_enough) = (!condition.contains('|'), !condition.contains('&'));
    match first_name(condition.trim_start_matches("defined")) {
        _ if keyword == "ifndef" || condition.contains('!') => Reach::Maybe,
        Some("0" | "false") if is_required && !condition.contains(['<', '=']) => Reach::Never,
        Some("1" | "__cplusplus" | "__has_include") if is_enough => Reach::Always,
        Some("__CUDACC__" | "__NVCC__") if is_enough => Reach::ByCuda,
        _ => Reach::Maybe,
    }
}
