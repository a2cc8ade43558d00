use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};

use tokio::runtime::{Builder, Runtime};

use crate::limits;

/// Only its threads for blocking work are used. They serve task after task, as starting them costs more than many do.
static THREADS: LazyLock<Option<Runtime>> = LazyLock::new(|| {
    let mut builder = Builder::new_current_thread();
    builder.thread_name("strictplay").thread_stack_size(limits::STACK_BYTES).max_blocking_threads(1 << 20).build().ok()
});

/// Works through `items` on up to `width` threads, of which the caller's is one.
///
/// The first `width` items always start, so that a quick failure does not decide who else gets to try.
/// The others start only while `may_start` holds.
pub fn for_each<T: Send + Sync + 'static>(
    items: Vec<T>,
    width: usize,
    may_start: impl Fn() -> bool + Send + Sync + 'static,
    work: impl Fn(&T) + Send + Sync + 'static,
) {
    let (count, width, next) = (items.len(), width.max(1), AtomicUsize::new(0));
    let worker = Arc::new(move || {
        loop {
            let index = next.fetch_add(1, Ordering::Relaxed);
            match items.get(index) {
                Some(item) if index < width || may_start() => work(item),
                _ => return,
            }
        }
    });
    let Some(threads) = (width.min(count) > 1).then(|| THREADS.as_ref()).flatten() else { return worker() };
    let start = |_| {
        let worker = Arc::clone(&worker);
        threads.spawn_blocking(move || worker())
    };
    let others: Vec<_> = (1..width.min(count)).map(start).collect();
    worker();
    for other in others {
        if let Err(error) = threads.block_on(other) {
            std::panic::resume_unwind(error.into_panic());
        }
    }
}
