"""Keeps ansible-core's module_utils imported on a host, and forks for each task.

It reads the code that it needs and a process id from stdin, prints the name of its
private folder, and serves in the background until that process ends. A client makes the
FIFOs ID.in and ID.out in that folder, and writes its ID to the FIFO `door`. It sends
its working folder, a NUL and the task, and gets the module's process group and result.
This file must run on Python 3.8.
"""

from __future__ import annotations

import atexit
import contextlib
import gc
import importlib
import json
import os
import runpy
import select
import shutil
import signal
import site
import sys
import tempfile
import traceback
from collections.abc import Callable
from typing import Any

OWNER_CHECK_SECONDS = 0.25
# How long to wait for a client that is expected, and may have been killed.
CLIENT_SECONDS = 30
# The encoding of arguments and results that every module understands.
PROFILE = "legacy"


def store(root: str, files: dict[str, str]) -> None:
    """Writes code so that a task which is importing it never sees a part."""
    for name, code in files.items():
        package = root
        for part in name.split("/")[:-1]:
            package = f"{package}/{part}"
            os.makedirs(package, exist_ok=True)
            open(f"{package}/__init__.py", "ab").close()
        draft = f"{root}/{name}.{os.getpid()}"
        with open(draft, "wb") as file:
            file.write(code.encode())
        os.rename(draft, f"{root}/{name}")


def fork(work: Callable[[], int]) -> int:
    child = os.fork()
    if child == 0:
        status = 1
        try:
            status = work()
        except BaseException:  # noqa: BLE001 - a child must never return to its caller
            traceback.print_exc()
        finally:
            os._exit(status)
    return child


def without_secrets(text: str) -> str:
    """Masks the parameters that only the module knows to be secret."""
    modules = [
        each for each in gc.get_objects() if any(base.__name__ == "AnsibleModule" for base in type(each).__mro__)
    ]
    secrets = {str(secret) for module in modules for secret in getattr(module, "no_log_values", ()) if secret}
    for secret in sorted(secrets, key=len, reverse=True):
        text = text.replace(secret, "********").replace(repr(secret)[1:-1], "********")
    return text


def mask_warnings(module_class: Any) -> None:
    """ansible-core masks a result's secret parameters everywhere but in its warnings."""
    warn = module_class.warn

    def masked(module: Any, warning: Any, *others: Any, **options: Any) -> None:
        text = without_secrets(warning) if isinstance(warning, str) else warning
        warn(module, text, *others, **options)

    module_class.warn = masked


def run_module(root: str, request: dict[str, Any]) -> int:
    os.environ.update(request["environment"])
    tempfile.tempdir = None
    # An earlier task may have installed packages.
    for packages in [site.getusersitepackages()] if site.ENABLE_USER_SITE else []:
        if packages not in sys.path and os.path.isdir(packages):
            site.addsitedir(packages)
    importlib.invalidate_caches()
    basic: Any = sys.modules["ansible.module_utils.basic"]
    arguments = {"ANSIBLE_MODULE_ARGS": request["arguments"]}
    basic._ANSIBLE_ARGS = json.dumps(arguments).encode()
    basic._ANSIBLE_PROFILE = PROFILE
    mask_warnings(basic.AnsibleModule)
    # A module needs these to start itself again under another interpreter.
    names = {"_module_fqn": request["module"], "_modlib_path": root}
    try:
        runpy.run_module(request["module"], names, "__main__", alter_sys=True)
    except SystemExit as end:
        if isinstance(end.code, int):
            return end.code
        if end.code is not None:
            print(end.code, file=sys.stderr)
            return 1
    except Exception:  # noqa: BLE001 - any crash is reported
        print(without_secrets(traceback.format_exc()), end="", file=sys.stderr)
        return 1
    finally:
        atexit._run_exitfuncs()
        sys.stdout.flush()
        sys.stderr.flush()
    return 0


