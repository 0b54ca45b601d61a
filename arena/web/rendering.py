"""The site's templates, style and script, which build on the report's."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from arena.report.html import page
from arena.services import rendering

_TEMPLATES = Path(__file__).with_name("templates")


def rendered(template: str, context: Mapping[str, Any], **more: Any) -> str:
    return (
        page.environment(_TEMPLATES, rendering.TEMPLATES)
        .get_template(template)
        .render(context, **more)
    )


@cache
def style() -> str:
    return f"{page.style()}\n{(_TEMPLATES / 'site.css').read_text(encoding='utf-8')}"


@cache
def script() -> str:
    return f"{page.script()}\n{(_TEMPLATES / 'site.js').read_text(encoding='utf-8')}"
