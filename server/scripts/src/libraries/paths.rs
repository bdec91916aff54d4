//! Paths and files: `os.path`, `pathlib`, `glob` and `open`.

use crate::Text;
use crate::interpret::{Arguments, Interpreter, Item, Items, Value};
use gpulint_base::{Location, Quoting, normalize};
use std::path::{Path, PathBuf};
use std::rc::Rc;

/// Any other file is data.
const SOURCE_EXTENSIONS: &str = "cu cuh cl opencl ocl clh c cc cpp h hpp inc in tpl j2 txt";
/// The working folder is most often the script's own, or one above it.
const WORKING_FOLDERS: usize = 3;

/// With forward slashes.
pub fn spell(path: &Path) -> String {
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

fn parent(path: &Text) -> Text {
    path.slice(0..path.trim_end_matches('/').rfind('/').unwrap_or(0))
}

fn file_name(path: &Text) -> Text {
    path.slice(path.rfind('/').map_or(0, |slash| slash + 1)..path.len())
}

impl Interpreter<'_> {
    pub fn joined_path(&mut self, parts: &[Item]) -> Text {
        let mut whole = Text::default();
        for Item { value, at, .. } in parts {
            let part = self.spelled(value, "", at);
            if Path::new(&*part).has_root() {
                whole = Text::default();
            } else if !whole.is_empty() && !whole.ends_with('/') {
                whole.push(&Text::computed("/", at));
            }
            whole.push(&part);
        }
        whole
    }

    fn resolved(&self, path: &Text) -> Option<PathBuf> {
        Some(normalize(&self.folder().join(path.known()?)))
    }

    fn absolute(&self, path: &Text, at: &Location) -> Option<Text> {
        Some(Text::computed(&spell(&self.resolved(path)?), at))
    }

    pub(super) fn file_text(&mut self, path: &Text) -> Option<Value> {
        let path = Path::new(path.known()?);
        SOURCE_EXTENSIONS.split(' ').find(|it| path.extension().is_some_and(|own| own == *it))?;
        let folders = self.folder().ancestors().take(WORKING_FOLDERS);
        let paths: Vec<_> = folders.map(|folder| normalize(&folder.join(path))).collect();
        let file = paths.iter().find_map(|path| self.files.read(path))?;
        self.spend(file.text().len()).then_some(())?;
        let whole = Location::new(&file, 0..file.text().len());
        Some(Text::new(file.text(), whole, Quoting::Raw { delimiter: "\n".into() }).into())
    }

    fn matches(
        &mut self,
        pattern: &Text,
        at: &Location,
        value: impl Fn(Text) -> Value,
    ) -> Option<Value> {
        let found = self.files.glob(&spell(&self.resolved(pattern)?));
        Some(
            self.list(Items::of(
                found.iter().map(|path| value(Text::computed(&spell(path), at))),
                at,
            )),
        )
    }

    pub(super) fn path_call(&mut self, name: &str, arguments: &Arguments) -> Option<Value> {
        let (at, path) = (&arguments.at, arguments.first().and_then(Value::as_text));
        let here = Text::computed(".", at);
        Some(match name {
            "os.path.join" => self.joined_path(arguments.positional.exact()?).into(),
            "pathlib.Path" | "pathlib.PurePath" => {
                Value::Path(self.joined_path(arguments.positional.exact()?).into())
            }
            "os.getcwd" => self.absolute(&here, at)?.into(),
            "pathlib.Path.cwd" => Value::Path(self.absolute(&here, at)?.into()),
            "os.path.dirname" => parent(path?).into(),
            "os.path.basename" => file_name(path?).into(),
            "os.path.split" => {
                self.list(Items::of([parent(path?).into(), file_name(path?).into()], at))
            }
            "os.path.abspath" | "os.path.realpath" => self.absolute(path?, at)?.into(),
            // setuptools wants relative paths, which name the same files.
            "os.path.normpath" | "os.path.relpath" => path?.clone().into(),
            "glob.glob" | "glob.iglob" => self.matches(path?, at, Value::from)?,
            "os.listdir" => {
                self.matches(&path?.clone().joined(&Text::computed("/*", at)), at, |it| {
                    file_name(&it).into()
                })?
            }
            "open" | "io.open" | "codecs.open" => Value::File(Rc::new(path?.clone())),
            _ => return None,
        })
    }

    pub(super) fn path_attribute(
        &mut self,
        path: &Text,
        name: &str,
        at: &Location,
    ) -> Option<Value> {
        let own = file_name(path);
        let dot = own.rfind('.').unwrap_or(own.len());
        Some(match name {
            "parent" => Value::Path(parent(path).into()),
            "parents" => {
                let above = std::iter::successors(Some(parent(path)), |it| Some(parent(it)));
                self.list(Items::of(
                    above.take_while(|it| !it.is_empty()).map(|it| Value::Path(it.into())),
                    at,
                ))
            }
            "name" => own.into(),
            "stem" => own.slice(0..dot).into(),
            "suffix" => own.slice(dot..own.len()).into(),
            _ => return None,
        })
    }

    pub(super) fn path_method(
        &mut self,
        path: &Text,
        name: &str,
        arguments: &Arguments,
    ) -> Option<Value> {
        let at = &arguments.at;
        let below = |this: &mut Self, folder: Text| {
            let parts = [&[Item::new(folder.into(), at)], arguments.positional.exact()?].concat();
            Some(this.joined_path(&parts))
        };
        let new = match name {
            "read" | "read_text" | "read_bytes" => return self.file_text(path),
            "readlines" => {
                let text = self.file_text(path)?;
                return Some(self.list(Items::of([text], at)));
            }
            "open" => return Some(Value::File(path.clone().into())),
            "as_posix" => return Some(path.clone().into()),
            "glob" | "rglob" => {
                let within = Text::computed(if name == "rglob" { "/**" } else { "" }, at);
                let pattern = below(self, self.absolute(path, at)?.joined(&within))?;
                return self.matches(&pattern, at, |it| Value::Path(it.into()));
            }
            "resolve" | "absolute" => self.absolute(path, at)?,
            "relative_to" | "expanduser" => path.clone(),
            "joinpath" | "join" => below(self, path.clone())?,
            "with_name" => below(self, parent(path))?,
            "with_suffix" => path.slice(0..path.rfind('.')?).joined(arguments.first()?.as_text()?),
            _ => return None,
        };
        Some(Value::Path(new.into()))
    }
}
