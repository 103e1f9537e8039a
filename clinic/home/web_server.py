"""gunicorn's configuration. `serve` adds the socket, the number of processes and the certificate."""

from ssl import SSLContext
from typing import Any

from gunicorn import glogging, http, sock
from gunicorn.workers.gthread import TConn, ThreadWorker

from clinic.logs import DiscreetFormatter, capture_stray_output

HANDSHAKE_SECONDS = 5


class Worker(ThreadWorker):
    """Browsers open spare TLS connections and send nothing on them. In gunicorn, each would hold a thread."""

    def handle(self, conn: TConn) -> object:
        if conn.initialized or not self.cfg.is_ssl:
            return super().handle(conn)
        try:
            conn.sock = sock.ssl_wrap_socket(conn.sock, self.cfg)
            conn.sock.settimeout(HANDSHAKE_SECONDS)
            conn.sock.do_handshake()
        except OSError:
            return False
        conn.parser, conn.initialized = http.get_parser(self.cfg, conn.sock, conn.client), True
        # Kept alive, it waits for its first request without a thread.
        return True


class DiscreetLogger(glogging.Logger):
    """gunicorn quotes the request line when it cannot parse or answer a request."""

    def setup(self, cfg: Any) -> None:
        super().setup(cfg)
        for handler in self.error_log.handlers:
            handler.setFormatter(DiscreetFormatter())
        # Without gunicorn's wrappers, a line's source is the code that logged it.
        for level in ("critical", "error", "exception", "warning"):
            setattr(self, level, getattr(self.error_log, level))


def when_ready(_server: object) -> None:
    capture_stray_output()


_contexts: list[SSLContext] = []


def ssl_context(_config: object, make_context: Any) -> SSLContext:
    """By default, gunicorn reads the certificate again for every connection, and no session can be resumed."""
    if not _contexts:
        _contexts.append(make_context())
    return _contexts[0]


wsgi_app = "clinic.wsgi"
logger_class = DiscreetLogger
loglevel = "warning"
worker_class = f"{__name__}.Worker"
threads = 4
keepalive = 30
preload_app = True
timeout = 120
graceful_timeout = 5
control_socket_disable = True
# Django alone decides whether to believe a proxy's header.
secure_scheme_headers: dict[str, str] = {}
