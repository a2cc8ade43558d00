use std::sync::{Condvar, Mutex, PoisonError};

use crate::{Result, Watch};

/// Lets a number of threads through at once.
pub struct Gate {
    free: Mutex<usize>,
    freed: Condvar,
}

pub struct Pass<'a>(&'a Gate);

impl Gate {
    pub const fn new(places: usize) -> Self {
        Self { free: Mutex::new(places), freed: Condvar::new() }
    }

    pub fn enter(&self, watch: &Watch<'_>) -> Result<Pass<'_>> {
        let mut free = self.free.lock().unwrap_or_else(PoisonError::into_inner);
        while *free == 0 {
            watch.check()?;
            free = self.freed.wait_timeout(free, Watch::TICK).unwrap_or_else(PoisonError::into_inner).0;
        }
        *free -= 1;
        Ok(Pass(self))
    }
}

impl Drop for Pass<'_> {
    fn drop(&mut self) {
        *self.0.free.lock().unwrap_or_else(PoisonError::into_inner) += 1;
        self.0.freed.notify_one();
    }
}
