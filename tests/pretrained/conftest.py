import hashlib
import json
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from huggingface_hub import constants

from tests.examples import DATA


@pytest.fixture
def copied(tmp_path):
    """A tiny model's folder that a test may change, with these settings in its config. None takes one out."""

    def copy(name, **settings):
        folder = shutil.copytree(DATA / "models" / name, tmp_path / name)
        config = folder / "config.json"
        merged = json.loads(config.read_text()) | settings
        config.write_text(
            json.dumps({key: each for key, each in merged.items() if settings.get(key, 0) is not None})
        )
        return folder

    return copy


class Hub(BaseHTTPRequestHandler):
    """Serves each tiny model as tiny/NAME."""

    def do_HEAD(self):
        self.server.requests.append((self.command, self.path.rpartition("/")[2]))
        if self.server.down:
            return b""
        parts = self.path.split("/")
        path = DATA / "models" / parts[2] / parts[-1]
        commit = self.server.commit if parts[-2] == "main" else parts[-2]
        is_there = path.is_file() and (commit[0], path.name) not in self.server.absent
        body = path.read_bytes() if is_there else b""
        self.send_response(200 if body else 404)
        if not body and not self.server.mirror:
            self.send_header("X-Error-Code", "EntryNotFound" if path.parent.is_dir() else "RepoNotFound")
        self.send_header("X-Repo-Commit", commit)
        self.send_header("ETag", hashlib.sha256(body).hexdigest())
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        return body

    def do_GET(self):
        body = self.do_HEAD()
        if self.path.endswith(".safetensors"):
            self.server.flowing.wait(10)
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """A local stand-in for the Hugging Face Hub, and an empty cache."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.requests, server.down, server.flowing = [], False, threading.Event()
        server.mirror, server.commit, server.absent = False, "c" * 40, set()
        server.flowing.set()
        server.cache = tmp_path / "cache"
        address = f"http://127.0.0.1:{server.server_port}"
        for key, value in {
            "ENDPOINT": address,
            "HUGGINGFACE_CO_URL_TEMPLATE": address + "/{repo_id}/resolve/{revision}/{filename}",
            "HF_HUB_CACHE": str(server.cache),
            "HF_HUB_OFFLINE": False,
            "HF_HUB_DISABLE_IMPLICIT_TOKEN": True,
            "HF_HUB_DISABLE_TELEMETRY": True,
        }.items():
            monkeypatch.setattr(constants, key, value)
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.flowing.set()
        server.shutdown()
