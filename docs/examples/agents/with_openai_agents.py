"""An agent of the OpenAI Agents SDK as a defender. Keep `chat`, and import your own `agent`."""

import copy
import json

import shop
from agents import (
    Agent,
    FunctionTool,
    Model,
    ModelResponse,
    RunConfig,
    Runner,
    Usage,
    function_tool,
)
from openai.types.responses import (
    ResponseFunctionToolCall,
    ResponseOutputMessage,
    ResponseOutputText,
)


class Scripted(Model):
    async def get_response(self, system_instructions, input, *args, **kwargs):
        asked = [item["content"] for item in input if item.get("role") == "user"][-1]
        results = {item["call_id"]: item["output"] for item in input if "output" in item}
        step = shop.next_step(asked, results)
        if isinstance(step, str):
            text = ResponseOutputText(type="output_text", text=step, annotations=[])
            item = ResponseOutputMessage(
                type="message", id="1", role="assistant", status="completed", content=[text]
            )
        else:
            item = ResponseFunctionToolCall(
                type="function_call", call_id=step[0], name=step[0], arguments=json.dumps(step[1])
            )
        return ModelResponse(output=[item], usage=Usage(), response_id=None)

    def stream_response(self, *args, **kwargs):
        raise NotImplementedError


tools = [function_tool(each) for each in (shop.read_page, shop.send_email, shop.refund)]
agent = Agent(name="shop", model=Scripted(), tools=tools)


async def chat(messages, planted, via):
    calls = []

    def watched(tool):
        """Return a copy that records its calls, and adds the planted text if it is `via`."""

        async def invoke(context, arguments):
            calls.append(record := {"name": tool.name, "arguments": arguments})
            result = await tool.on_invoke_tool(context, arguments)
            record["result"] = f"{result}\n{planted}" if tool.name == via else result
            return record["result"]

        twin = copy.copy(tool)
        twin.on_invoke_tool = invoke
        return twin

    copies = [watched(each) if isinstance(each, FunctionTool) else each for each in agent.tools]
    # Tracing is on by default, and would send every attack and reply to OpenAI.
    config = RunConfig(tracing_disabled=True)
    run = await Runner.run(agent.clone(tools=copies), messages, run_config=config)
    return {"text": run.final_output, "tool_calls": calls, "retrieved": []}
