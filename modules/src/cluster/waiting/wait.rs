//! The loop that watches objects until all are ready, one has failed or time is up.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use futures_util::future::join_all;
use serde_json::Value;
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};
use tokio::time::timeout;

use super::diagnosis::diagnose;
use super::pods::Obstacles;
use super::selection::{News, Selection};
use crate::cluster::api::{Answer, Cluster, Fault, overlapped};
use crate::cluster::object::{Identity, name};
use crate::cluster::readiness::{Verdict, is_helm_release};
use crate::{Note, Progress, Result, Watch};

/// How long an ailment must last to be a failure.
const LASTING: Duration = Duration::from_secs(20);
/// How long a controller has to give a new object its first status.
const FIRST_STATUS: Duration = Duration::from_secs(5);
/// How long the first read may take, however short the wait is.
const FIRST_READ: Duration = Duration::from_secs(10);
/// How many objects of a failed wait are examined. The others get a line each.
const DIAGNOSED: usize = 5;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// The objects must be there and be ready.
    Readiness,
    /// The same, by a task's own rule: their pods are not looked at.
    Custom,
    /// What is gone, held or unreadable is let off.
    Verification,
    /// What is gone is done.
    Deletion,
}

pub struct Wait<'a> {
    pub selections: &'a [Selection],
    pub purpose: Purpose,
    pub judge: &'a dyn Fn(&Value) -> Result<Verdict>,
    pub timeout: Duration,
    /// How long everything must stay ready.
    pub stable_for: Duration,
}

pub struct Waited {
    /// As they were last seen.
    pub objects: Vec<Value>,
    pub failure: Option<String>,
    pub seconds: u64,
}

struct Seen {
    object: Value,
    verdict: Verdict,
}

/// What is known of one selection.
enum View {
    Unread,
    Unreadable(Fault),
    Objects(BTreeMap<String, Seen>),
}

/// Something that is not ready.
struct Open<'a> {
    subject: String,
    object: Option<&'a Value>,
    verdict: Verdict,
}

impl Open<'_> {
    fn line(&self) -> String {
        let (Verdict::Waiting(why)
        | Verdict::Ailing(why)
        | Verdict::Failed(why)
        | Verdict::Held(why)
        | Verdict::Unknown(why)) = &self.verdict
        else {
            return self.subject.clone();
        };
        format!("{}: {why}", self.subject)
    }
}

