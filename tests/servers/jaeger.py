import os
import socket
import subprocess
from contextlib import ExitStack, contextmanager, suppress

import httpx2
from opentelemetry.exporter.zipkin.json import ZipkinExporter

from coscientist.memory.database import StudyFile
from coscientist.report.trace import stored_trace
from coscientist.tracing.otlp import readable
from tests.helpers import wait_until

LISTENERS = (
    "query.http-server.host-port", "collector.zipkin.host-port", "query.grpc-server.host-port", "admin.http.host-port",
    "collector.grpc-server.host-port", "collector.http-server.host-port", "http-server.host-port",
    "processor.jaeger-binary.server-host-port", "processor.jaeger-compact.server-host-port",
    "processor.zipkin-compact.server-host-port",
)  # fmt: skip


@contextmanager
def jaeger_holding(study):
    """Yields the page's address. conda-forge's Jaeger is 1.31, which has no OTLP port, so spans go in as Zipkin."""
    with ExitStack() as stack:
        ports = [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in LISTENERS]
    flags = [f"--{name}=127.0.0.1:{port}" for name, port in zip(LISTENERS, ports, strict=True)]
    page, zipkin = (f"http://127.0.0.1:{port}" for port in ports[:2])
    command = ["jaeger-all-in-one", *flags, f"--reporter.grpc.host-port=127.0.0.1:{ports[4]}"]
    process = subprocess.Popen(command, stderr=subprocess.DEVNULL, env=os.environ | {"JAEGER_DISABLED": "true"})
    try:
        wait_until(lambda: fetch(f"{page}/api/services"))
        with StudyFile(study.path) as file:
            ZipkinExporter(endpoint=f"{zipkin}/api/v2/spans").export(readable(stored_trace(file, study.id)))
        yield page
    finally:
        process.kill()
        process.wait()


def fetch(url):
    with suppress(httpx2.TransportError):
        return httpx2.get(url).json()
    return None
