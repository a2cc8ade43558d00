//! The notifications of one host that handlers have yet to answer.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

/// Handlers by their place in the play.
pub type Handlers = Arc<BTreeSet<usize>>;

#[derive(Default)]
pub struct Notifications {
    open: HashMap<Arc<str>, Open>,
    /// What each handler has to answer.
    due: BTreeMap<usize, BTreeSet<Arc<str>>>,
    opened: usize,
}

struct Open {
    order: usize,
    handlers: Handlers,
    unanswered: usize,
}

impl Notifications {
    /// A repeat asks for all its handlers again, and only for those that it has now.
    pub fn add(&mut self, name: &str, handlers: &Handlers) {
        let name: Arc<str> = name.into();
        self.opened += 1;
        let new = Open { order: self.opened, handlers: Handlers::default(), unanswered: 0 };
        let open = self.open.entry(Arc::clone(&name)).or_insert(new);
        if Arc::ptr_eq(&open.handlers, handlers) && open.unanswered == handlers.len() {
            return;
        }
        for handler in open.handlers.difference(handlers) {
            if self.due.get_mut(handler).is_some_and(|names| names.remove(&name) && names.is_empty()) {
                self.due.remove(handler);
            }
        }
        for handler in handlers.iter() {
            self.due.entry(*handler).or_default().insert(Arc::clone(&name));
        }
        (open.handlers, open.unanswered) = (Arc::clone(handlers), handlers.len());
    }

    pub fn is_due(&self, handler: usize) -> bool {
        self.due.contains_key(&handler)
    }

    pub fn first_due(&self, from: usize) -> Option<usize> {
        self.due.range(from..).next().map(|(handler, _)| *handler)
    }

    /// Notes that a handler has run. Returns the notifications that need no other, the oldest first.
    pub fn answer(&mut self, handler: usize) -> Vec<String> {
        let close = |name: Arc<str>| {
            let open = self.open.get_mut(&name)?;
            open.unanswered -= 1;
            (open.unanswered == 0).then(|| self.open.remove_entry(&name))?
        };
        oldest_first(self.due.remove(&handler).into_iter().flatten().filter_map(close))
    }

    pub fn into_unanswered(self) -> Vec<String> {
        oldest_first(self.open.into_iter())
    }
}

fn oldest_first(notifications: impl Iterator<Item = (Arc<str>, Open)>) -> Vec<String> {
    let ordered: BTreeMap<_, _> = notifications.map(|(name, open)| (open.order, name.to_string())).collect();
    ordered.into_values().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_repeat_asks_again_for_the_handlers_that_it_has_now() {
        let (mut all, both) = (Notifications::default(), Arc::new([1, 2].into()));
        all.add("topic", &both);
        all.add("name", &Arc::new([2].into()));
        assert!(all.answer(1).is_empty());
        all.add("topic", &both);
        assert_eq!(all.first_due(0), Some(1));
        all.add("topic", &Arc::new([2].into()));
        assert!(!all.is_due(1));
        assert_eq!(all.answer(2), ["topic", "name"]);
        assert!(all.into_unanswered().is_empty());
    }
}
