"""Imports arena's modules and compiles its templates, so that no forked command has to."""

import gc
import importlib
import pkgutil
from contextlib import suppress

import arena.api
from arena.report.html import page

for part in ("cli", "competition", "devtools", "report", "runs"):
    for module in pkgutil.walk_packages([f"{arena.__path__[0]}/{part}"], f"arena.{part}."):
        with suppress(ImportError):
            importlib.import_module(module.name)
for name in page.environment().list_templates(["html"]):
    page.environment().get_template(name)
# A collection in a forked process would otherwise copy every page that holds these objects.
gc.freeze()
