"""Serves the current folder on 127.0.0.1:8000, and describes each request under /echo."""

import json
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer


class Handler(SimpleHTTPRequestHandler):
    def answer(self, status: int, body: bytes = b"", **headers: str) -> None:
        self.send_response(status)
        for name, value in {"Content_Length": str(len(body)), **headers}.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(body)

    def do_GET(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        login = self.headers["Authorization"]
        if self.path == "/echo/private" and not login:
            self.answer(401, WWW_Authenticate='Basic realm="test"')
        elif "/echo" in self.path:
            seen = json.dumps({"path": self.path, "body": body, "login": login})
            self.answer(200, seen.encode(), Content_Type="application/json")
        elif self.path == "/away":
            self.answer(302, Location="http://localhost:8000/echo")
        elif self.path == "/cut":
            self.answer(200, b"half", Content_Length="8")
        else:
            super().do_GET()

    do_POST = do_GET


ThreadingHTTPServer(("127.0.0.1", 8000), Handler).serve_forever()
