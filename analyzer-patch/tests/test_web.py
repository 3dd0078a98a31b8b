"""The tab's views in real Django, between stand-ins for CAPE's modules and a mock service."""

import json
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import django
import pytest
from cape_site import ALICE, BOB, CONFIG, PRIVATE, PUBLIC, TASK, TRIAL, URL_TASK, cape_modules
from django.template.loader import render_to_string
from django.test import Client, override_settings

TOKEN = "the-service-token"
HOSTILE = "<script>alert(1)</script>"
INDICATORS = [
    {"kind": "host", "value": "c2.example"},
    {"kind": "file", "value": "C:\\a"},
    {"kind": "url", "value": "http://c2.example/"},
]
FINDING = {"kind": "revealed", "confirmed": True, "summary": "calls home", "indicators": INDICATORS, "detections": ["Acme"]}
RESULT = {
    "verdict": "fully-evasive",
    "reason": "It hides.",
    "findings": [
        {**FINDING, "number": 1, "task": TRIAL},
        {
            **FINDING,
            "number": 2,
            "task": 0,
            "confirmed": False,
            "detections": ["Perhaps"],
            "indicators": [{"kind": "file", "value": "b"}],
        },
    ],
}


@pytest.fixture(scope="module", autouse=True)
def site(tmp_path_factory):
    templates = tmp_path_factory.mktemp("templates")
    with pytest.MonkeyPatch.context() as patch, mock.patch.dict(sys.modules, cape_modules(templates)):
        patch.syspath_prepend(Path(__file__).parents[1] / "web")
        patch.setattr(sys, "dont_write_bytecode", True)
        patch.setenv("DJANGO_SETTINGS_MODULE", "multipath_web.settings")
        patch.delenv("MULTIPATH_TOKEN", raising=False)
        django.setup()
        yield templates


def campaign(**changes):
    fields = {"id": "c1", "state": "running", "task_added_on": "2026-01-02 03:04:05", "runs": 3, "budget": {"runs": 60}}
    return fields | changes


class Handler(BaseHTTPRequestHandler):
    def answer(self):
        service = self.server
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        name = self.path.removeprefix("/api/v1/campaigns")
        service.requests.append((self.command, name, json.loads(body or "null")))
        if self.headers["Authorization"] != f"Token {TOKEN}":
            status, text = 401, '{"error": "wrong token"}'
        elif service.failure:
            status, text = service.failure
        elif name.startswith("?"):
            status, text = 200, json.dumps({"campaigns": service.campaigns, "most_runs": 300})
        elif name.endswith("/export/cape"):
            status, text = 200, json.dumps(RESULT)
        else:
            status, text = 200, f"<p>é{name}</p>"
        self.send_response(status)
        self.end_headers()
        self.wfile.write(text.encode())

    do_GET = do_POST = answer  # noqa: N815


@pytest.fixture(autouse=True)
def service(tmp_path):
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.campaigns, server.failure = [], [campaign()], None
        server.token_file = tmp_path / "token"
        server.token_file.write_text(f"\ufeff{TOKEN}\r\n")
        CONFIG.multipath = SimpleNamespace(url=f"http://127.0.0.1:{server.server_port}/", token_file=str(server.token_file))
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def ask(method, url, user=ALICE, **data):
    reply = getattr(Client(headers={"User": user} if user else {}), method)(url, data)
    assert TOKEN.encode() not in reply.serialize()
    return reply


def posts(service):
    return [request[1:] for request in service.requests if request[0] == "POST"]


EVERY_URL = [("get", name) for name in ("", "report.html", "result.json", "stix.json")]
EVERY_URL += [("post", name) for name in ("start/", "continue/", "cancel/")]


def test_capes_own_urls_stay():
    assert ask("get", "/submit/").content == b"CAPE's page"
    assert ask("get", "/multipath/99999999999/").content == b"CAPE's 404"


def test_submit_page_has_the_checkbox():
    page = render_to_string("submission/index.html")
    assert "[content]" in page
    assert "[scripts]" in page and 'id="multipath-checkbox"' in page and "multi-path=1" in page


@pytest.mark.parametrize(
    ("info", "tab", "notice"),
    [
        ({"category": "file", "options": {}}, True, False),
        ({"category": "url", "options": {}}, False, False),
        ({"category": "file", "options": {"mp-trial": "x"}}, False, True),
    ],
)
def test_report_page_has_the_tab_or_the_notice(info, tab, notice):
    page = render_to_string("analysis/report.html", {"analysis": {"info": {"id": 5, **info}}})
    assert "[content]" in page and "[scripts]" in page
    assert ('data-url="/multipath/5/"' in page, "may have run under a policy" in page) == (tab, notice)


