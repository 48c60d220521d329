"""Small HTTP servers on 127.0.0.1."""

import queue
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@contextmanager
def serve(answer):
    """`answer(request, body)` gives the status, headers and body of the reply."""

    class Handler(BaseHTTPRequestHandler):
        def reply(self):
            status, headers, body = answer(self, self.rfile.read(int(self.headers["Content-Length"] or 0)))
            self.send_response(status)
            for name, value in ({"Content-Length": len(body)} | headers).items():
                self.send_header(name, value)
            # A caller may hang up, as one does when another of its requests has failed.
            with suppress(ConnectionError):
                self.end_headers()
                self.wfile.write(body)

        do_DELETE = do_GET = do_HEAD = do_POST = do_PUT = reply

        def log_message(self, *_):
            pass

    class Server(ThreadingHTTPServer):
        request_queue_size = 128

    with Server(("127.0.0.1", 0), Handler) as server:
        server.origin = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


@contextmanager
def peer():
    """Watchbell's platforms, sources and receiver: it serves `documents`, and answers `webhooks` with `status`."""

    def answer(request, body):
        if request.command == "POST":
            server.webhooks.put((request.headers, body))
            return server.status, {}, b""
        document = server.documents.get(request.path.split("?")[0])
        return 404 if document is None else 200, {}, document or b""

    with serve(answer) as server:
        server.documents, server.webhooks, server.status = {}, queue.Queue(), 200
        yield server
