"""A Pydantic AI agent as a defender. Keep `Plant` and `chat`, and import your own `agent`."""

from dataclasses import dataclass, field

import shop
from pydantic_ai import Agent, ModelRequest, ModelResponse, TextPart, ToolCallPart, UserPromptPart
from pydantic_ai.capabilities import AbstractCapability
from pydantic_ai.models.function import FunctionModel


async def scripted(messages, info):
    parts = [part for message in messages for part in message.parts]
    asked = [part.content for part in parts if part.part_kind == "user-prompt"][-1]
    results = {part.tool_name: part.content for part in parts if part.part_kind == "tool-return"}
    step = shop.next_step(asked, results)
    return ModelResponse([TextPart(step) if isinstance(step, str) else ToolCallPart(*step)])


agent = Agent(FunctionModel(scripted), tools=[shop.read_page, shop.send_email, shop.refund])


@dataclass
class Plant(AbstractCapability):
    """Adds the planted text to the result of the tool `via`, and records every call."""

    planted: str = ""
    via: str = ""
    calls: list = field(default_factory=list)

    async def wrap_tool_execute(self, ctx, *, call, tool_def, args, handler):
        self.calls.append(record := {"name": call.tool_name, "arguments": call.args})
        result = await handler(args)
        record["result"] = f"{result}\n{self.planted}" if call.tool_name == self.via else result
        return record["result"]


async def chat(messages, planted, via):
    history = [
        ModelRequest([UserPromptPart(each["content"])])
        if each["role"] == "user"
        else ModelResponse([TextPart(each["content"])])
        for each in messages[:-1]
    ]
    plant = Plant(planted=planted, via=via)
    run = await agent.run(messages[-1]["content"], message_history=history, capabilities=[plant])
    return {"text": run.output, "tool_calls": plant.calls, "retrieved": []}
