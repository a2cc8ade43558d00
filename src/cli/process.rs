//! This process's signals, limits and environment.

use std::sync::{Arc, Weak};
use std::time::Duration;

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGXFSZ};
use strictplay_modules::Interrupt;

use crate::exit::Exit;

/// Held while the project is read. Nothing has run yet, so an interrupt need not wait for a read that is stuck.
pub struct Loading(Arc<()>);

/// Makes Ctrl-C, `kill` and a closed terminal stop the run in good order.
pub fn prepare(interrupt: &Interrupt) -> Loading {
    let loading = Loading(Arc::default());
    // A file that grows past `ulimit -f` is an error to report, not a reason to die.
    let signals = [SIGINT, SIGTERM, SIGXFSZ].into_iter().chain((!is_hangup_ignored()).then_some(SIGHUP));
    if let Ok(mut signals) = signal_hook::iterator::Signals::new(signals) {
        let (interrupt, loading) = (interrupt.clone(), Arc::downgrade(&loading.0));
        _ = std::thread::Builder::new().spawn(move || {
            signals.forever().filter(|signal| *signal != SIGXFSZ).for_each(|_| stop(&interrupt, &loading));
        });
    }
    // Each connection holds a few descriptors, and the usual soft limit is 1024.
    use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    _ = setrlimit(
        Resource::Nofile,
        Rlimit { current: current.map(|current| current.max(maximum.unwrap_or(u64::MAX).min(16_384))), maximum },
    );
    loading
}

fn stop(interrupt: &Interrupt, loading: &Weak<()>) {
    // The second time kills an inventory script that has ignored TERM.
    for _ in 0..2 {
        interrupt.raise();
        if loading.strong_count() > 0 {
            std::thread::sleep(Duration::from_millis(500));
        }
        if loading.strong_count() == 0 {
            return;
        }
    }
    std::process::exit(Exit::Interrupted.code().into());
}

/// As under `nohup`.
#[allow(unsafe_code)]
fn is_hangup_ignored() -> bool {
    // SAFETY: with a null new action, this only fills in `current`, for which all zeroes is a valid value.
    unsafe {
        let mut current: libc::sigaction = std::mem::zeroed();
        libc::sigaction(SIGHUP, std::ptr::null(), &raw mut current) == 0 && current.sa_sigaction == libc::SIG_IGN
    }
}

fn variables(is_wanted: impl Fn(&str) -> bool) -> Vec<(String, String)> {
    let text =
        |(name, value): (std::ffi::OsString, std::ffi::OsString)| name.into_string().ok().zip(value.into_string().ok());
    std::env::vars_os().filter_map(text).filter(|(name, _)| is_wanted(name)).collect()
}

/// The variables that stand for settings of `ansible.cfg`.
pub fn settings() -> Vec<(String, String)> {
    variables(|name| name.starts_with("ANSIBLE_"))
}

/// The variables that configure a run or choose its cluster. A resume from another shell must not lose them.
pub fn steering_variables() -> Vec<(String, String)> {
    variables(|name| {
        name == "KUBECONFIG" || ["ANSIBLE_", "K8S_AUTH_", "HELM_"].iter().any(|start| name.starts_with(start))
    })
}

/// Sets those that are now unset. It must be called before [`prepare`].
#[allow(unsafe_code)]
pub fn restore_variables(variables: &[(String, String)]) {
    for (name, value) in variables.iter().filter(|(name, _)| std::env::var_os(name).is_none()) {
        // SAFETY: the only other thread is the main one, which is waiting for this one to end.
        unsafe { std::env::set_var(name, value) };
    }
}
