import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest


@pytest.fixture
def web(monkeypatch, tmp_path):
    """Serves `web.files` on loopback, to a machine that has downloaded nothing."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            content = server.files[self.path[1:]]
            server.requests.append(self.path)
            self.send_response(200)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(server.spoil(content))

    monkeypatch.setenv("KERAS_HOME", str(tmp_path))
    monkeypatch.setattr("denser.data.downloads.RETRIES", 0)  # each waits for a second or more
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.requests, server.spoil = {}, [], lambda content: content
        server.url = f"http://127.0.0.1:{server.server_port}/"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()
