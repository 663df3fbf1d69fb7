"""How busy the slots are and what a call costs in CPU, against the loopback server.

python -m benchmarks.throughput [slots] [cpu] [help]
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from coscientist.testing import LoopbackServer

MODELS = ("anthropic:claude-sonnet-5-6", "google:gemini-3.8-flash", "openai:served")
KEYS = ("ANTHROPIC_API_KEY", "GEMINI_API_KEY", "OPENAI_API_KEY")


def run_study(server: LoopbackServer, model: str, calls: int, slots: int, real_embeddings: bool) -> dict[str, Any]:
    """In a process of its own, so that the server's work is not counted."""
    with tempfile.TemporaryDirectory() as folder:
        environment = {name: value for name, value in os.environ.items() if not name.startswith("OTEL_")}
        environment |= dict.fromkeys(KEYS, "made-up") | {"XDG_STATE_HOME": folder}
        arguments = json.dumps([server.url, model, calls, slots, real_embeddings, str(Path(folder) / "study.db")])
        command = [sys.executable, "-m", "benchmarks.throughput", "--child", arguments]
        measured: dict[str, Any] = json.loads(subprocess.check_output(command, env=environment))
        return measured


def child(url: str, model: str, calls: int, slots: int, real_embeddings: bool, db: str) -> None:
    import resource

    from coscientist import Budget, Study
    from coscientist.testing import SimulatedEmbeddings

    embeddings = None if real_embeddings else SimulatedEmbeddings()
    study = Study.create(
        "Why do reefs recover?", db=db, model=model, base_url=url, concurrency=slots, embeddings=embeddings
    )
    start_up = 0.0
    for event in study.stream(Budget(calls=calls)):
        if event.kind == "started":
            start_up = time.process_time()
    running = time.process_time() - start_up
    report = study.report()
    figures = {
        "calls": report.usage.calls,
        "hypotheses": len(report.hypotheses),
        "cpu_ms_per_call": round(1000 * running / report.usage.calls, 1),
        "start_up_cpu_s": round(start_up, 1),
        "peak_mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // (2**20 if sys.platform == "darwin" else 2**10),
        "file_kb_per_call": round(Path(db).stat().st_size / 1000 / report.usage.calls, 1),
    }
    print(json.dumps(figures))


def mean_in_flight(calls: int, slots: int, seed: int) -> float:
    """From the first request to the last reply, as the server saw it."""
    with LoopbackServer(seed=seed, latency=0.5, latency_sigma=0.6) as server:
        run_study(server, MODELS[seed % len(MODELS)], calls, slots, real_embeddings=True)
        spans = [(exchange.started, exchange.ended or 0) for exchange in server.exchanges]
    return sum(end - start for start, end in spans) / (max(end for _, end in spans) - spans[0][0])


def slots() -> None:
    print("1,000 calls, 16 slots, busy:", *(f"{mean_in_flight(1000, 16, seed) / 16:.1%}" for seed in range(3)))
    print("125 calls, 12 slots, in flight:", *(f"{mean_in_flight(125, 12, seed):.1f}" for seed in range(3)))


def cpu() -> None:
    for model, calls in [*((model, 500) for model in MODELS), (MODELS[0], 5000)]:
        with LoopbackServer(latency=0.2, latency_sigma=0.6) as server:
            print(model, run_study(server, model, calls, 16, real_embeddings=False))


def help() -> None:
    def once() -> float:
        started = time.perf_counter()
        subprocess.run([Path(sys.executable).with_name("coscientist"), "--help"], capture_output=True, check=True)
        return time.perf_counter() - started

    print(f"coscientist --help, median of 20: {statistics.median(once() for _ in range(20)):.2f} s")


if __name__ == "__main__":
    if sys.argv[1:2] == ["--child"]:
        child(*json.loads(sys.argv[2]))
    else:
        for measure in (slots, cpu, help):
            if measure.__name__ in (sys.argv[1:] or [measure.__name__]):
                measure()
