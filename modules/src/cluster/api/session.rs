//! One task's use of a cluster, and what tasks share.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde_json::Value;
use tokio::runtime::{Builder, Handle, Runtime};

use super::link::Link;
use super::{Access, Answer, Fault, Profile, Resource};
use crate::kubernetes::secret_values;
use crate::{Context, Error, Note, Outcome, Result, Watch};

/// Kept for the whole run, from the first task that needs a cluster.
#[derive(Default)]
struct Pool {
    runtime: Mutex<Option<Runtime>>,
    servers: Mutex<HashMap<(String, Profile), Arc<Server>>>,
}

impl Pool {
    fn runtime(&self) -> Result<Handle> {
        let mut kept = lock(&self.runtime);
        let runtime = match kept.take() {
            Some(runtime) => runtime,
            None => (Builder::new_multi_thread().worker_threads(1).enable_all().build())
                .map_err(|cause| Error::io("start", "the cluster client", &cause))?,
        };
        Ok(kept.insert(runtime).handle().clone())
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        if let Some(runtime) = lock(&self.runtime).take() {
            runtime.shutdown_background();
        }
    }
}

#[derive(Default)]
pub(super) struct Server {
    link: Mutex<Option<Arc<Link>>>,
    /// By API version.
    pub resources: Mutex<HashMap<String, Vec<Arc<Resource>>>>,
    pub has_answered: AtomicBool,
}

pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub struct Cluster<'a> {
    pub context: &'a Context<'a>,
    pub profile: Profile,
    /// The parameters that led to the profile.
    pub access: Access,
    pub(super) server: Arc<Server>,
    runtime: Handle,
    /// What the task reports whether or not it succeeds.
    findings: RefCell<Outcome>,
}

impl<'a> Cluster<'a> {
    pub fn open(access: &Access, context: &'a Context<'a>) -> Result<Self> {
        Ok(Self { access: access.clone(), ..Self::at(Profile::find(access, context)?, context)? })
    }

    pub fn at(profile: Profile, context: &'a Context<'a>) -> Result<Self> {
        let pool = context.shared.get::<Pool>();
        let key = (context.host.machine().to_owned(), profile.clone());
        let server = Arc::clone(lock(&pool.servers).entry(key).or_default());
        Ok(Self {
            context,
            profile,
            access: Access::default(),
            server,
            runtime: pool.runtime()?,
            findings: RefCell::default(),
        })
    }

    /// Does a module's work on this thread, until it ends or the task must stop.
    pub fn run(&self, work: impl Future<Output = Answer<Outcome>>) -> Result<Outcome> {
        let stop = async {
            loop {
                self.context.watch.check()?;
                tokio::time::sleep(Watch::TICK).await;
            }
        };
        let answer = self.runtime.block_on(async {
            tokio::select! { biased; answer = stop => answer, answer = work => answer }
        });
        let mut outcome = match answer {
            Ok(outcome) => outcome,
            Err(Fault::Other(error)) if !matches!(error, Error::Failed(_)) => return Err(error),
            Err(Fault::Refused { code, reason, message, .. }) => {
                Outcome::failed(message).with("error", code).with("status", code).with("reason", reason)
            }
            Err(fault) => Outcome::failed(fault.to_string()),
        };
        let findings = self.findings.take();
        outcome.changed |= findings.changed;
        outcome.diffs.extend(findings.diffs);
        outcome.notes.extend(findings.notes);
        outcome.secrets.extend(findings.secrets);
        outcome.secrets.extend(lock(&self.server.link).iter().flat_map(|link| link.secrets.clone()));
        outcome.secrets.sort();
        outcome.secrets.dedup();
        outcome.follow_ups.extend(findings.follow_ups);
        Ok(outcome)
    }

    pub fn report(&self, add: impl FnOnce(&mut Outcome)) {
        add(&mut self.findings.borrow_mut());
    }

    pub fn note(&self, note: Note) {
        self.report(|findings| findings.notes.push(note));
    }

    /// Has the object's data masked, if it is a Secret.
    pub fn conceal(&self, object: &Value) {
        self.report(|findings| findings.secrets.extend(secret_values(object)));
    }

    /// Records that an object changed, or would. A null side does not exist.
    pub fn record_change(&self, before: &Value, after: &Value) -> Result<()> {
        let diff = self.context.diff.then(|| crate::cluster::diff(before, after, self.context)).transpose()?;
        self.report(|findings| {
            findings.changed = true;
            findings.diffs.extend(diff);
        });
        Ok(())
    }

    pub fn default_namespace(&self) -> &str {
        self.profile.namespace.as_deref().unwrap_or("default")
    }

    pub(super) fn link(&self) -> Result<Arc<Link>> {
        let mut kept = lock(&self.server.link);
        match kept.as_ref().filter(|link| !link.has_expired()) {
            Some(link) => Ok(Arc::clone(link)),
            None => Ok(Arc::clone(kept.insert(Arc::new(Link::new(&self.profile, self.context)?)))),
        }
    }

    /// Has the next request log in again, unless another has already seen to that.
    pub(super) fn discard(&self, link: &Arc<Link>) {
        lock(&self.server.link).take_if(|kept| Arc::ptr_eq(kept, link));
    }

    /// For requests that upgrade their connection.
    pub fn stream_client(&self) -> Result<kube::Client> {
        Ok(self.link()?.streams.clone())
    }
}
