//! An editor's side of the protocol. Files are named by their paths in the project.

use super::{Connection, Sandbox};
use serde_json::{Value, json};
use std::collections::HashMap;
use std::ops::Range;
use std::path::PathBuf;
use url::Url;

pub struct Editor {
    pub connection: Connection,
    /// The server's requests, and its notifications other than diagnostics and statuses.
    pub heard: Vec<Value>,
    /// The result of `initialize`.
    pub server: Value,
    root: PathBuf,
    buffers: HashMap<String, Buffer>,
    answers_requests: bool,
    last_id: u64,
}

#[derive(Default)]
struct Buffer {
    text: String,
    version: i64,
    /// The parameters of the last `publishDiagnostics`.
    published: Value,
    status: Value,
}

impl Editor {
    /// An editor that can do everything, with the project as its workspace.
    pub fn start(project: &Sandbox, mut settings: Value) -> Self {
        settings["statusNotifications"] = json!(true);
        let folder = json!({ "uri": Url::from_file_path(project.root()).unwrap(), "name": "" });
        let capabilities = json!({
            "window": { "workDoneProgress": true },
            "workspace": {
                "workspaceEdit": { "documentChanges": true, "resourceOperations": ["create"] },
            },
            "textDocument": {
                "codeLens": {},
                "documentSymbol": { "hierarchicalDocumentSymbolSupport": true },
            },
        });
        let params = json!({
            "workspaceFolders": [folder],
            "capabilities": capabilities,
            "initializationOptions": settings,
        });
        Self { answers_requests: true, ..Self::initialize(project, params) }
    }

    /// As `start`, with no compilers.
    pub fn linting(project: &Sandbox) -> Self {
        Self::start(project, json!({ "compile": false }))
    }

    /// An editor with no settings and no workspace, which answers no request.
    pub fn minimal(project: &Sandbox) -> Self {
        Self::initialize(project, json!({ "capabilities": {} }))
    }

    pub fn initialize(project: &Sandbox, params: Value) -> Self {
        let mut editor = Self {
            connection: Connection::open(project),
            heard: Vec::new(),
            server: Value::Null,
            root: project.root().to_owned(),
            buffers: HashMap::new(),
            answers_requests: false,
            last_id: 0,
        };
        editor.server = editor.request("initialize", params);
        editor.notify("initialized", json!({}));
        editor
    }

    pub fn uri(&self, name: &str) -> String {
        match name.starts_with("untitled:") {
            true => name.to_owned(),
            false => Url::from_file_path(self.root.join(name)).unwrap().into(),
        }
    }

    pub fn text(&self, name: &str) -> &str {
        &self.buffers[&self.uri(name)].text
    }

    pub fn version(&self, name: &str) -> i64 {
        self.buffers[&self.uri(name)].version
    }

    /// The parameters of a request about a whole file.
    pub fn document(&self, name: &str) -> Value {
        json!({ "textDocument": { "uri": self.uri(name) } })
    }

    /// The parameters of a request about the place that `|` marks in a piece of the file.
    #[track_caller]
    pub fn at(&self, name: &str, marked: &str) -> Value {
        let offset = self.find(name, &marked.replace('|', "")).start + marked.find('|').unwrap();
        let mut params = self.document(name);
        params["position"] = position(self.text(name), offset);
        params
    }

    #[track_caller]
    fn find(&self, name: &str, piece: &str) -> Range<usize> {
        let start = self.text(name).find(piece).unwrap_or_else(|| panic!("no {piece:?} in {name}"));
        start..start + piece.len()
    }

    /// The text that a range of the protocol covers.
    pub fn covered(&self, name: &str, range: &Value) -> &str {
        &self.text(name)[byte_range(self.text(name), range)]
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.connection.send(json!({ "method": method, "params": params }));
    }

    /// The whole reply, which may be an error.
    pub fn try_request(&mut self, method: &str, params: Value) -> Value {
        self.last_id += 1;
        self.connection.send(json!({ "id": self.last_id, "method": method, "params": params }));
        loop {
            let message = self.receive();
            if message["id"] == self.last_id && message.get("method").is_none() {
                return message;
            }
        }
    }

