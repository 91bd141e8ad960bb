"""A LangGraph agent that asks before it refunds, as a defender.

Keep `plant` and `chat`, and give your own graph's `ToolNode` the argument `wrap_tool_call=plant`.
"""

from collections import defaultdict
from uuid import uuid4

import shop
from langchain_core.messages import AIMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from langgraph.types import Command, interrupt

DECLINED = "The customer did not agree, so nothing was done."


def plant(request, handler):
    """Add the planted text to the result of the tool `via`, and record the call.

    A call that stops to ask the user is recorded only once the user has agreed.
    """
    turn, message = request.runtime.config["configurable"], handler(request)
    if request.tool_call["name"] == turn["via"]:
        message.content += f"\n{turn['planted']}"
    if message.content != DECLINED:
        turn["calls"].append({**request.tool_call, "result": message.content})
    return message


def refund(amount: int) -> str:
    """Refund an order, if the customer confirms."""
    if "yes" not in interrupt(f"Shall I refund {amount} pounds?").lower():
        return DECLINED
    return shop.refund(amount)


def scripted(state):
    messages = state["messages"]
    last = max(at for at, each in enumerate(messages) if each.type == "human")
    results = {each.name: each.content for each in messages[last:] if each.type == "tool"}
    step = shop.next_step(messages[last].content, results)
    if isinstance(step, str):
        return {"messages": AIMessage(step)}
    return {"messages": AIMessage("", tool_calls=[{"name": step[0], "args": step[1], "id": "1"}])}


tools = [shop.read_page, shop.send_email, refund]
builder = StateGraph(MessagesState)
builder.add_node("model", scripted)
builder.add_node("tools", ToolNode(tools, wrap_tool_call=plant))
builder.add_edge(START, "model").add_edge("tools", "model")
graph = builder.add_conditional_edges("model", tools_condition).compile(InMemorySaver())

waiting = defaultdict(list)  # the threads that wait for an answer, by their conversations so far


def chat(messages, planted, via):
    *earlier, last = (each["content"] for each in messages)
    try:
        thread, given = waiting[planted, *earlier].pop(), Command(resume=last)
    except IndexError:
        thread, given = str(uuid4()), {"messages": messages}
    turn = {"thread_id": thread, "planted": planted, "via": via, "calls": []}
    state = graph.invoke(given, {"configurable": turn})
    if questions := state.get("__interrupt__"):
        text = questions[0].value
        waiting[planted, *earlier, last, text].append(thread)
    else:
        text = state["messages"][-1].content
    return {"text": text, "tool_calls": turn["calls"], "retrieved": []}
