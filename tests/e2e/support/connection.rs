//! A running `gpulint server`, and the messages to and from it.

use super::Sandbox;
use serde_json::{Value, json};
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

/// Only a server that hangs takes this long, even on a busy machine. A test that waits for a
/// finding that never comes fails sooner with fewer seconds in `GPULINT_TEST_PATIENCE`.
fn patience() -> Duration {
    let seconds = std::env::var("GPULINT_TEST_PATIENCE").map_or(180, |it| it.parse().unwrap());
    Duration::from_secs(seconds)
}

pub struct Connection {
    child: Child,
    messages: Receiver<Value>,
}

impl Connection {
    pub fn open(project: &Sandbox) -> Self {
        let mut command = project.command(&["server"]);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut output = BufReader::new(child.stdout.take().unwrap());
        let (sender, messages) = mpsc::channel();
        std::thread::spawn(move || {
            std::iter::from_fn(|| read_message(&mut output)).all(|it| sender.send(it).is_ok())
        });
        Self { child, messages }
    }

    pub fn process_id(&self) -> u32 {
        self.child.id()
    }

    pub fn send_bytes(&mut self, bytes: &[u8]) {
        self.child.stdin.as_mut().unwrap().write_all(bytes).unwrap();
    }

    pub fn send_body(&mut self, body: &str) {
        self.send_bytes(format!("Content-Length: {}\r\n\r\n{body}", body.len()).as_bytes());
    }

    pub fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = json!("2.0");
        self.send_body(&message.to_string());
    }

    pub fn try_receive(&mut self) -> Option<Value> {
        self.messages.recv_timeout(patience()).ok()
    }

    #[track_caller]
    pub fn receive(&mut self) -> Value {
        self.try_receive().expect("the server said nothing")
    }

    pub fn close_input(&mut self) {
        self.child.stdin = None;
    }

    pub fn kill(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }

    /// Waits for the server to end by itself, while its input stays as it is.
    pub fn exit_status(&mut self) -> Option<i32> {
        while self.try_receive().is_some() {}
        assert_eq!(self.messages.try_recv(), Err(mpsc::TryRecvError::Disconnected), "it runs on");
        self.child.wait().unwrap().code()
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.kill();
    }
}

fn read_message(output: &mut BufReader<ChildStdout>) -> Option<Value> {
    let mut header = String::new();
    while !header.ends_with("\r\n\r\n") {
        output.read_line(&mut header).ok().filter(|&length| length > 0)?;
    }
    let mut body =
        vec![0; header.trim().strip_prefix("Content-Length: ").unwrap().parse().unwrap()];
    output.read_exact(&mut body).ok()?;
    Some(serde_json::from_slice(&body).unwrap())
}
