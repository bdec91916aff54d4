//! Starting, stopping, and messages that break the rules.

use super::{PRAGMA_RULE, project_needing_pragma};
use crate::support::{Connection, Editor, Sandbox};
use serde_json::json;

#[test]
fn exit_ends_the_server_although_its_input_stays_open() {
    for (shuts_down, status) in [(true, 0), (false, 1)] {
        let mut editor = Editor::minimal(&Sandbox::new());
        if shuts_down {
            assert_eq!(editor.request("shutdown", json!(null)), json!(null));
            let late = editor.try_request("workspace/symbol", json!({ "query": "" }));
            assert_eq!(late["error"]["code"], -32600);
        }
        editor.notify("exit", json!(null));
        assert_eq!(editor.connection.exit_status(), Some(status));
    }
}

#[test]
fn the_end_of_the_input_ends_the_server() {
    let project = project_needing_pragma();
    let mut editor = Editor::minimal(&project);
    editor.open("k.cl");
    editor.connection.close_input();
    assert_eq!(editor.connection.exit_status(), Some(1));
}

#[test]
fn each_malformed_message_gets_an_error_and_the_server_goes_on() {
    let project = project_needing_pragma();
    let mut editor = Editor::linting(&project);
    let deep = "[".repeat(100_000);
    let bodies = [
        ("{not json", -32700, json!(null)),
        ("", -32700, json!(null)),
        (&deep, -32700, json!(null)),
        ("[]", -32600, json!(null)),
        (r#"{"jsonrpc":"2.0","id":70}"#, -32600, json!(70)),
        (r#"{"id":71,"method":"shutdown"}"#, -32600, json!(71)),
        (r#"{"jsonrpc":"2.0","id":72,"method":5}"#, -32600, json!(72)),
        (r#"{"jsonrpc":"2.0","id":73,"method":"no/such"}"#, -32601, json!(73)),
        (r#"{"jsonrpc":"2.0","id":74,"method":"$/noSuch"}"#, -32601, json!(74)),
        (
            r#"{"jsonrpc":"2.0","id":"a","method":"textDocument/hover","params":3}"#,
            -32602,
            json!("a"),
        ),
    ];
    for (body, code, id) in bodies {
        editor.connection.send_body(body);
        let reply = editor.connection.receive();
        assert_eq!((&reply["error"]["code"], &reply["id"]), (&json!(code), &id), "{reply}");
    }
    for frame in [&b"Content-Length: x\r\n\r\n{}"[..], b"Content-Length: 2\r\n\r\n\xff\xfe"] {
        editor.connection.send_bytes(frame);
        assert_eq!(editor.connection.receive()["error"]["code"], -32700);
    }
    editor.connection.send(json!({ "id": 999, "result": "a reply to nothing" }));
    editor.open("k.cl");
    editor.finding("k.cl", PRAGMA_RULE);
}

#[test]
fn requests_out_of_order_get_errors() {
    let project = Sandbox::new();
    let mut connection = Connection::open(&project);
    let initialize = json!({ "id": 2, "method": "initialize", "params": { "capabilities": {} } });
    connection.send(json!({ "id": 1, "method": "shutdown" }));
    connection.send(initialize.clone());
    connection.send(initialize);
    connection.send(json!({ "id": 3, "method": "workspace/symbol", "params": { "query": "" } }));
    let codes = [(); 4].map(|()| connection.receive()["error"]["code"].as_i64());
    assert_eq!(codes, [Some(-32002), None, Some(-32600), None]);
}

#[test]
fn a_change_that_cannot_be_applied_is_logged_and_loses_nothing() {
    let project = project_needing_pragma();
    let mut editor = Editor::linting(&project);
    editor.open("k.cl");
    let changes = [("k.cl", json!(0)), ("never-opened.cl", json!(2)), ("k.cl", json!("two"))];
    for (name, version) in changes {
        let document = json!({ "uri": editor.uri(name), "version": version });
        let params = json!({ "textDocument": document, "contentChanges": [{ "text": "" }] });
        editor.notify("textDocument/didChange", params);
    }
    editor.replace("k.cl", "__kernel", "\n__kernel");
    editor.finding("k.cl", PRAGMA_RULE);
    assert_eq!(editor.heard.iter().filter(|it| it["method"] == "window/logMessage").count(), 3);
}

#[test]
fn a_request_about_no_document_or_no_place_gets_an_empty_answer() {
    let project = project_needing_pragma();
    let mut editor = Editor::linting(&project);
    editor.open("k.cl");
    for name in ["k.cl", "never-opened.cl"] {
        let mut params = editor.document(name);
        params["position"] = json!({ "line": u32::MAX, "character": u32::MAX });
        assert_eq!(editor.request("textDocument/hover", params), json!(null));
    }
}

#[test]
fn an_editor_that_never_answers_loses_nothing() {
    let project = project_needing_pragma();
    let capabilities = json!({
        "window": { "workDoneProgress": true },
        "workspace": {
            "configuration": true,
            "codeLens": { "refreshSupport": true },
            "didChangeWatchedFiles": { "dynamicRegistration": true },
        },
    });
    let mut editor = Editor::initialize(&project, json!({ "capabilities": capabilities }));
    editor.open("k.cl");
    editor.finding("k.cl", PRAGMA_RULE);
    editor.replace("k.cl", "double", "float");
    editor.await_no("k.cl", PRAGMA_RULE);
    editor.request("shutdown", json!(null));
}

#[test]
fn an_edit_with_a_lone_surrogate_is_applied() {
    let project = project_needing_pragma();
    let mut editor = Editor::linting(&project);
    editor.open("k.cl");
    let insertion = |column: u32, text: &str| {
        let at = json!({ "line": 1, "character": column });
        json!({ "range": { "start": at, "end": at }, "text": text })
    };
    let params = json!({
        "textDocument": { "uri": editor.uri("k.cl"), "version": 1 },
        "contentChanges": [insertion(0, "/*HALF*/"), insertion(5, "\n")],
    });
    let message = json!({ "jsonrpc": "2.0", "method": "textDocument/didChange", "params": params });
    editor.connection.send_body(&message.to_string().replace("HALF", r"\ud83d"));
    let symbols = editor.request("textDocument/documentSymbol", editor.document("k.cl"));
    assert_eq!(symbols[0]["range"]["end"]["line"], 4);
    let is_moved =
        |it: &serde_json::Value| it["range"]["start"] == json!({ "line": 2, "character": 4 });
    editor.diagnostics_where("k.cl", |list| list.iter().any(is_moved));
}

#[test]
fn values_that_the_server_does_not_know_do_not_stop_it_from_starting() {
    let project = project_needing_pragma();
    let capabilities = json!({
        "textDocument": { "hover": { "contentFormat": ["asciidoc", "markdown"] }, "codeLens": {} },
        "workspace": { "workspaceEdit": { "failureHandling": "retry" } },
    });
    let params = json!({ "trace": "compact", "rootUri": "", "capabilities": capabilities });
    let mut editor = Editor::initialize(&project, params);
    assert!(editor.server["capabilities"].get("inlayHintProvider").is_none(), "it has lenses");
    editor.notify("$/setTrace", json!({ "value": "compact" }));
    editor.open("k.cl");
    editor.finding("k.cl", PRAGMA_RULE);
}