@pytest.mark.parametrize(
    ("state", "live", "action"),
    [("waiting", True, "cancel"), ("running", True, "cancel"), ("finished", False, "continue"), ("failed", False, "continue")],
)
def test_tab_follows_the_state(service, state, live, action):
    service.campaigns = [campaign(state=state, message=HOSTILE, notes=[HOSTILE])]
    reply = ask("get", "/multipath/1/")
    tab = reply.json()
    assert (tab["view"], tab["live"]) == ("<p>é/c1/view</p>", live)
    assert f"/multipath/1/{action}/" in tab["bar"] and "3 of at most 60 runs" in tab["bar"]
    assert "<script>" not in tab["bar"] and tab["bar"].count("&lt;script&gt;") == 2
    assert "no-store" in reply["Cache-Control"]


@pytest.mark.parametrize(("task", "added_on"), [(PUBLIC, "2025-01-01 00:00:00"), (URL_TASK, "2026-01-02 03:04:05")])
def test_a_deleted_tasks_campaign_is_not_shown_under_its_id(service, task, added_on):
    service.campaigns = [campaign(task_added_on=added_on)]
    tab = ask("get", f"/multipath/{task}/").json()
    assert tab["view"] == "" and f"/multipath/{task}/start/" in tab["bar"]
    assert ask("post", f"/multipath/{task}/cancel/").status_code == 404
    assert ask("get", f"/multipath/{task}/result.json").status_code == 404


def test_actions_reach_the_service(service):
    for action, runs in (("start", ""), ("continue", " 20 "), ("cancel", "")):
        assert ask("post", f"/multipath/1/{action}/", runs=runs).json()["live"]
    assert posts(service) == [
        ("", {"task_id": 1, "user": ALICE}),
        ("/c1/continue", {"runs": 20, "user": ALICE}),
        ("/c1/cancel", None),
    ]


@pytest.mark.parametrize("runs", ["0", "-1", "1.5", "many", "²", "9" * 5000])
def test_bad_runs_are_refused(service, runs):
    assert "whole number" in ask("post", "/multipath/1/start/", runs=runs).json()["error"]
    assert not service.requests


@pytest.mark.parametrize(("method", "name"), EVERY_URL)
def test_login_and_visibility(service, method, name):
    assert ask(method, f"/multipath/{PUBLIC}/{name}", user=None).url.startswith("/accounts/login/")
    hidden, absent = (ask(method, f"/multipath/{task}/{name}", user=BOB) for task in (PRIVATE, 99))
    assert (hidden.status_code, hidden.content) == (404, absent.content)
    assert not service.requests
    assert ask(method, f"/multipath/{PRIVATE}/{name}").status_code == 200
    with override_settings(WEB_AUTHENTICATION=False):
        assert ask(method, f"/multipath/{PUBLIC}/{name}", user=None).status_code == 200


@pytest.mark.parametrize("user", [BOB, None])
def test_readers_cannot_spend_runs(service, user):
    with override_settings(ANON_VIEW=True):
        assert "<form" not in ask("get", "/multipath/1/", user=user).json()["bar"]
        assert ask("post", "/multipath/1/continue/", user=user).status_code == 403
    assert not posts(service)


def test_actions_need_a_post_with_the_csrf_token(service):
    assert ask("get", "/multipath/1/start/").status_code == 405
    client = Client(enforce_csrf_checks=True, headers={"User": ALICE})
    client.cookies["csrftoken"] = "a" * 32
    assert client.post("/multipath/1/start/").status_code == 403
    assert not service.requests
    assert client.post("/multipath/1/start/", headers={"X-CSRFToken": "a" * 32}).status_code == 200


def test_downloads_follow_the_right_to_reports():
    with override_settings(ALLOW_DL_REPORTS_TO_ALL=False):
        assert ask("get", "/multipath/1/report.html", user=BOB).status_code == 403
        assert "report.html" not in ask("get", "/multipath/1/", user=BOB).json()["bar"]
        reply = ask("get", "/multipath/1/result.json")
    assert reply.content.decode() == "<p>é/c1/result</p>"
    assert reply["Content-Disposition"] == 'attachment; filename="multipath-1-result.json"'


@pytest.mark.parametrize(
    ("fault", "status", "words"),
    [
        (lambda s: (s.shutdown(), s.server_close()), 502, "is not answering"),
        (lambda s: s.token_file.unlink(), 502, "cannot read"),
        (lambda s: s.token_file.write_text(f"{TOKEN}\nmore"), 502, "cannot read"),
        (lambda s: s.token_file.write_text("stale"), 502, "does not accept the token"),
        (lambda s: delattr(CONFIG, "multipath"), 502, "no settings"),
        (lambda s: setattr(s, "failure", (200, "<html>")), 502, "Something other"),
        (lambda s: setattr(s, "failure", (500, "<html>")), 502, "HTTP 500"),
        (lambda s: setattr(s, "failure", (429, '{"error": "no runs are left today"}')), 429, "no runs are left today"),
    ],
)
def test_faults_of_the_service_are_named(service, caplog, fault, status, words):
    fault(service)
    reply = ask("get", "/multipath/1/")
    assert reply.status_code == status and words in reply.json()["error"]
    assert TOKEN not in caplog.text


