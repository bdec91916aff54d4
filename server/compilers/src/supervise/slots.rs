//! The bound on how many compilers run at once.

use super::lock;
use crate::CancelToken;
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::Duration;

pub(crate) struct Slots {
    free: Mutex<usize>,
    freed: Condvar,
}

pub(crate) struct Slot<'a>(&'a Slots);

impl Slots {
    pub fn new(count: usize) -> Self {
        Self { free: Mutex::new(count.max(1)), freed: Condvar::new() }
    }

    /// Waits for a slot, unless the wait is cancelled.
    pub fn take(&self, cancel: &CancelToken) -> Option<Slot<'_>> {
        let mut free = lock(&self.free);
        while !cancel.is_cancelled() {
            if *free > 0 {
                *free -= 1;
                return Some(Slot(self));
            }
            let woken = self.freed.wait_timeout(free, Duration::from_millis(50));
            free = woken.unwrap_or_else(PoisonError::into_inner).0;
        }
        None
    }
}

impl Drop for Slot<'_> {
    fn drop(&mut self) {
        *lock(&self.0.free) += 1;
        self.0.freed.notify_one();
    }
}
