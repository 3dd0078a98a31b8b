"""Runs a Linux sample under multipath's supervisor, with CAPE's strace inside it."""

import gzip
import json
import logging
import os
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

from lib.common.results import NetlogFile
from lib.core.packages import Package

log = logging.getLogger(__name__)

VERSION = 1
SUPERVISOR = Path(__file__).resolve().parents[2] / "bin" / "multipath"
# The form of log that CAPE's strace processing reads.
STRACE = ["strace", "-o", "/dev/stderr", "-s", "800", "-ttf"]
ENVIRONMENT = {
    "PATH": "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin",
    "HOME": "/root",
    "USER": "root",
    "DISPLAY": ":0",
    "XAUTHORITY": "/root/.Xauthority",
}
SECONDS_TO_END = 10


class Stream:
    """Lines for the host. It takes each name once, so they go in numbered pieces."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.pieces = 0

    def send(self, lines: bytes) -> None:
        connection = NetlogFile()
        try:
            connection.init(f"aux/multipath_{self.name}_{self.pieces}.jsonl", False)
            connection.send(lines, retry=False)
        finally:
            connection.close()
        self.pieces += 1

    def tell(self, **fields: object) -> None:
        self.send(json.dumps(fields).encode() + b"\n")


class Multipath(Package):  # type: ignore[misc, unused-ignore]
    """One trial of a multipath campaign."""

    target: str

    def prepare(self) -> None:
        self.status = Stream("guest")
        self.status.tell(version=VERSION)
        self.records = Stream("supervisor")
        try:
            self.unpack()
        except Exception as error:
            self.status.tell(error=f"the trial cannot be set up: {error!r}")
            raise

    def unpack(self) -> None:
        about = json.loads(self.option("mp-about"))
        if about.get("version") != VERSION:
            raise ValueError("the controller is of another version: run multipath install again")
        if not SUPERVISOR.is_file():
            raise ValueError("analyzer/linux/bin/multipath is missing: run multipath install again")
        # The agent unpacks the analyzer without its permissions.
        SUPERVISOR.chmod(0o755)
        name = about.get("launch", {}).get("name")
        if name:
            self.target = shutil.move(self.target, str(Path(self.target).with_name(name)))

        self.folder = Path(tempfile.mkdtemp(dir=SUPERVISOR.parent))
        (self.folder / "trial").write_bytes(self.option("mp-policy"))
        # Open from the start, the trace outlives a sample that wipes the folder.
        self.trace = (self.folder / "trace").open("w+b", buffering=0)
        self.unsent = b""

    def option(self, key: str) -> bytes:
        return gzip.decompress(bytes.fromhex(self.options.pop(key)))

    def strace_analysis(self) -> bool:
        tracer = STRACE + shlex.split(self.options.get("strace_args", "").replace(";", ","))
        command = [] if os.geteuid() == 0 else ["sudo"]
        command += [str(SUPERVISOR), "supervise"]
        for word in tracer:
            command += ["-under", word]
        command += [str(self.folder / "trial"), str(self.folder / "trace"), self.target, *self.args]
        try:
            self.proc = subprocess.Popen(command, env=ENVIRONMENT, stderr=subprocess.PIPE)
        except OSError as error:
            self.status.tell(error=f"the supervisor cannot start: {error}")
            raise
        self._read_ready_ev.set()
        return True

    def check(self) -> bool:
        """Sends what is new, so that a guest that dies has still told something."""
        lines, newline, self.unsent = (self.unsent + self.trace.read()).rpartition(b"\n")
        if newline:
            self.records.send(lines + newline)
        return self.proc.poll() is None

    def finish(self) -> bool:
        # On this signal the supervisor ends the sample, and then its trace.
        try:
            self.proc.terminate()
            self.proc.wait(SECONDS_TO_END)
        except (OSError, subprocess.TimeoutExpired) as error:
            log.warning("The supervisor did not end, so its trace is partial: %s", error)
        self.thread.join(SECONDS_TO_END)
        self.check()
        if self.records.pieces == 0:
            self.status.tell(error=f"the supervisor wrote nothing, and its exit status is {self.proc.returncode}")
        return bool(super().finish())