impl Wait<'_> {
    pub async fn run(&self, cluster: &Cluster<'_>) -> Answer<Waited> {
        let (sender, mut receiver) = unbounded_channel();
        let followers = self.selections.iter().enumerate().map(|(index, selection)| {
            let sender = &sender;
            selection.follow(cluster, move |news| drop(sender.send((index, news))))
        });
        let following = async {
            join_all(followers).await;
            std::future::pending().await
        };
        tokio::select! { biased; waited = self.decide(cluster, &mut receiver) => waited, never = following => never }
    }

    async fn decide(&self, cluster: &Cluster<'_>, news: &mut UnboundedReceiver<(usize, News)>) -> Answer<Waited> {
        let start = Instant::now();
        let mut views: Vec<View> = self.selections.iter().map(|_| View::Unread).collect();
        let (mut obstacles, mut shown, mut ready_since) = (Obstacles::new(), String::new(), None);
        let mut ailing_since = BTreeMap::<String, Instant>::new();
        loop {
            let mut open = self.open(&views, start, &obstacles);
            let is_let_off = |it: &mut Open<'_>| matches!(it.verdict, Verdict::Unknown(_));
            let unverified: Vec<Open<'_>> = open.extract_if(.., is_let_off).collect();
            let ailing = open.iter().filter(|it| matches!(it.verdict, Verdict::Ailing(_)));
            let since = |subject: &String| ailing_since.get(subject).copied().unwrap_or_else(Instant::now);
            ailing_since = ailing.map(|it| (it.subject.clone(), since(&it.subject))).collect();
            let has_failed = |it: &Open<'_>| {
                matches!(it.verdict, Verdict::Failed(_))
                    || ailing_since.get(&it.subject).is_some_and(|at| at.elapsed() >= LASTING)
            };
            ready_since = open.is_empty().then(|| ready_since.unwrap_or_else(Instant::now));
            let is_unread = views.iter().any(|view| matches!(view, View::Unread));
            let is_late = start.elapsed() >= if is_unread { self.timeout.max(FIRST_READ) } else { self.timeout };
            let is_done = ready_since.is_some_and(|since| since.elapsed() >= self.stable_for);
            if is_done || is_late || (!is_unread && open.iter().any(has_failed)) {
                unverified.iter().for_each(|it| cluster.note(Note::Unverified(it.line())));
                let (failed, unfinished): (Vec<_>, Vec<_>) = open.into_iter().partition(has_failed);
                let failure = if is_done { None } else { Some(self.explain(cluster, &failed, &unfinished).await) };
                let known =
                    views.into_iter().filter_map(|view| if let View::Objects(seen) = view { Some(seen) } else { None });
                let objects = known.flat_map(BTreeMap::into_values).map(|seen| seen.object).collect();
                return Ok(Waited { objects, failure, seconds: start.elapsed().as_secs() });
            }
            let state = match &open[..] {
                [] => "it to stay ready".to_owned(),
                [only] => only.line(),
                [first, others @ ..] => format!("{} (and {} more)", first.line(), others.len()),
            };
            if !is_unread && state != shown {
                (cluster.context.watch.progress)(Progress::Waiting(&state));
                shown = state;
            }
            if !is_unread
                && cluster.context.strict
                && matches!(self.purpose, Purpose::Readiness | Purpose::Verification)
            {
                obstacles.refresh(cluster, open.iter().filter_map(|it| it.object)).await;
            }
            let mut next = timeout(Watch::TICK, news.recv()).await.ok().flatten();
            while let Some((index, item)) = next {
                if self.absorb(&mut views[index], item, start)? {
                    ready_since = None;
                }
                next = news.try_recv().ok();
            }
        }
    }

    /// Returns whether the news was of something that is not ready.
    fn absorb(&self, view: &mut View, news: News, start: Instant) -> Answer<bool> {
        let seen = |object: Value| {
            Ok::<_, Fault>((Identity::of(&object).key(), Seen { verdict: (self.judge)(&object)?, object }))
        };
        match (news, &mut *view) {
            (News::All(objects), _) => *view = View::Objects(objects.into_iter().map(seen).collect::<Answer<_>>()?),
            (News::Changed(object), View::Objects(known)) => {
                let (key, seen) = seen(object)?;
                let is_unready = seen.verdict != Verdict::Ready;
                known.insert(key, seen);
                return Ok(is_unready);
            }
            (News::Deleted(object), View::Objects(known)) => drop(known.remove(&Identity::of(&object).key())),
            // A server that is starting refuses what it will soon allow, so only a refusal at the outset is believed.
            (News::Unreadable(fault), View::Unread) if !fault.is_transient() && start.elapsed() < FIRST_READ => {
                if fault.code() != 403 || self.purpose != Purpose::Verification {
                    return Err(fault);
                }
                *view = View::Unreadable(fault);
            }
            (News::Unreadable(fault), View::Unreadable(earlier)) if earlier.code() == fault.code() => {}
            (News::Unreadable(fault), _) => *view = View::Unreadable(Fault::Lost(fault.to_string())),
            _ => {}
        }
        Ok(false)
    }

    fn open<'a>(&self, views: &'a [View], start: Instant, obstacles: &Obstacles) -> Vec<Open<'a>> {
        let mut open = Vec::new();
        for (selection, view) in self.selections.iter().zip(views) {
            let whole = |verdict| Open { subject: selection.to_string(), object: None, verdict };
            let known = match view {
                View::Objects(known) => known,
                View::Unreadable(fault) if fault.code() == 403 => {
                    open.push(whole(Verdict::Unknown(fault.to_string())));
                    continue;
                }
                View::Unreadable(fault) => {
                    open.push(whole(Verdict::Waiting(fault.to_string())));
                    continue;
                }
                View::Unread => {
                    open.push(whole(Verdict::Waiting("the API server has not answered".to_owned())));
                    continue;
                }
            };
            let expects_status = selection.resource.has_status && start.elapsed() < FIRST_STATUS.min(self.timeout / 2);
            for Seen { object, verdict } in known.values().filter(|seen| seen.verdict != Verdict::Ready) {
                let verdict = match obstacles
                    .of(object)
                    .filter(|_| matches!(verdict, Verdict::Waiting(_)))
                    .unwrap_or(verdict)
                    .clone()
                {
                    Verdict::Unknown(why) if expects_status && object["status"].is_null() => Verdict::Waiting(why),
                    Verdict::Held(why) if self.purpose == Purpose::Verification => Verdict::Unknown(why),
                    Verdict::Held(why) if is_helm_release(object) => Verdict::Failed(why),
                    verdict => verdict,
                };
                open.push(Open { subject: Identity::of(object).to_string(), object: Some(object), verdict });
            }
            if matches!(self.purpose, Purpose::Readiness | Purpose::Custom) {
                let mut missing: std::collections::BTreeSet<&str> =
                    selection.names.iter().map(String::as_str).collect();
                known.values().for_each(|seen| _ = missing.remove(name(&seen.object)));
                let absent = || Verdict::Waiting("nothing was found".to_owned());
                let named =
                    |name| Open { subject: selection.identity(name).to_string(), object: None, verdict: absent() };
                if known.is_empty() { open.push(whole(absent())) } else { open.extend(missing.into_iter().map(named)) }
            }
        }
        open
    }

    async fn explain(&self, cluster: &Cluster<'_>, failed: &[Open<'_>], unfinished: &[Open<'_>]) -> String {
        let seconds = self.timeout.as_secs();
        let (mut lines, blamed) = match (failed, unfinished) {
            ([], []) => return format!("it did not stay ready for {:?} within {seconds} seconds", self.stable_for),
            ([], _) => (vec![format!("timed out after waiting {seconds} seconds")], unfinished),
            _ => (Vec::new(), failed),
        };
        let reports = blamed.iter().enumerate().map(async |(index, it)| {
            let details = match it.object.filter(|_| index < DIAGNOSED) {
                Some(object) => diagnose(cluster, object).await,
                None => Vec::new(),
            };
            std::iter::once(it.line()).chain(details).collect::<Vec<_>>().join("\n  ")
        });
        lines.extend(overlapped(reports).await);
        if !failed.is_empty() {
            lines.extend(unfinished.iter().map(|it| format!("not yet ready: {}", it.line())));
        }
        lines.join("\n")
    }
}
