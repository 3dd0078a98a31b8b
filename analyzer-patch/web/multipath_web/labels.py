"""Says what a task is to multipath: a parent with a verdict, or one of a campaign's trials."""

import re
from typing import Any

from django.http import HttpRequest
from lib.cuckoo.common.utils import get_options
from multipath_host import parent

from . import access, results

# The report's colours. Those of CAPE's theme have too little contrast for small text.
RED = {"background": "#c0392b", "color": "#ffffff"}
AMBER = {"background": "#f39c12", "color": "#1c1c1c"}
GREY = {"background": "#5c636a", "color": "#ffffff"}
# No verdict is green: none says that a sample is harmless.
STYLES = {"fully-evasive": RED, "strong-additions": RED, "mild-additions": AMBER}
FORGED = (
    "It may have been given forged answers about the machine, and forged files and keys. "
    "Those are not indicators, and the API log shows the real answers."
)

Label = dict[str, str | dict[str, str]]


def label(request: HttpRequest, task: Any) -> Label | None:
    if marker := get_options(task.options or "").get("mp-trial"):
        return _trial(request, task, marker)
    result = parent.stored(results.folder_of(task.id))
    if result is None:
        return None
    text = result["reason"]
    if parent.proven(result):
        text += " This page includes indicators that were seen under a policy, and not in this task's own run."
    return {
        "badge": result["verdict"].replace("-", " "),
        "style": STYLES.get(result["verdict"], GREY),
        "text": text,
        "link": f"/analysis/{task.id}/#multipath",
    }


def _trial(request: HttpRequest, task: Any, marker: str) -> Label:
    named = re.search(r" of task ([0-9]{1,9})$", task.custom or "")
    above = access.visible_task(request, int(named[1])) if named else None
    result = (parent.stored(results.folder_of(above.id)) if above else None) or {"findings": []}
    shown = [finding for finding in result["findings"] if finding["task"] == task.id]
    run = marker.partition(".")[2].partition(".")[0]
    if shown:
        badge = "finding " + ", ".join(str(finding["number"]) for finding in shown)
        text = f"Run {run} confirms, under a policy, that the sample {shown[0]['summary']}. {FORGED}"
    elif run == "search":
        badge, text = "search", f"The sample ran many times in this task, under policies. {FORGED}"
    elif run == "1" or task.id == result.get("baseline_task"):
        badge, text = "baseline", "The sample ran without any rule, for other runs to be compared with."
    else:
        badge, text = f"run {run}", f"The sample ran under a policy. {FORGED}"
    return {
        "badge": f"{badge} of task {above.id}" if above else badge,
        "style": AMBER if shown else GREY,
        "text": text,
        "link": f"/analysis/{above.id}/#multipath" if above else "",
    }
