"""Render the parts of the site's pages that show a run."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from arena.report.html import page

TEMPLATES = Path(__file__).with_name("templates")


def rendered(template: str, context: Mapping[str, Any], **more: Any) -> str:
    return page.environment(TEMPLATES).get_template(template).render(context, **more)
