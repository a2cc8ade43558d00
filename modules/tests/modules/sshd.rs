//! An OpenSSH server on loopback.

use std::fs;
use std::net::{TcpListener, TcpStream};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::time::Duration;

use strictplay_modules::Host;
use strictplay_modules::host::{Ssh, Target, open};
use tempfile::TempDir;

pub struct Sshd {
    server: Child,
    pub folder: TempDir,
    port: u16,
}

/// Stands in for noisy start-up files.
const NOISE: &str = "echo Welcome; printf 'no mail:' >&2";

pub fn output(script: &str) -> String {
    let output = Command::new("sh").args(["-c", script]).output().unwrap();
    assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().trim().to_owned()
}

impl Sshd {
    pub fn start() -> Self {
        Self::with_programs(&[], ":$PATH")
    }

    pub fn with_bash() -> Self {
        Self::with_programs(&[("sh", &output("command -v bash"))], ":$PATH")
    }

    /// Its sessions find no program but BusyBox's.
    pub fn with_busybox() -> Self {
        let (busybox, applets) = (output("command -v busybox"), output("busybox --list"));
        Self::with_programs(&applets.lines().map(|name| (name, &*busybox)).collect::<Vec<_>>(), "")
    }

    fn with_programs(links: &[(&str, &str)], rest_of_path: &str) -> Self {
        Self::launch("", "", |root| {
            fs::create_dir(format!("{root}/bin")).unwrap();
            links.iter().for_each(|(name, target)| symlink(target, format!("{root}/bin/{name}")).unwrap());
            format!("PATH={root}/bin{rest_of_path}")
        })
    }

    /// A server with users of its own, in a mount namespace: `ann` may use sudo with her password, and `bob` not at all.
    /// Each one's password is the name and `-secret`.
    pub fn with_users() -> Self {
        let setup = r#"
            cp -a /etc "$ROOT/etc"
            mount --bind "$ROOT/etc" /etc
            mount -t tmpfs none /run
            mount -t tmpfs none /var/log
            mkdir /run/sshd
            for user in ann bob; do
                useradd -l -M -d / -s /bin/sh $user
                echo $user:$user-secret | chpasswd
            done
            printf 'Defaults timestamp_timeout=0, !fqdn\nroot ALL=(ALL) ALL\nann ALL=(ALL) ALL\n' >/etc/sudoers"#;
        let wrapper = if output("id -u") == "0" { "unshare --mount" } else { "sudo -n -E unshare --mount" };
        Self::launch(wrapper, setup, |_| ":".to_owned())
    }

    fn launch(wrapper: &str, setup: &str, prepare: impl FnOnce(&str) -> String) -> Self {
        let folder = TempDir::new().unwrap();
        fs::set_permissions(&folder, fs::Permissions::from_mode(0o755)).unwrap();
        let root = folder.path().to_str().unwrap();
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        output(&format!("cd {root} && for key in host user; do ssh-keygen -q -t ed25519 -N '' -f $key; done"));
        output(&format!(
            "cd {root} && echo \"[127.0.0.1]:{port} $(cat host.pub)\" >known_hosts && echo Authorised use >banner"
        ));
        let config = format!(
            "ListenAddress 127.0.0.1:{port}\nHostKey {root}/host\nAuthorizedKeysFile {root}/user.pub\nStrictModes no\n\
             PidFile none\nBanner {root}/banner\nForceCommand {NOISE}; {}; eval \"$SSH_ORIGINAL_COMMAND\"\n",
            prepare(root)
        );
        fs::write(folder.path().join("config"), config).unwrap();
        // Only a server that runs as root needs this.
        _ = fs::create_dir_all("/run/sshd");
        let script =
            format!("set -e\n{setup}\n/usr/sbin/sshd -D -f {root}/config & read _ || :; kill $!; rm -rf {root}/etc");
        let mut command = Command::new("sh");
        command.args(["-c", &format!("exec {wrapper} sh -c \"$0\""), &script]);
        let mut server = command.env("ROOT", root).stdin(Stdio::piped()).spawn().unwrap();
        let start = std::time::Instant::now();
        while TcpStream::connect(("127.0.0.1", port)).is_err() {
            assert!(server.try_wait().unwrap().is_none() && start.elapsed().as_secs() < 30, "sshd did not start");
            std::thread::sleep(Duration::from_millis(10));
        }
        Self { server, folder, port }
    }

    pub fn login(&self) -> Ssh {
        let root = self.folder.path().display();
        let options = format!(
            "-F none -o UserKnownHostsFile={root}/known_hosts -o IdentitiesOnly=yes -o KexAlgorithms=curve25519-sha256"
        );
        Ssh {
            name: "test".to_owned(),
            address: "127.0.0.1".to_owned(),
            port: Some(self.port),
            private_key_file: Some(format!("{root}/user")),
            arguments: options.split(' ').map(str::to_owned).collect(),
            ..Ssh::default()
        }
    }

    pub fn host(&self) -> Arc<dyn Host> {
        open(&Target { ssh: Some(self.login()), escalation: None }).unwrap()
    }
}

impl Drop for Sshd {
    /// The server's parent shell ends it once its input closes, which also happens if the tests are killed.
    fn drop(&mut self) {
        self.server.wait().unwrap();
    }
}