def supervise(folder: str, client: str) -> int:
    """Runs one task in a process group of its own, which dies if the client does."""
    signal.alarm(CLIENT_SECONDS)
    try:
        with open(f"{folder}/{client}.in", "rb") as source:
            directory, _, text = source.read().partition(b"\0")
        answer = os.open(f"{folder}/{client}.out", os.O_WRONLY)
    finally:
        os.unlink(f"{folder}/{client}.in")
        os.unlink(f"{folder}/{client}.out")
    signal.alarm(0)
    request = json.loads(text)
    with contextlib.suppress(OSError):
        os.chdir(directory)
    store(f"{folder}/code", request["files"])
    outputs = [tempfile.TemporaryFile(dir=folder) for _ in range(2)]  # noqa: SIM115

    def become_module() -> int:
        os.setpgid(0, 0)
        os.write(answer, b"%d\n" % os.getpid())
        os.close(answer)
        signal.set_wakeup_fd(-1)
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        for number, output in enumerate(outputs, 1):
            os.dup2(output.fileno(), number)
        return run_module(f"{folder}/code", request)

    woken, wake = os.pipe()
    os.set_blocking(wake, False)
    signal.set_wakeup_fd(wake)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    module = fork(become_module)
    events = select.poll()
    events.register(woken, select.POLLIN)
    events.register(answer, select.POLLERR)
    if answer in dict(events.poll()):
        os.killpg(module, signal.SIGKILL)
    _, status = os.waitpid(module, 0)
    rc = os.WEXITSTATUS(status) if os.WIFEXITED(status) else -os.WTERMSIG(status)
    result: dict[str, object] = {"rc": rc}
    for name, output in zip(["stdout", "stderr"], outputs):
        output.seek(0)
        result[name] = output.read().decode(errors="replace")
    with open(answer, "wb") as sink:
        sink.write(json.dumps(result).encode())
    return 0


def is_running(process: int) -> bool:
    try:
        # Behind a wrapper such as sudo, it may be another user's.
        with contextlib.suppress(PermissionError):
            os.kill(process, 0)
    except OSError:
        return False
    # In a container, nothing may ever collect a process that has ended.
    with contextlib.suppress(OSError), open(f"/proc/{process}/stat", "rb") as stat:
        return not stat.read().rpartition(b") ")[2].startswith(b"Z")
    return True


def serve(folder: str, door: int, owner: int) -> int:
    os.setsid()
    nothing = os.open(os.devnull, os.O_RDWR)
    for number in range(3):
        os.dup2(nothing, number)
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    gc.freeze()

    def admit(client: str) -> None:
        def work() -> int:
            os.close(door)
            return supervise(folder, client)

        fork(work)

    def admit_waiting(seconds: float) -> None:
        if select.select([door], [], [], seconds)[0]:
            for client in os.read(door, 1 << 16).decode().split():
                admit(client)

    while is_running(owner):
        admit_waiting(OWNER_CHECK_SECONDS)
    with contextlib.suppress(FileNotFoundError):
        os.unlink(f"{folder}/door")
    admit_waiting(OWNER_CHECK_SECONDS)
    os.close(door)
    # With SIGCHLD ignored, this returns once every task has ended.
    with contextlib.suppress(ChildProcessError):
        os.wait()
    shutil.rmtree(folder)
    return 0


def main() -> None:
    folder = tempfile.mkdtemp(prefix="strictplay-python-")
    try:
        store(f"{folder}/code", json.loads(input()))
        sys.path.insert(0, f"{folder}/code")
        sys.dont_write_bytecode = False
        importlib.import_module("ansible.module_utils.basic")
        # Every task needs these, but ansible-core has them only since 2.19.
        for name in [f"_module_{PROFILE}_c2m", f"_module_{PROFILE}_m2c"]:
            with contextlib.suppress(ImportError):
                package = "ansible.module_utils._internal._json._profiles"
                importlib.import_module(f"{package}.{name}")
        # Whatever the first use of these loads, every task would load again.
        importlib.invalidate_caches()
        site.getusersitepackages()
        tempfile.TemporaryFile(dir=folder).close()
        os.mkfifo(f"{folder}/door")
    except BaseException:
        shutil.rmtree(folder)
        raise
    door, owner = os.open(f"{folder}/door", os.O_RDWR), int(input())
    print(folder, flush=True)
    fork(lambda: serve(folder, door, owner))
    os._exit(0)


main()
