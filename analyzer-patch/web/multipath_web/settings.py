"""CAPE's settings, the operator's local ones too, with our templates and URLs put first."""

import os

from web import settings as cape
from web.settings import *  # noqa: F403

# A template here extends CAPE's of the same name, which Django finds further down the list.
_TEMPLATES = os.path.join(os.path.dirname(__file__), "templates")
TEMPLATES = [{**engine, "DIRS": [_TEMPLATES, *engine.get("DIRS", [])]} for engine in cape.TEMPLATES]

CAPE_URLCONF = cape.ROOT_URLCONF
ROOT_URLCONF = "multipath_web.urls"
