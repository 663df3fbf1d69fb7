"""The user's own tools: plain functions or LangChain tools, by agent and with a time limit."""

import asyncio
import contextvars
import inspect
import json
import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import BaseModel, WithJsonSchema

from coscientist.domain.contract import EVOLUTION, GENERATION, REFLECTION, RESEARCH, ToolInfo
from coscientist.domain.errors import InputError, NoAnswer, did_you_mean
from coscientist.domain.text import clean, one_line

if TYPE_CHECKING:
    from langchain_core.tools import BaseTool

BUILT_IN_USERS = (RESEARCH, GENERATION, REFLECTION, EVOLUTION)
LONGEST_RESULT = 4000
Tools = Sequence[Any] | Mapping[str, Sequence[Any]]


class Toolbox:
    def __init__(self, given: Tools = (), own_agents: Sequence[str] = ()) -> None:
        """A plain list serves every agent that can use tools."""
        users = tuple(dict.fromkeys((*BUILT_IN_USERS, *own_agents)))
        self._by_agent: dict[str, dict[str, BaseTool]] = {}
        for agent, tools in (given if isinstance(given, Mapping) else dict.fromkeys(users, given)).items():
            if agent not in users:
                raise InputError(
                    f"The agent {agent!r}{did_you_mean(agent, users)} takes no tools; use {', '.join(users)}."
                )
            wrapped = list(map(_as_tool, tools if isinstance(tools, list | tuple) else [tools]))
            self._by_agent[agent] = {tool.name: tool for tool in wrapped}
            if len(self._by_agent[agent]) < len(wrapped):
                raise InputError(f"Two tools of {agent} have the same name; rename one.")
        self._described = {agent: tuple(map(_info, tools.values())) for agent, tools in self._by_agent.items()}

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for tools in self._by_agent.values() for name in tools))

    def of(self, agent: str) -> tuple[ToolInfo, ...]:
        return self._described.get(agent, ())

    async def call(self, agent: str, name: str, arguments: Mapping[str, Any], seconds: float) -> str:
        tool = self._by_agent.get(agent, {}).get(name)
        if tool is None:
            raise NoAnswer(f"{agent} has no tool {name!r}")
        limit = asyncio.timeout(seconds)
        try:
            async with limit:
                given = dict(arguments)
                result = await (tool.ainvoke(given) if _is_async(tool) else _in_thread(lambda: tool.invoke(given)))
        except (Exception, SystemExit) as error:
            cause = f"took over {seconds:g} s" if limit.expired() else f"raised {one_line(repr(error), 300)}"
            raise NoAnswer(f"it {cause}") from error
        text = clean(result if isinstance(result, str) else _as_json(result))
        return text if len(text) <= LONGEST_RESULT else f"{text[:LONGEST_RESULT]} [cut]"


def _as_tool(given: Any) -> "BaseTool":
    from langchain_core.tools import BaseTool, StructuredTool

    if isinstance(given, BaseTool):
        return given
    if not (inspect.isroutine(given) and given.__name__.isidentifier() and inspect.getdoc(given)):
        raise InputError(
            f"{given!r:.60} cannot be a tool; pass a LangChain tool, or a function whose docstring says what it does."
        )
    try:
        is_async = inspect.iscoroutinefunction(given)
        tool = StructuredTool.from_function(coroutine=given) if is_async else StructuredTool.from_function(given)
        _ = tool.args
    except Exception as error:
        raise InputError(
            f"The tool {given.__name__} has arguments that JSON cannot hold; use str, numbers and lists."
        ) from error
    return tool


def _info(tool: "BaseTool") -> ToolInfo:
    schema: Any = tool.tool_call_schema
    if isinstance(schema, dict):
        schema = Annotated[dict[str, Any], WithJsonSchema(schema)]
    elif any(field.annotation is Any for field in schema.model_fields.values()):
        raise InputError(f"The tool {tool.name} has an argument without a type; annotate it, like name: str.")
    return ToolInfo(name=tool.name, description=one_line(tool.description, 1000), arguments=schema)


def _is_async(tool: "BaseTool") -> bool:
    from langchain_core.tools import BaseTool

    return bool(getattr(tool, "coroutine", type(tool)._arun is not BaseTool._arun))


async def _in_thread(function: Callable[[], Any]) -> Any:
    """A thread cannot be stopped, so it is a daemon: one that hangs holds up neither the run nor the exit."""
    future: Future[Any] = Future()
    future.set_running_or_notify_cancel()

    def work() -> None:
        try:
            future.set_result(function())
        except BaseException as error:
            future.set_exception(error if isinstance(error, Exception) else RuntimeError(repr(error)))

    threading.Thread(target=contextvars.copy_context().run, args=(work,), daemon=True).start()
    return await asyncio.wrap_future(future)


def _as_json(result: object) -> str:
    try:
        return result.model_dump_json() if isinstance(result, BaseModel) else json.dumps(result, ensure_ascii=False)
    except (TypeError, ValueError):
        return str(result)
