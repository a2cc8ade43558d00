"""The servers that some cases need, on loopback."""

import contextlib
import getpass
import http.server
import os
import queue
import socket
import socketserver
import subprocess
import threading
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
        f"PidFile {folder}/pid\nMaxStartups 200\nSubsystem sftp internal-sftp\nSetEnv HOME={folder}\n"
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


@contextlib.contextmanager
def serving(server: socketserver.ThreadingTCPServer) -> Iterator[int]:
    """Yields its port."""
    server.daemon_threads = True
    threading.Thread(target=server.serve_forever).start()
    with server:
        try:
            yield server.socket.getsockname()[1]
        finally:
            server.shutdown()


@contextlib.contextmanager
def web() -> Iterator[str]:
    """Yields the URL of an empty page."""

    class Page(http.server.BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            self.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Length: 0\r\n\r\n")

    with serving(socketserver.ThreadingTCPServer(("127.0.0.1", 0), Page)) as port:
        yield f"http://127.0.0.1:{port}/"


def relay(source: socket.socket, sink: socket.socket, seconds: float) -> None:
    under_way: queue.Queue[tuple[float, bytes]] = queue.Queue()

    def receive() -> None:
        with contextlib.suppress(OSError):
            while data := source.recv(1 << 16):
                under_way.put((time.monotonic() + seconds, data))
        under_way.put((0, b""))

    threading.Thread(target=receive, daemon=True).start()
    sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    with contextlib.suppress(OSError):
        while (packet := under_way.get())[1]:
            time.sleep(max(0, packet[0] - time.monotonic()))
            sink.sendall(packet[1])
        sink.shutdown(socket.SHUT_WR)


@contextlib.contextmanager
def delayed(client: Path, seconds: float) -> Iterator[Path]:
    """Yields an ssh configuration like `client`, in which each packet takes `seconds` longer."""
    settings = client.read_text()
    target = int(settings.split("Port ")[1].split()[0])

    class Link(socketserver.BaseRequestHandler):
        def handle(self) -> None:
            with socket.create_connection(("127.0.0.1", target)) as server:
                threading.Thread(target=relay, args=(self.request, server, seconds), daemon=True).start()
                relay(server, self.request, seconds)

    with serving(socketserver.ThreadingTCPServer(("127.0.0.1", 0), Link)) as port:
        far = client.with_name("far")
        far.write_text(f"Port {port}\nHostKeyAlias [127.0.0.1]:{target}\n{settings}")
        yield far
