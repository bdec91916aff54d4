//! Carries messages between standard input and output and tower-lsp's service.
//!
//! tower-lsp's own transport stops at the first malformed message, outlives `exit`, and lets
//! handlers overtake one another. Here each handler starts in the order of the messages, and a
//! notification's handler also ends before the next message is read.

mod framing;
mod message;
mod outbox;
mod unicode;

pub use outbox::Outbox;

use framing::{Frame, read_frame};
use futures::{FutureExt, SinkExt, StreamExt};
use message::{Message, refusal};
use std::process::ExitCode;
use tokio::runtime::Handle;
use tower_lsp::jsonrpc::{Error, ErrorCode, Id, Request, Response};
use tower_lsp::{ClientSocket, LanguageServer, LspService};
use tower_service::Service;

/// Serves until `exit` or the end of the input. Success means that `shutdown` came first.
pub fn run<S: LanguageServer>(
    service: LspService<S>,
    socket: ClientSocket,
    outbox: &Outbox,
) -> ExitCode {
    let runtime = Handle::current();
    let (mut requests_to_editor, mut replies_from_editor) = socket.split();
    let forwarder = outbox.clone();
    runtime.spawn(async move {
        while let Some(request) = requests_to_editor.next().await {
            forwarder.send(&request);
        }
    });
    let mut dispatcher = Dispatcher { service, outbox, runtime: &runtime, is_shut_down: false };
    let mut stdin = std::io::stdin().lock();
    while let Ok(Some(frame)) = read_frame(&mut stdin) {
        let message = match frame {
            Frame::Body(body) => message::parse(&body),
            Frame::Damaged(cause) => Err(refusal(Id::Null, ErrorCode::ParseError, cause)),
        };
        match message {
            Ok(Message::Request(request)) if request.method() == "exit" => break,
            Ok(Message::Request(request)) => dispatcher.dispatch(request),
            Ok(Message::Reply(reply)) => _ = runtime.block_on(replies_from_editor.send(reply)),
            Err(refusal) => outbox.send(&refusal),
        }
    }
    if dispatcher.is_shut_down { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

struct Dispatcher<'a, S> {
    service: LspService<S>,
    outbox: &'a Outbox,
    runtime: &'a Handle,
    is_shut_down: bool,
}

impl<S: LanguageServer> Dispatcher<'_, S> {
    fn dispatch(&mut self, request: Request) {
        if let Some(fault) = message::fault_in_notification(&request) {
            self.outbox.log_error(fault);
        }
        let is_shutdown = request.method() == "shutdown";
        let must_finish = request.id().is_none() || request.method() == "initialize" || is_shutdown;
        // tower-lsp leaves an unknown request unanswered if its name starts with `$/`.
        let unknown = |id: &Id| Response::from_error(id.clone(), Error::method_not_found());
        let fallback = request.id().map(unknown);
        let (handler, outbox) = (self.service.call(request), self.outbox.clone());
        let mut answer = Box::pin(async move {
            let reply = handler.await.ok().flatten().or(fallback);
            reply.inspect(|reply| outbox.send(reply)).is_some_and(|reply| reply.is_ok())
        });
        if must_finish {
            self.is_shut_down |= self.runtime.block_on(answer) && is_shutdown;
        } else if (&mut answer).now_or_never().is_none() {
            self.runtime.spawn(answer);
        }
    }
}
