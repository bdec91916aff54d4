//! The way to the editor. Messages leave in the order in which they were sent, and sending never
//! blocks, so an editor that stops reading cannot stop the server.

use serde::Serialize;
use serde_json::json;
use std::io::{self, Write};
use std::sync::mpsc::{self, Sender};
use std::time::Duration;
use tower_lsp::lsp_types::notification::{LogMessage, Notification, ShowMessage};
use tower_lsp::lsp_types::{LogMessageParams, MessageType, ShowMessageParams};

enum Item {
    Message(String),
    /// Dropped once everything before it is written.
    Marker(Sender<()>),
}

#[derive(Clone)]
pub struct Outbox(Sender<Item>);

impl Outbox {
    pub fn to_stdout() -> Self {
        let (sender, items) = mpsc::channel();
        std::thread::spawn(move || -> io::Result<()> {
            let mut stdout = io::stdout();
            for item in items {
                match item {
                    Item::Message(body) => {
                        let frame = format!("Content-Length: {}\r\n\r\n{body}", body.len());
                        stdout.write_all(frame.as_bytes())?;
                        stdout.flush()?;
                    }
                    Item::Marker(marker) => drop(marker),
                }
            }
            Ok(())
        });
        Self(sender)
    }

    pub fn send(&self, message: &impl Serialize) {
        if let Ok(body) = serde_json::to_string(message) {
            // It fails only once the editor has gone, and then the input ends too.
            _ = self.0.send(Item::Message(body));
        }
    }

    pub fn notify<N: Notification>(&self, params: &N::Params) {
        self.send(&json!({ "jsonrpc": "2.0", "method": N::METHOD, "params": params }));
    }

    /// For a fault in a notification, which has no reply to carry it.
    pub fn log_error(&self, message: String) {
        self.notify::<LogMessage>(&LogMessageParams { typ: MessageType::ERROR, message });
    }

    /// For a fault that the user has to mend.
    pub fn show_error(&self, message: &str) {
        let message = format!("gpulint: {message}");
        self.notify::<ShowMessage>(&ShowMessageParams { typ: MessageType::ERROR, message });
    }

    /// Waits until all that was sent is written, or the editor has had time enough to read it.
    pub fn flush(&self) {
        let (marker, written) = mpsc::channel();
        _ = self.0.send(Item::Marker(marker));
        _ = written.recv_timeout(Duration::from_secs(2));
    }
}
