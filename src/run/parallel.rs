use std::sync::atomic::{AtomicUsize, Ordering};

use crate::limits;

/// Works through `items` on up to `width` threads, of which the caller's is one.
///
/// The first `width` items always start, so that a quick failure does not decide who else gets to try.
/// The others start only while `may_start` holds.
pub fn for_each<T: Sync>(items: &[T], width: usize, may_start: impl Fn() -> bool + Sync, work: impl Fn(&T) + Sync) {
    let (next, width) = (AtomicUsize::new(0), width.max(1));
    let worker = || {
        loop {
            let index = next.fetch_add(1, Ordering::Relaxed);
            match items.get(index) {
                Some(item) if index < width || may_start() => work(item),
                _ => return,
            }
        }
    };
    std::thread::scope(|scope| {
        // Quick work is done before many threads exist. If the system has no more, those there are do it all.
        for _ in (1..width.min(items.len())).take_while(|_| next.load(Ordering::Relaxed) < items.len()) {
            _ = std::thread::Builder::new().stack_size(limits::STACK_BYTES).spawn_scoped(scope, worker);
        }
        worker();
    });
}
