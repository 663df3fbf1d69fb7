import re
from collections import Counter

from tests.helpers import billed


def assert_weathered(report, server):
    """A ranking came out, nothing broken was stored, and the warnings add up to what the server did."""

    def warned(phrase):
        return sum(int(re.match(r"\d+", warning)[0]) for warning in report.warnings if phrase in warning)

    faults = Counter(exchange.fault for exchange in server.exchanges)
    assert all(faults[kind] for kind in ("503", "429")) and sum(faults[k] for k in ("truncated", "invalid", "refused"))
    assert len(report.hypotheses) >= 10
    assert all(re.fullmatch(r"[\w ]+ \(planted quality [-+][\d.]+\)\.", h.statement) for h in report.hypotheses)
    assert "BROKEN" not in report.model_dump_json()
    assert warned("cut off") == faults["truncated"]
    assert warned("invalid reply") == faults["invalid"]
    assert warned("refusal from") == faults["refused"]
    assert warned("code fence") == faults["fenced"] + faults["thinking"]
    assert warned("rate limit") == faults["429"]
    assert warned("server error") == faults["500"] + faults["503"] + faults["529"]
    assert report.usage.calls == len(billed(server))
    assert report.usage.tokens == sum(e.input_tokens + e.output_tokens for e in server.exchanges)
