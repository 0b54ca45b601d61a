"""A package index on 127.0.0.1, with wheels that the tests make."""

import io
import re
import tarfile
import threading
import zipfile
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote


class Index:
    def __init__(self):
        self.files, self.asked, self.url = {}, [], ""
        self.refusal = None
        """A function of the path. If it returns a status and a body, those are sent instead."""

    def wheel(self, name, version, files=None, requires=(), tag="py3-none-any"):
        """Add a wheel whose module `name` has a VERSION, and return its bytes."""
        info = f"{name}-{version}.dist-info"
        needs = "".join(f"Requires-Dist: {each}\n" for each in requires)
        members = {f"{name}/__init__.py": f"VERSION = '{version}'", **(files or {})}
        members[f"{info}/METADATA"] = (
            f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{needs}"
        )
        members[f"{info}/WHEEL"] = f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {tag}\n"
        members[f"{info}/RECORD"] = "".join(f"{path},,\n" for path in [*members, f"{info}/RECORD"])
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
            for path, text in members.items():
                archive.writestr(path, text)
        self.files[f"{name}-{version}-{tag}.whl"] = buffer.getvalue()
        return buffer.getvalue()

    def source(self, name, version, setup):
        buffer = io.BytesIO()
        with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
            info = tarfile.TarInfo(f"{name}-{version}/setup.py")
            info.size = len(setup)
            archive.addfile(info, io.BytesIO(setup.encode()))
        self.files[f"{name}-{version}.tar.gz"] = buffer.getvalue()

    def page(self, path):
        if project := re.fullmatch(r"/simple/([\w-]+)/", path):
            start = project[1].replace("-", "_") + "-"
            names = [name for name in self.files if name.startswith(start)]
            return "".join(f'<a href="/{name}">{name}</a>' for name in names).encode()
        return self.files.get(unquote(path[1:]))


@contextmanager
def serving():
    index = Index()

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            index.asked.append(self.path)
            body = index.page(self.path) or b""
            refusal = index.refusal and index.refusal(self.path)
            status, body = refusal or (200 if body else 404, body)
            self.send_response(status)
            self.send_header("Content-Type", "text/html")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            return body

        def do_GET(self):
            self.wfile.write(self.do_HEAD())

        def log_message(self, *args):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        index.url = f"http://127.0.0.1:{server.server_port}/simple"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()

        def stop():
            server.shutdown()
            server.server_close()

        index.stop = stop
        yield index
        stop()