    #[track_caller]
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let mut reply = self.try_request(method, params);
        assert!(reply.get("error").is_none(), "{method}: {reply}");
        reply["result"].take()
    }

    pub fn open(&mut self, name: &str) {
        let text = std::fs::read_to_string(self.root.join(name)).unwrap();
        self.open_text(name, "", &text);
    }

    pub fn open_text(&mut self, name: &str, language: &str, text: &str) {
        let uri = self.uri(name);
        let buffer = self.buffers.entry(uri.clone()).or_default();
        (buffer.text, buffer.version) = (text.to_owned(), buffer.version + 1);
        let item =
            json!({ "uri": uri, "languageId": language, "version": buffer.version, "text": text });
        self.notify("textDocument/didOpen", json!({ "textDocument": item }));
    }

    pub fn close(&mut self, name: &str) {
        self.notify("textDocument/didClose", self.document(name));
    }

    /// Replaces the first `old`.
    #[track_caller]
    pub fn replace(&mut self, name: &str, old: &str, new: &str) {
        self.splice(name, self.find(name, old), new);
    }

    pub fn splice(&mut self, name: &str, bytes: Range<usize>, new: &str) {
        let uri = self.uri(name);
        let Buffer { text, version, .. } = self.buffers.get_mut(&uri).unwrap();
        let range =
            json!({ "start": position(text, bytes.start), "end": position(text, bytes.end) });
        text.replace_range(bytes, new);
        *version += 1;
        let params = json!({
            "textDocument": { "uri": uri, "version": *version },
            "contentChanges": [{ "range": range, "text": new }],
        });
        self.notify("textDocument/didChange", params);
    }

    /// Makes a workspace edit's changes: in the buffer where a file is open, and else on the disk.
    pub fn apply(&mut self, edit: &Value) {
        let versioned = edit["documentChanges"].as_array().into_iter().flatten();
        let versioned = versioned
            .filter_map(|change| Some((change["textDocument"]["uri"].as_str()?, &change["edits"])));
        let plain = edit["changes"].as_object().into_iter().flatten();
        for (uri, edits) in versioned.chain(plain.map(|(uri, edits)| (uri.as_str(), edits))) {
            let path = Url::parse(uri).unwrap().to_file_path().unwrap_or(uri.into());
            let name = path.to_str().unwrap();
            let mut edits = edits.as_array().unwrap().clone();
            let start = |edit: &Value, key| edit["range"]["start"][key].as_u64();
            edits.sort_by_key(|edit| (start(edit, "line"), start(edit, "character")));
            for edit in edits.iter().rev() {
                let (range, new) = (&edit["range"], edit["newText"].as_str().unwrap());
                if self.buffers.contains_key(uri) {
                    self.splice(name, byte_range(self.text(name), range), new);
                } else {
                    let mut text = std::fs::read_to_string(&path).unwrap_or_default();
                    text.replace_range(byte_range(&text, range), new);
                    std::fs::write(&path, text).unwrap();
                }
            }
        }
    }

    /// Takes one message, and holds every `publishDiagnostics` to the rules about versions.
    #[track_caller]
    pub fn receive(&mut self) -> Value {
        let Some(message) = self.connection.try_receive() else {
            let shown: Vec<_> = self.buffers.values().map(|buffer| &buffer.published).collect();
            panic!("the server fell silent after {shown:#?}\n{:#?}", self.heard);
        };
        let params = &message["params"];
        let buffer = params["uri"].as_str().and_then(|uri| self.buffers.get_mut(uri));
        match message["method"].as_str() {
            Some("textDocument/publishDiagnostics") => {
                let buffer = buffer.expect("diagnostics for a file that was never open");
                let version = params["version"].as_i64().expect("diagnostics with no version");
                let earlier = buffer.published["version"].as_i64().unwrap_or(0);
                assert!((earlier..=buffer.version).contains(&version), "{params}");
                buffer.published = params.clone();
            }
            Some("gpulint/status") => buffer.unwrap().status = params.clone(),
            Some(_) => {
                if self.answers_requests && message.get("id").is_some() {
                    self.connection.send(json!({ "id": message["id"], "result": null }));
                }
                self.heard.push(message.clone());
            }
            None => {}
        }
        message
    }

    /// The first diagnostics for the file's present text that pass a test.
    #[track_caller]
    pub fn diagnostics_where(&mut self, name: &str, test: impl Fn(&[Value]) -> bool) -> Vec<Value> {
        loop {
            let Buffer { published, version, .. } = &self.buffers[&self.uri(name)];
            match published["diagnostics"].as_array() {
                Some(list) if published["version"] == *version && test(list) => {
                    return list.clone();
                }
                _ => self.receive(),
            };
        }
    }

    #[track_caller]
    pub fn diagnostics(&mut self, name: &str) -> Vec<Value> {
        self.diagnostics_where(name, |_| true)
    }

    /// Waits for a diagnostic of a rule.
    #[track_caller]
    pub fn finding(&mut self, name: &str, rule: &str) -> Value {
        let is_it = |diagnostic: &Value| diagnostic["code"] == rule;
        self.diagnostics_where(name, |list| list.iter().any(is_it)).into_iter().find(is_it).unwrap()
    }

    /// Waits until no diagnostic is of a rule.
    #[track_caller]
    pub fn await_no(&mut self, name: &str, rule: &str) {
        self.diagnostics_where(name, |list| list.iter().all(|it| it["code"] != rule));
    }

    /// The status for the file's present text, once the compilers have finished with it.
    #[track_caller]
    pub fn settled(&mut self, name: &str) -> Value {
        loop {
            let Buffer { status, version, .. } = &self.buffers[&self.uri(name)];
            if status["version"] == *version && status["compiling"] == false {
                return status.clone();
            }
            self.receive();
        }
    }

    /// The code actions for a diagnostic.
    pub fn actions(&mut self, name: &str, diagnostic: &Value) -> Vec<Value> {
        let mut params = self.document(name);
        params["range"] = diagnostic["range"].clone();
        params["context"] = json!({ "diagnostics": [diagnostic] });
        self.request("textDocument/codeAction", params).as_array().cloned().unwrap_or_default()
    }

    /// Applies the diagnostic's first action whose title has these words.
    #[track_caller]
    pub fn act(&mut self, name: &str, diagnostic: &Value, words: &str) {
        let actions = self.actions(name, diagnostic);
        let chosen = actions.iter().find(|it| it["title"].as_str().unwrap().contains(words));
        self.apply(&chosen.unwrap_or_else(|| panic!("no {words:?} in {actions:#?}"))["edit"]);
    }
}

/// In UTF-16 units, as editors count unless they say otherwise.
fn position(text: &str, offset: usize) -> Value {
    let before = &text[..offset];
    let line = &before[before.rfind('\n').map_or(0, |end| end + 1)..];
    json!({ "line": before.matches('\n').count(), "character": line.encode_utf16().count() })
}

fn byte_range(text: &str, range: &Value) -> Range<usize> {
    let offset = |position: &Value| {
        let number = |key| position[key].as_u64().unwrap() as usize;
        let start: usize = text.split_inclusive('\n').take(number("line")).map(str::len).sum();
        let units: Vec<_> = text[start..].encode_utf16().take(number("character")).collect();
        start + String::from_utf16(&units).expect("a column inside a character").len()
    };
    offset(&range["start"])..offset(&range["end"])
}
