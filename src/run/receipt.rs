//! What a step tells the journal.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use minijinja::value::ValueKind;
use parking_lot::Mutex;

use super::step::{Prepared, Step};
use crate::digest::Digest;
use crate::event::{Event, Status};
use crate::journal::{Began, Input, Memo, Read, Receipt, StepId};
use crate::problem::Result;
use crate::template::Value;

const LONGEST_INPUT_TEXT: usize = 2_000;

#[derive(Default)]
pub struct Recording {
    pub receipt: Option<Receipt>,
    pub restored: Option<StepId>,
    pub reads: Arc<Mutex<Vec<Read>>>,
}

impl Recording {
    pub fn has_begun(&self) -> bool {
        self.receipt.is_some()
    }

    pub fn step(&self) -> Option<StepId> {
        self.receipt.as_ref().map(|receipt| receipt.began.step)
    }
}

impl Step<'_> {
    pub fn receipt(&self, prepared: Option<&Prepared>) -> Result<Receipt> {
        let (job, task) = (self.job, &self.job.task);
        let inputs = prepared.map(|prepared| self.inputs(prepared)).transpose()?.unwrap_or_default();
        let mut bytes = Vec::new();
        for input in &inputs {
            bytes.extend_from_slice(input.name.as_bytes());
            bytes.extend_from_slice(&input.digest.to_bytes());
        }
        let module = prepared.map(|prepared| &prepared.action).filter(|action| !action.only_renders());
        let is_probe = task.changed_when.as_ref().is_some_and(|condition| condition.literal() == Some(false));
        let is_risky = |prepared: &Prepared| {
            !prepared.arguments.0.contains_key("creates") && prepared.action.is_risky_to_repeat(&prepared.arguments)
        };
        Ok(Receipt {
            began: Began {
                step: job.run.next_step.fetch_add(1, Ordering::Relaxed),
                slot: job.slot_of(self.item),
                digest: Digest::of_bytes(&bytes),
                after: job.after,
                delegate: self.result.delegate.clone(),
                notify: prepared.map(|prepared| prepared.notify.clone()).unwrap_or_default(),
                creates: inputs.iter().find(|input| input.name == "creates").map(|input| input.digest),
            },
            inputs,
            reads: Vec::new(),
            has_effect: module.is_some(),
            is_risky: !is_probe && prepared.is_some_and(|prepared| !prepared.check_mode && is_risky(prepared)),
            is_restorable: !job.host.progress.lock().is_on_the_way_out,
            replaces: Vec::new(),
            extra: Default::default(),
        })
    }

    /// Everything that decides what the step does, apart from the files that its module reads.
    fn inputs(&self, prepared: &Prepared) -> Result<Vec<Input>> {
        let module =
            prepared.action.signature().map_or(self.job.task.module.as_str(), |signature| signature.short_name());
        let mut values: Vec<(&str, Value)> =
            prepared.arguments.0.iter().map(|(name, value)| (name.as_str(), value.clone())).collect();
        values.sort_by_key(|(name, _)| *name);
        values.push(("module", module.into()));
        values.extend(self.result.delegate.as_ref().map(|delegate| ("delegate_to", delegate.into())));
        values.extend(prepared.check_mode.then(|| ("check_mode", true.into())));
        if !prepared.environment.is_empty() {
            values.push((
                "environment",
                Value::from_pairs(prepared.environment.iter().cloned().collect::<std::collections::BTreeMap<_, _>>()),
            ));
        }
        if !prepared.action.only_renders() {
            values.extend(prepared.on.escalation()?.map(|escalation| ("become_user", escalation.user.into())));
        }
        let text = |value: &Value| match value.kind() {
            _ if self.result.no_log || value.len().is_some_and(|length| length > LONGEST_INPUT_TEXT) => String::new(),
            ValueKind::Map => String::new(),
            ValueKind::Seq
                if value.len() > Some(32)
                    || value.try_iter().into_iter().flatten().any(|item| item.as_str().is_none()) =>
            {
                String::new()
            }
            _ => value.to_string(),
        };
        let input = |(name, value): (&str, Value)| Input {
            name: name.to_owned(),
            text: if name == "module" { String::new() } else { text(&value) },
            digest: Digest::of_values(&[value]),
        };
        Ok(values.into_iter().map(input).collect())
    }

    pub fn report(self) {
        let Recording { receipt, restored, reads } = self.recording;
        let step = restored.or(receipt.as_ref().map(|receipt| receipt.began.step));
        self.job.host.progress.lock().steps.extend(step);
        let memo = restored.map(Memo::Restored).or(receipt.map(|mut receipt| {
            receipt.reads = std::mem::take(&mut reads.lock());
            receipt.is_risky &= self.result.status <= Status::Ignored && self.result.status != Status::Skipped;
            let kept = self.extra.iter().filter(|(name, _)| KEPT_EXTRAS.contains(name));
            receipt.extra = kept.map(|(name, value)| ((*name).to_owned(), crate::template::to_json(value))).collect();
            Memo::Finished(Box::new(receipt))
        }));
        self.job.run.setup.output.record(Some(Event::Result(Box::new(self.result))), memo);
    }
}

/// The return values that the engine adds to a module's, and that the journal therefore keeps apart.
pub const KEPT_EXTRAS: [&str; 3] = ["attempts", "unreachable", "msg"];
