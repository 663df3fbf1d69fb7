"""From a question to a validated reply: replayed if it is journalled, cut to fit, and asked again if unusable."""

import hashlib
import random
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Generic

from pydantic import BaseModel

from coscientist.domain.contract import ReplyT
from coscientist.domain.errors import BudgetSpent, NoAnswer
from coscientist.domain.model import Model, Outcome, ProviderError, Reply, Request
from coscientist.domain.prompt import Prompt
from coscientist.memory.journal import Journal
from coscientist.models.parsing import InvalidReply, parse_reply
from coscientist.models.schema import reply_schema, schema_text
from coscientist.orchestrator.costs import Cost, Tariff
from coscientist.orchestrator.meter import Call, Meter
from coscientist.orchestrator.retry import Gate

PAID_ATTEMPTS = 3
UNPAID_CUTS = 5
# Cautious: English runs at about four.
BYTES_PER_TOKEN = 2.5


@dataclass(frozen=True)
class Question(Generic[ReplyT]):
    job: int
    step: str
    model: str
    prompt: Prompt
    reply: type[ReplyT]
    max_tokens: int
    is_verdict: bool
    kept_back: Callable[[], Cost]
    # For a call that the result depends on: the smaller reserve to respect once its prompt is cut down.
    kept_back_at_least: Callable[[], Cost] | None


class Asker:
    def __init__(
        self,
        lines: Mapping[str, tuple[Model, Gate]],
        meter: Meter,
        journal: Journal,
        tariff: Tariff,
        seed: int,
        warn: Callable[[str], None],
    ) -> None:
        self._lines = lines
        self._meter = meter
        self._journal = journal
        self._tariff = tariff
        self._random = random.Random(seed)
        self._warn = warn
        # Learned during the run: what each model can read, and what its replies to each prompt need.
        self._longest_prompt: dict[str, int] = {}
        self._reply_tokens: dict[tuple[str, str], int] = {}

    async def ask(self, question: Question[ReplyT]) -> tuple[ReplyT, float | None]:
        """The reply and, for a verdict, the model's odds that the first wins."""
        parts = (question.model, *question.prompt.render(), schema_text(reply_schema(question.reply)))
        fingerprint = hashlib.sha256("\0".join(parts).encode()).hexdigest()[:32]
        reply = self._journal.replay(question.job, question.step, fingerprint)
        if reply is None:
            reply = await self._until_usable(question, fingerprint)
        elif reply.outcome is Outcome.REFUSED:
            raise NoAnswer(f"{question.model} had refused the same request")
        return parse_reply(reply.text, question.reply)[0], reply.p_first

    async def _until_usable(self, question: Question[ReplyT], fingerprint: str) -> Reply:
        habit = (question.model, question.prompt.name)
        max_tokens = max(question.max_tokens, self._reply_tokens.get(habit, 0))
        reminder = ""
        for _ in range(PAID_ATTEMPTS):
            reply = await self._fitted_to_model(question, fingerprint, max_tokens, reminder)
            if reply.outcome is Outcome.OK:
                if reply.tokens and reply.tokens.output > question.max_tokens:
                    self._reply_tokens[habit] = max_tokens
                return reply
            if reply.outcome is Outcome.REFUSED:
                raise NoAnswer(f"{question.model} refused the request ({reply.detail})")
            if reply.outcome is Outcome.TRUNCATED:
                max_tokens *= 2
                reminder = "\n\nYour last reply was cut off. Be briefer."
            else:
                reminder = f"\n\nYour last reply was unusable: {reply.detail}. Reply with the JSON object alone."
        raise NoAnswer(f"{question.model} gave no usable reply in {PAID_ATTEMPTS} tries (the last was {reply.outcome})")

    async def _fitted_to_model(
        self, question: Question[ReplyT], fingerprint: str, max_tokens: int, reminder: str
    ) -> Reply:
        name = question.model
        if window := self._lines[name][0].info.context_tokens:
            max_tokens = min(max_tokens, window // 2)
        for _ in range(UNPAID_CUTS):
            room = int((window - max_tokens) * BYTES_PER_TOKEN) if window else 10**9
            prompt = question.prompt.cut_to(min(room, self._longest_prompt.get(name, room)))
            if prompt is not question.prompt:
                self._warn(f"Some prompts were too long for {name}, so their least important parts were cut.")
            try:
                return await self._fitted_to_budget(replace(question, prompt=prompt), fingerprint, max_tokens, reminder)
            except ProviderError as error:
                if error.outcome is not Outcome.TOO_LONG:
                    raise NoAnswer(f"{name} failed ({error})") from error
                self._longest_prompt[name] = min(int(prompt.size * 0.7), self._longest_prompt.get(name, room))
                # Some servers count the reply's limit against the window too.
                max_tokens = max(max_tokens * 3 // 4, min(max_tokens, 256))
        raise NoAnswer(f"the prompt is too long for {name}, even cut down")

    async def _fitted_to_budget(
        self, question: Question[ReplyT], fingerprint: str, max_tokens: int, reminder: str
    ) -> Reply:
        try:
            return await self._send(question, fingerprint, max_tokens, reminder)
        except BudgetSpent:
            if question.kept_back_at_least is None:
                raise
            size = self._tariff.prompt_bytes(question.prompt.name, self._lines[question.model][0].info)
            modest = replace(question, prompt=question.prompt.cut_to(size), kept_back=question.kept_back_at_least)
            reply = await self._send(modest, fingerprint, min(max_tokens, question.max_tokens), "")
            if modest.prompt is not question.prompt:
                self._warn("Some of the last prompts were cut down to stay within the budget.")
            return reply

    async def _send(self, question: Question[ReplyT], fingerprint: str, max_tokens: int, reminder: str) -> Reply:
        model, gate = self._lines[question.model]
        system, user = question.prompt.render()
        seed = self._random.getrandbits(31)
        request = Request(system, user + reminder, reply_schema(question.reply), max_tokens, seed, question.is_verdict)
        check = partial(_checked, question.reply)
        call = Call(question.job, question.step, fingerprint, request, question.kept_back, check)
        return await gate.call(partial(self._meter.attempt, model, call))


def _checked(expected: type[BaseModel], reply: Reply) -> Reply:
    reply = replace(reply, text=reply.text.encode(errors="replace").decode())
    if reply.outcome is not Outcome.OK:
        return reply
    try:
        return replace(reply, detail=parse_reply(reply.text, expected)[1])
    except InvalidReply as problem:
        return replace(reply, outcome=Outcome.INVALID, detail=str(problem))
