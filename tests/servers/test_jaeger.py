import os
import shutil

import pytest

from coscientist import Budget
from tests.helpers import PROVIDERS, SIX_AGENTS, new_study, rows, wait_until
from tests.servers.jaeger import fetch, jaeger_holding

pytestmark = [
    pytest.mark.servers,
    pytest.mark.skipif(not shutil.which("jaeger-all-in-one") and not os.environ.get("CI"), reason="needs Jaeger"),
]


def test_a_real_jaeger_gives_the_tree_back(server):
    study = new_study(PROVIDERS[0]).run(Budget(calls=40))
    report = study.report()
    ((stored,),) = rows("SELECT count(*) FROM spans")

    with jaeger_holding(study) as page:

        def all_spans():
            found = fetch(f"{page}/api/traces/{report.study.trace_ids[0]}")["data"]
            return found and len(found[0]["spans"]) == stored and found[0]["spans"]

        spans = wait_until(all_spans)
        assert "coscientist" in fetch(f"{page}/api/services")["data"]

    names = {span["spanID"]: span["operationName"] for span in spans}
    edges = {(names[link["spanID"]], span["operationName"]) for span in spans for link in span["references"]}
    assert edges >= {("invoke_workflow coscientist", f"invoke_agent {agent}") for agent in SIX_AGENTS}
    assert edges >= {
        ("invoke_agent ranking", "chat claude-sonnet-5-6"),
        ("invoke_agent proximity", "execute_tool embed"),
    }
    for side in ("input_tokens", "output_tokens"):
        tokens = [int(tag["value"]) for span in spans for tag in span["tags"] if tag["key"] == f"gen_ai.usage.{side}"]
        assert sum(tokens) == getattr(report.usage, side)