def test_the_token_does_not_go_through_a_proxy(service, monkeypatch):
    monkeypatch.setenv("http_proxy", CONFIG.multipath.url)
    monkeypatch.setenv("no_proxy", "")
    assert ask("get", "/multipath/1/").status_code == 200
    assert not any(name.startswith("http://") for _, name, _ in service.requests)


def test_the_field_for_runs_has_the_real_limit(service):
    service.campaigns = [campaign(state="finished", most_more_runs=240)]
    assert 'max="240"' in ask("get", "/multipath/1/").json()["bar"]
    service.campaigns = []
    assert 'max="300"' in ask("get", "/multipath/1/").json()["bar"]


def test_the_tab_of_a_ticked_task_waits_for_its_campaign(service, monkeypatch):
    service.campaigns = []
    assert not ask("get", "/multipath/1/").json()["live"]
    monkeypatch.setattr(TASK, "options", "multi-path=1")
    assert ask("get", "/multipath/1/").json()["live"]


def test_the_parent_gains_the_result_and_loses_nothing(service, site):
    from multipath_web import api

    path = site / "storage" / "analyses" / str(PRIVATE) / "reports" / "report.json"
    path.parent.mkdir(parents=True)
    before = {"malscore": 1, "malstatus": "Clean", "signatures": [{"name": "own", "weight": 1}], "behavior": {"odd": "\ud800"}}
    path.write_text(json.dumps(before))
    service.campaigns = [campaign(verdict="fully-evasive")]
    for user, refused in ((BOB, True), (ALICE, False), (ALICE, False)):
        assert api.result(SimpleNamespace(user=SimpleNamespace(pk=user)), str(PRIVATE))["error"] == refused

    after = json.loads(path.read_text())
    assert (after["malscore"], after["malstatus"], after["behavior"]) == (3.5, "Suspicious", before["behavior"])
    assert [one["name"] for one in after["signatures"]] == ["own", "multipath_hidden_activity"]
    assert [(one["family"], one["details"]) for one in after["detections"]] == [("Acme", [{"Seen under a policy": "finding 1"}])]
    assert after["multipath_result"]["findings"] == RESULT["findings"]

    labels = ask("get", "/multipath/labels/", tasks="1,2,4,99").json()
    assert {task: label["badge"] for task, label in labels.items()} == {"2": "fully evasive", "4": "finding 1 of task 2"}
    strangers = ask("get", "/multipath/labels/", user=BOB, tasks="1,2,4").json()
    assert [(label["badge"], label["link"]) for label in strangers.values()] == [("run 5", "")]


def luminance(colour):
    """As WCAG 2 defines it."""
    shares = [byte / 255 for byte in bytes.fromhex(colour[1:])]
    red, green, blue = (share / 12.92 if share <= 0.04045 else ((share + 0.055) / 1.055) ** 2.4 for share in shares)
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue


@pytest.mark.parametrize("verdict", ["fully-evasive", "strong-additions", "mild-additions", "no-extra-activity", "inconclusive"])
def test_badges_have_the_contrast_that_small_text_needs(monkeypatch, verdict):
    monkeypatch.setattr("multipath_host.parent.stored", lambda _: {**RESULT, "verdict": verdict})
    labels = ask("get", "/multipath/labels/", tasks=f"{PRIVATE},{TRIAL}").json()
    assert len(labels) == 2
    for label in labels.values():
        dark, light = sorted(luminance(label["style"][part]) for part in ("color", "background"))
        assert (light + 0.05) / (dark + 0.05) >= 4.5


def test_indicators_join_the_fields_that_cape_searches_and_leave_them_again():
    from multipath_host import index

    document = {"malscore": 0, "behavior": {"summary": {"files": ["C:\\a", "own"]}}}
    changes = index.changes(document, RESULT)
    assert changes["behavior.summary.files"] == ["C:\\a", "own"]
    assert [entry["domain"] for entry in changes["network.domains"]] == ["c2.example"]
    assert "http://c2.example/" in changes["multipath_result"]["values"]

    document["network"] = {"domains": changes["network.domains"]}
    changes = index.changes(document, {**RESULT, "verdict": "inconclusive", "findings": []})
    assert changes["behavior.summary.files"] == ["C:\\a", "own"]
    assert [changes[name] for name in ("network.domains", "signatures", "detections", "malscore")] == [[], [], [], 0]
