use std::path::PathBuf;
use std::process::{Child, Stdio};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::Test;

const PLAYBOOK: &str = "\"$REPOSITORY/playbooks/local-cluster.yml\" -e cluster_dir=cluster";

/// A real etcd, API server and controller manager, started by `playbooks/local-cluster.yml`.
pub struct ControlPlane {
    /// Its files are in this test's `cluster` folder.
    pub home: Test,
    /// Stops the programs once its stdin closes, which happens however the test process ends.
    janitor: Child,
}

impl ControlPlane {
    /// One that no other test uses.
    pub fn start() -> Self {
        let home = Test::new();
        let script = format!(
            "trap '' INT HUP; read -r _; strictplay {PLAYBOOK} -e state=absent; rm -rf \"$(dirname \"$PWD\")\""
        );
        let janitor =
            home.command(&script).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        let plane = Self { home, janitor };
        plane.run("").succeeds();
        plane
    }

    pub fn shared() -> &'static Self {
        static SHARED: LazyLock<ControlPlane> = LazyLock::new(ControlPlane::start);
        &SHARED
    }

    /// Runs its playbook again, which starts whatever is not running.
    pub fn run(&self, arguments: &str) -> super::Ran {
        self.home.run(&format!("{PLAYBOOK} {arguments}"))
    }

    pub fn kubeconfig(&self) -> PathBuf {
        self.home.path("cluster/kubeconfig")
    }

    /// Gives the test a `$KUBECONFIG` whose default namespace is a new one, `$NS`.
    pub fn admit(&self, test: Test) -> Test {
        static NEXT: AtomicUsize = AtomicUsize::new(0);
        let test = test.env("NS", &format!("test-{}", NEXT.fetch_add(1, Ordering::Relaxed)));
        let copy = format!("cp '{}' \"$KUBECONFIG\"", self.kubeconfig().display());
        test.sh(&format!(
            "{copy} && kubectl create namespace $NS && kubectl config set-context --current --namespace $NS"
        ))
        .succeeds();
        test
    }
}

impl Drop for ControlPlane {
    fn drop(&mut self) {
        drop(self.janitor.stdin.take());
        _ = self.janitor.wait();
    }
}

impl Test {
    /// In a namespace of its own on the shared control plane.
    pub fn on_cluster(self) -> Self {
        ControlPlane::shared().admit(self)
    }
}
