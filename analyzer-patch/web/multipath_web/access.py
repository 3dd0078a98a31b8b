"""Who may do what with a campaign: whatever CAPE lets them do with its task."""

from typing import Any

from django.conf import settings
from django.http import HttpRequest
from lib.cuckoo.core.database import Database
from web.tenancy_optional import can_manage_task, can_view_task


def must_log_in(request: HttpRequest) -> bool:
    return _is_stranger(request) and not settings.ANON_VIEW


def visible_task(request: HttpRequest, task_id: int) -> Any | None:
    """Return the task, or None alike for one that is hidden and one that does not exist."""
    task = Database().view_task(task_id)
    return task if task is not None and can_view_task(request.user, task) else None


def may_manage(request: HttpRequest, task: Any) -> bool:
    """A campaign spends guests' time, so it takes the right to reprocess the task."""
    return not _is_stranger(request) and bool(can_manage_task(request.user, task))


def may_download(request: HttpRequest) -> bool:
    profile = getattr(request.user, "userprofile", None)
    return bool(settings.ALLOW_DL_REPORTS_TO_ALL or getattr(profile, "reports", False))


def _is_stranger(request: HttpRequest) -> bool:
    return bool(settings.WEB_AUTHENTICATION) and not request.user.is_authenticated
