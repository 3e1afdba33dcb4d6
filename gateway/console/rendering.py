"""Templates and static files. Both are read once, away from the event loop."""

from collections.abc import Mapping
from hashlib import sha256
from pathlib import Path
from typing import Any

from aiohttp import web
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from gateway.console import formats
from gateway.domain.errors import NotFound, quoted
from gateway.domain.runs import GOOD
from gateway.domain.time import span_text, zone_names

_FOLDER = Path(__file__).parent
_TYPES = {
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
    ".png": "image/png",
    ".webmanifest": "application/manifest+json",
}


class Renderer:
    def __init__(self) -> None:
        self._files = {path.name: path.read_bytes() for path in sorted((_FOLDER / "static").iterdir())}
        self._version = sha256(b"".join(self._files.values())).hexdigest()[:10]
        environment = Environment(
            loader=FileSystemLoader(_FOLDER / "templates"),
            autoescape=True,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
        )
        filters = (formats.moment, formats.duration, formats.words, formats.sentence, formats.counted, formats.plain)
        environment.filters |= {one.__name__: one for one in filters} | {"span": span_text, "number": "{:,}".format}
        environment.globals |= {
            "link": formats.link,
            "asset": lambda name: formats.link("static", self._version, name),
            "zones": sorted(name for name in zone_names().values() if "/" in name or name == "UTC"),
            "GOOD": GOOD,
        }
        self._templates = {name: environment.get_template(name) for name in environment.list_templates()}

    def render(self, template: str, values: Mapping[str, Any]) -> str:
        return self._templates[template].render(values)

    def file(self, version: str, name: str) -> web.Response:
        if name not in self._files:
            raise NotFound(f"The console has no file {quoted(name)}; reload the page.")
        caching = "max-age=31536000, immutable" if version == self._version else "no-cache"
        kind = _TYPES.get(Path(name).suffix, "application/octet-stream")
        return web.Response(body=self._files[name], content_type=kind, headers={"Cache-Control": caching})
