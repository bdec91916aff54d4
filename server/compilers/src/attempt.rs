//! One compile, with its log read.

use crate::backend::{self, Setup};
use crate::log::{Level, Message};
use crate::runner::Run;
use crate::supervise::End;
use crate::task::Task;
use std::path::Path;
use std::sync::Arc;

pub(crate) struct Attempt {
    pub setup: Setup,
    pub run: Arc<Run>,
    pub messages: Vec<Message>,
}

impl Attempt {
    /// `None` where it was cancelled.
    pub fn run(task: &Task<'_>, setup: Setup) -> Option<Self> {
        let job = backend::job(&setup, task);
        let run = task.runner.run(&job, task.program, task.request.timeout, task.cancel)?;
        let messages = run.messages();
        // A report can withhold the text only of the files that the caller has seen.
        let places = messages.iter().flat_map(Message::places);
        for place in places.filter(|place| task.program.file_at(&place.path).is_none()) {
            _ = task.request.sources.read(&Path::new("/").join(&place.path));
        }
        Some(Self { setup, messages, run })
    }

    pub fn errors(&self) -> impl Iterator<Item = &Message> {
        let has_failed = self.run.end == End::Failed;
        self.messages.iter().filter(move |message| has_failed && message.level == Level::Error)
    }
}
