"""Hands a trial's policy to multipath's hook layer, and its traces to the host.

It does nothing in an ordinary task. Guests may have Python 3.6.
"""

import gzip
import json
import logging
import os
import re
import shutil
import sys
import threading
from typing import Any, Dict, Set

from lib.common.abstracts import Auxiliary
from lib.common.results import NetlogFile

log = logging.getLogger(__name__)

# Of the options and uploads that the controller, this module and the reporting module share.
VERSION = 1

END = b'{"t":"end"}\n'
# A trace is written through a memory map: NULs stand where nothing is written yet.
LINE = re.compile(rb"[^\0\n]+\n?")
# What was uploaded survives a guest that dies, so little is lost with it.
INTERVAL = 1.0
# The sample can write to the traces' folder too.
MAX_TRACES = 256
MAX_TRACE_SIZE = 32 << 20


class Stream:
    """Lines that go to the host in numbered pieces, since it takes each name once."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.pieces = 0

    def send(self, lines: bytes) -> None:
        path = f"aux/multipath_{self.name}_{self.pieces}.jsonl"
        # If the upload fails, the gap in the numbers tells the host so.
        self.pieces += 1
        with NetlogFile() as upload:
            upload.init(path)
            upload.send(lines)


class Trace:
    """The trace file of one process."""

    def __init__(self, path: str, stream: Stream) -> None:
        self.path = path
        self.stream = stream
        # Offsets, because threads fill their lines in any order.
        self.sent: Set[int] = set()

    def upload(self, last: bool) -> None:
        with open(self.path, "rb") as file:
            size = os.fstat(file.fileno()).st_size
            data = file.read(min(size, MAX_TRACE_SIZE))
        whole = size <= MAX_TRACE_SIZE
        lines = []
        for line in LINE.finditer(data.rstrip(b"\0")):
            if not (line.group().startswith(b"{") and line.group().endswith(b"\n")):
                whole = False  # its thread is still at it, or was killed
            elif line.start() not in self.sent:
                self.sent.add(line.start())
                lines.append(line.group())
        if last and whole:
            lines.append(END)
        if lines:
            self.stream.send(b"".join(lines))


class Multipath(Auxiliary):  # type: ignore[misc, unused-ignore]
    # Other modules inject the monitor as they start, and every injection logs all options.
    start_priority = 1000
    stop_priority = 1000

    def __init__(self, options: Dict[str, str], config: Any) -> None:
        super().__init__(options, config)
        self.folder = os.path.join(os.getcwd(), "dll", "multipath")
        self.status = Stream("guest")
        self.errors: Set[str] = set()
        self.traces: Dict[str, Trace] = {}
        self.stopping = threading.Event()
        self.uploader = threading.Thread(target=self.upload_until_stopped, daemon=True)

    def start(self) -> None:
        if "mp-policy" not in self.options:
            return
        # The analyzer copies what stays in the options into each process of the sample.
        policy, about = self.options.pop("mp-policy"), self.options.pop("mp-about", "")
        self.options.pop("mp-trial", None)
        self.tell({"version": VERSION})
        try:
            trial, details = unpack(policy), json.loads(unpack(about))
            version, launch = details["version"], details.get("launch", {})
        except Exception as error:
            self.fail(f"the policy arrived corrupt: {error}")
            return
        if version != VERSION:
            self.fail(f"the guest module is of version {VERSION} and the controller of {version}: run `multipath install` again")
            return
        try:
            self.arrange(launch)
        except Exception as error:
            self.fail(f"cannot launch the sample as the policy says: {error}")
            return
        try:
            os.makedirs(self.folder, exist_ok=True)
            with open(os.path.join(self.folder, "trial"), "wb") as file:
                file.write(trial)
        except OSError as error:
            self.fail(f"cannot hand over the policy: {error}")
            return
        self.uploader.start()

    def stop(self) -> None:
        if self.uploader.ident is not None:  # even if it has died
            self.stopping.set()
            self.uploader.join()
            self.upload(last=True)

    def arrange(self, launch: Dict[str, str]) -> None:
        """Applies the launch rules.

        Options have no way to carry a comma, and CAPE alters or refuses many file names.
        """
        if launch.get("arguments"):
            self.options["arguments"] = launch["arguments"]
        if not launch.get("name") and not launch.get("folder"):
            return
        # The package is started with this path, and modules are given no other way to it.
        analyzer = sys.modules["__main__"].analyzer
        folder, name = os.path.split(analyzer.target)
        if launch.get("folder"):
            folder = os.path.expandvars(launch["folder"])
            os.makedirs(folder, exist_ok=True)
            self.options["curdir"] = analyzer.package.curdir = folder
            self.options.pop("appdata", None)  # which would copy the sample elsewhere
        target = os.path.join(folder, launch.get("name") or name)
        if os.path.normcase(target) != os.path.normcase(analyzer.target) and os.path.exists(target):
            raise FileExistsError(f"{target} exists")
        shutil.move(analyzer.target, target)
        analyzer.target = target

    def upload_until_stopped(self) -> None:
        while not self.stopping.wait(INTERVAL):
            self.upload(last=False)

    def upload(self, last: bool) -> None:
        try:
            names = sorted(name for name in os.listdir(self.folder) if name.endswith(".trace"))
        except OSError as error:
            self.fail(f"cannot list the traces: {error}")
            return
        for name in names:
            if name not in self.traces:
                if len(self.traces) == MAX_TRACES:
                    self.fail(f"only the first {MAX_TRACES} traces were collected")
                    continue
                self.traces[name] = Trace(os.path.join(self.folder, name), Stream(str(len(self.traces))))
            try:
                self.traces[name].upload(last)
            except OSError as error:
                if last:
                    self.fail(f"cannot collect the trace {name}: {error}")

    def fail(self, message: str) -> None:
        if message not in self.errors:
            self.errors.add(message)
            log.error("multipath: %s", message)
            self.tell({"error": message})

    def tell(self, record: Dict[str, Any]) -> None:
        self.status.send(json.dumps(record).encode() + b"\n")


def unpack(option: str) -> bytes:
    return gzip.decompress(bytes.fromhex(option))
