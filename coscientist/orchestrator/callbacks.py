"""Reports every model call to the caller's LangChain callbacks, whatever the provider."""

from langchain_core.messages import AIMessage, HumanMessage, SystemMessage
from langchain_core.messages.ai import UsageMetadata
from langchain_core.outputs import ChatGeneration, LLMResult
from langchain_core.runnables.config import ensure_config, get_async_callback_manager_for_config

from coscientist.domain.model import Model, Reply, Request


class ReportedModel:
    def __init__(self, model: Model) -> None:
        self.info = model.info
        self._model = model

    async def complete(self, request: Request) -> Reply:
        manager = get_async_callback_manager_for_config(ensure_config())
        messages = [SystemMessage(request.system), HumanMessage(request.user)]
        (run,) = await manager.on_chat_model_start({"name": self.info.label}, [messages], name=self.info.label)
        try:
            reply = await self._model.complete(request)
        except BaseException as error:
            await run.on_llm_error(error)
            raise
        message = AIMessage(reply.text, response_metadata={"model_name": self.info.id})
        if tokens := reply.tokens:
            message.usage_metadata = UsageMetadata(
                input_tokens=tokens.input, output_tokens=tokens.output, total_tokens=tokens.input + tokens.output
            )
        await run.on_llm_end(LLMResult(generations=[[ChatGeneration(message=message)]]))
        return reply

    async def aclose(self) -> None:
        await self._model.aclose()
