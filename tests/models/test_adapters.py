import json
from typing import Any, Literal

import pytest
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from pydantic import BaseModel

from coscientist import Budget
from coscientist.domain.model import ProviderError, Request
from coscientist.models.failures import http_failure
from coscientist.models.parsing import InvalidReply, parse_reply
from coscientist.testing import SimulatedModel
from tests.helpers import PROVIDERS, complete, new_study


class Pick(BaseModel):
    winner: Literal["a", "b"]


@pytest.mark.parametrize(
    ("text", "repair"),
    [
        ('{"winner": "b"}', ""),
        ('{"winner": " B"}', ""),
        ('```json\n{"winner": "b"}\n```', "fence"),
        ('<think>{"winner": "a"}</think>{"winner": "b"}', "thinking"),
        ('so {"winner": "a"}?</think>\n```\n{"winner": "b"}\n```', "thinking"),
        ('Here it is: {"winner": "b"} Done.', "prose"),
    ],
)
def test_wrappers_are_removed_and_told_apart(text, repair):
    assert parse_reply(text, Pick) == (Pick(winner="b"), repair)


@pytest.mark.parametrize(
    "text", ["", "b", '{"winner": "', '{"winner": "tie"}', "{}", '<think>{"winner": "a"}', "{" * 9999]
)
def test_an_unreadable_verdict_is_no_verdict(text):
    with pytest.raises(InvalidReply):
        parse_reply(text, Pick)


@pytest.mark.parametrize(
    ("status", "body", "outcome"),
    [
        (400, "Your credit balance is too low", "quota_spent"),
        (429, "quotaId: GenerateRequestsPerDayPerProjectPerModel", "quota_spent"),
        (429, "quotaId: GenerateRequestsPerMinutePerProject", "rate_limited"),
        (400, "This model's maximum context length is 4096 tokens", "too_long"),
        (400, "request exceeds the available context size", "too_long"),
        (502, "<html>Bad gateway</html>", "unavailable"),
    ],
)
def test_failures_are_told_apart(status, body, outcome):
    assert http_failure(status, {"error": {"message": body}}, {}).outcome == outcome


@pytest.mark.parametrize("model", PROVIDERS)
def test_an_adapter_makes_one_attempt(server, model):
    server.outage(60)

    with pytest.raises(ProviderError, match="503"):
        complete(model)
    assert len(server.exchanges) == 1


def test_a_long_reply_from_claude_is_streamed(server):
    assert json.loads(complete(PROVIDERS[0], max_tokens=30_000).text)["winner"] in "ab"
    assert server.exchanges[0].body["stream"]


def test_odds_are_read_from_log_probabilities_and_both_orders_follow(server):
    server.model = SimulatedModel(soft=True, order_bias=2)

    report = new_study(PROVIDERS[2], concurrency=1).run(Budget(calls=90)).report()

    assert all(0 < match.p_first < 1 for match in report.matches)
    (judge,) = report.confidence.judges
    assert judge.first_wins > 0.7 and judge.pairs_in_both_orders > 0.4 * judge.verdicts


def test_options_that_a_server_refuses_are_dropped(server):
    server.script(400, '{"error": {"message": "logprobs are not supported with this model"}}')
    server.script(400, '{"error": {"message": "Unsupported: max_tokens. Use max_completion_tokens instead."}}')

    assert complete(PROVIDERS[2], is_verdict=True).outcome == "ok"
    assert server.exchanges[2].body.keys() & {"logprobs", "max_tokens", "max_completion_tokens"} == {
        "max_completion_tokens"
    }


@pytest.mark.parametrize("model", PROVIDERS)
@pytest.mark.parametrize("body", ["<html>A captive portal</html>", "{}", "[]"])
def test_a_response_that_is_no_reply_is_asked_again(server, quick_retries, model, body):
    server.script(200, body)

    assert new_study(model).run(Budget(calls=14)).report().overview


class PlainChat(BaseChatModel):
    """A LangChain model with no structured output, which has to be shown the schema."""

    simulator: Any
    max_tokens: int = 0
    _llm_type = "plain"

    def _generate(self, messages, stop=None, run_manager=None, tools=None, **kwargs):
        system, user = (message.content for message in messages)
        schema = tools[0] if tools else json.loads(system.rpartition("\n")[2])
        text = self.simulator.answer(Request(system, user, schema, self.max_tokens)).text
        if not tools:
            return ChatResult(generations=[ChatGeneration(message=AIMessage(f"```json\n{text}\n```"))])
        call = {"name": schema["title"], "args": json.loads(text), "id": "1"}
        usage = {"input_tokens": 7, "output_tokens": 3, "total_tokens": 10}
        return ChatResult(generations=[ChatGeneration(message=AIMessage("", tool_calls=[call], usage_metadata=usage))])


class ToolChat(PlainChat):
    def bind_tools(self, tools, **kwargs):
        return self.bind(tools=tools)


@pytest.mark.parametrize("chat", [PlainChat, ToolChat])
def test_any_langchain_chat_model_does_the_job(chat):
    simulator = SimulatedModel()

    report = new_study(chat(simulator=simulator)).run(Budget(calls=30)).report()

    assert len(report.hypotheses) >= 3 and report.overview and report.usage.usd is None
    assert all(request.max_tokens for request in simulator.requests)
    assert (report.usage.tokens == 10 * report.usage.calls) == (chat is ToolChat)
    assert any("no token usage" in warning for warning in report.warnings) == (chat is PlainChat)
