//! Tells a request from a reply, and says what is wrong with anything else.

use serde::Deserialize;
use serde_json::Value;
use serde_path_to_error::Segment;
use tower_lsp::jsonrpc::{Error, ErrorCode, Id, Request, Response};
use tower_lsp::lsp_types::InitializeParams;
use tower_lsp::lsp_types::notification::{
    DidChangeTextDocument, DidCloseTextDocument, DidOpenTextDocument, Notification,
};

pub enum Message {
    /// A notification too: that is a request with no id.
    Request(Request),
    Reply(Response),
}

/// The error is the reply to send.
pub fn parse(body: &str) -> Result<Message, Box<Response>> {
    let mut value: Value = serde_json::from_str(body)
        .map_err(|cause| refusal(Id::Null, ErrorCode::ParseError, cause.to_string()))?;
    let Some(fields) = value.as_object_mut() else {
        return Err(refusal(Id::Null, ErrorCode::InvalidRequest, "not an object".into()));
    };
    let id = fields.get("id").and_then(|id| Id::deserialize(id).ok()).unwrap_or(Id::Null);
    if !fields.contains_key("method") {
        let reply = serde_json::from_value(value).map(Message::Reply);
        return reply.map_err(|_| refusal(id, ErrorCode::InvalidRequest, "no method".into()));
    }
    // tower-lsp refuses any parameters, even null, where a method has none, and the reverse.
    match fields["method"].as_str() {
        Some("shutdown" | "exit" | crate::extensions::TARGETS_REQUEST) => fields.remove("params"),
        Some("initialized") => fields.insert("params".into(), serde_json::json!({})),
        _ => None,
    };
    if value["method"] == "initialize"
        && let Some(params) = value.get_mut("params")
    {
        while drop_unknown_value(params).is_some() {}
    }
    let request = serde_json::from_value(value).map(Message::Request);
    request.map_err(|cause| refusal(id, ErrorCode::InvalidRequest, cause.to_string()))
}

/// The protocol's sets of values grow, and a server must pass over those that it does not know.
/// tower-lsp would refuse the whole request. `None` once there is nothing left to drop.
fn drop_unknown_value(params: &mut Value) -> Option<Value> {
    let error = serde_path_to_error::deserialize::<_, InitializeParams>(&*params).err()?;
    let path: Vec<_> = error.path().iter().collect();
    // A value that is read as an enum adds a step of its own.
    let last =
        path.iter().rposition(|it| matches!(it, Segment::Map { .. } | Segment::Seq { .. }))?;
    let parent = path[..last].iter().try_fold(params, |value, segment| match segment {
        Segment::Map { key } => value.get_mut(key),
        Segment::Seq { index } => value.get_mut(index),
        _ => None,
    })?;
    match (parent, path[last]) {
        (Value::Object(fields), Segment::Map { key }) => fields.remove(key),
        (Value::Array(items), Segment::Seq { index }) => Some(items.remove(*index)),
        _ => None,
    }
}

pub fn refusal(id: Id, code: ErrorCode, cause: String) -> Box<Response> {
    let message = format!("{}: {cause}", code.description()).into();
    Box::new(Response::from_error(id, Error { code, message, data: None }))
}

/// What is wrong with a change to a document. tower-lsp would drop it without a word.
pub fn fault_in_notification(notification: &Request) -> Option<String> {
    fn fault<N: Notification>(notification: &Request) -> Option<String> {
        let params = notification.params().unwrap_or(&Value::Null);
        let error = N::Params::deserialize(params).err()?;
        Some(format!("{} was ignored: {error}", N::METHOD))
    }
    match notification.method() {
        DidOpenTextDocument::METHOD => fault::<DidOpenTextDocument>(notification),
        DidChangeTextDocument::METHOD => fault::<DidChangeTextDocument>(notification),
        DidCloseTextDocument::METHOD => fault::<DidCloseTextDocument>(notification),
        _ => None,
    }
}
