//! The bound on how many compilers run at once.

use crate::CancelToken;
use parking_lot::{Condvar, Mutex};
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
        let mut free = self.free.lock();
        while !cancel.is_cancelled() {
            if *free > 0 {
                *free -= 1;
                return Some(Slot(self));
            }
            self.freed.wait_for(&mut free, Duration::from_millis(50));
        }
        None
    }
}

impl Drop for Slot<'_> {
    fn drop(&mut self) {
        *self.0.free.lock() += 1;
        self.0.freed.notify_one();
    }
}
