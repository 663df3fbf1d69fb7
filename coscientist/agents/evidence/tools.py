"""One round of calls to the user's tools, chosen by the model before it does its task."""

import asyncio
import json
from typing import Any

from pydantic import Field, create_model

from coscientist.agents.evidence.sources import as_data
from coscientist.domain.contract import Context
from coscientist.domain.errors import NoAnswer
from coscientist.domain.text import bullets

MOST_CALLS = 4


async def consult_tools(context: Context, task: str) -> list[str]:
    """Each call with its result, as a line for the prompt. The task goes on without whatever fails."""
    if not context.tools:
        return []
    fields: dict[str, Any] = {
        f"tool_{number}": (list[tool.arguments], Field(alias=tool.name, json_schema_extra={"maxItems": MOST_CALLS}))  # type: ignore[name-defined]
        for number, tool in enumerate(context.tools)
    }
    described = bullets(f"{tool.name}: {tool.description}" for tool in context.tools)
    prompt = context.prompt("tools", tools=described, task=task, count=str(MOST_CALLS))
    try:
        wanted = await context.ask("tools", prompt, create_model("ToolCalls", **fields), spare=True)
    except NoAnswer:
        return []
    calls = {
        f"{name}({json.dumps(arguments, ensure_ascii=False)})": (name, arguments)
        for name, each in wanted.model_dump(mode="json", by_alias=True).items()
        for arguments in each
    }

    async def outcome(number: int, call: str) -> str:
        try:
            return f"Tool {call} returned: {as_data(await context.call_tool(f'tool{number}', *calls[call]))}"
        except NoAnswer as error:
            return f"Tool {call} failed: {as_data(str(error))}"

    return await asyncio.gather(*(outcome(number, call) for number, call in enumerate(list(calls)[:MOST_CALLS], 1)))
