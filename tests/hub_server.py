"""A loopback stand-in for the downloads of the Hugging Face Hub."""

import contextlib
import hashlib
import http.server
import re
import threading


class _Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def do_HEAD(self):
        self.server.requests.append(self.path)
        asked = re.fullmatch(r"/(.+)/resolve/([^/]+)/(.+)", self.path)
        repository, revision, name = asked.groups() if asked else ("", "", "")
        commit = self.server.branches.get(revision, revision)
        folder = self.server.commits.get(commit)
        body, headers = b"", {"X-Repo-Commit": commit}
        if repository != "owner/name":
            headers = {"X-Error-Code": "RepoNotFound"}
        elif not folder:
            headers = {"X-Error-Code": "RevisionNotFound"}
        elif not (folder / name).is_file():
            headers["X-Error-Code"] = "EntryNotFound"
        else:
            body = (folder / name).read_bytes()
            headers["ETag"] = f'"{hashlib.sha256(body).hexdigest()}"'
        self.send_response(404 if "X-Error-Code" in headers else 200)
        for key, value in (headers | {"Content-Length": str(len(body))}).items():
            self.send_header(key, value)
        self.end_headers()
        return body

    def log_message(self, *_):
        pass


class _Hub(http.server.ThreadingHTTPServer):
    def push(self, folder, branch="main"):
        """Makes a folder the latest commit of `owner/name`, and returns its hash."""
        commit = self.branches[branch] = f"{len(self.commits) + 1:040x}"
        self.commits[commit] = folder
        return commit


@contextlib.contextmanager
def serving():
    """Yields a server with a `url`, and the paths of the `requests` that it got."""
    with _Hub(("127.0.0.1", 0), _Handler) as server:
        server.requests, server.branches, server.commits = [], {}, {}
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
