"""The servers that some cases need, on loopback."""

import contextlib
import getpass
import os
import socket
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parent.parent


@contextlib.contextmanager
def control_plane(folder: Path) -> Iterator[None]:
    """Sets KUBECONFIG."""
    run = ["strictplay", str(REPOSITORY / "playbooks/local-cluster.yml"), "-e", f"cluster_dir={folder}"]
    try:
        subprocess.run(run, check=True, stdout=subprocess.DEVNULL)
        os.environ["KUBECONFIG"] = str(folder / "kubeconfig")
        yield
    finally:
        subprocess.run([*run, "-e", "state=absent"], check=True, stdout=subprocess.DEVNULL)


@contextlib.contextmanager
def sshd(folder: Path) -> Iterator[Path]:
    """Yields an ssh configuration file in which any host name leads to the server."""
    folder.mkdir()
    for key in ("host", "user"):
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / key], check=True)
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    (folder / "known").write_text(f"[127.0.0.1]:{port} {(folder / 'host.pub').read_text()}")
    (folder / "server").write_text(
        f"ListenAddress 127.0.0.1:{port}\nHostKey {folder}/host\nAuthorizedKeysFile {folder}/user.pub\nStrictModes no\n"
        f"PidFile none\nMaxStartups 200\nSubsystem sftp internal-sftp\nSetEnv HOME={folder}\n"
    )
    (folder / "client").write_text(
        f"HostName 127.0.0.1\nPort {port}\nUser {getpass.getuser()}\nIdentityFile {folder}/user\nUserKnownHostsFile {folder}/known\n"
    )
    with contextlib.suppress(PermissionError):
        os.makedirs("/run/sshd", exist_ok=True)
    with subprocess.Popen(["/usr/sbin/sshd", "-D", "-f", folder / "server"]) as server:
        time.sleep(0.5)
        try:
            yield folder / "client"
        finally:
            server.terminate()
