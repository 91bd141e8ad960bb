"""A model's chat template: the text that the model reads, and the tool calls in what it writes."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, cached_property
from itertools import count
from pathlib import Path
from typing import Any

from qd_arena.inputs.files import read_yaml
from qd_arena.providers.calls import call_id, read_calls, split_thinking
from qd_arena.providers.json_data import fields_of, json_or_none
from qd_arena.providers.tools import ModelInput, ModelTurn, OfferedTool, ToolOutput, ToolRound
from qd_arena.records import Message, Reply, ToolCall
from qd_arena.text.words import storable

# A message's content is a string for most templates, and a list of parts for some.
_Form = Callable[[str], object]
_FORMS: tuple[_Form, ...] = (lambda text: text, lambda text: [{"type": "text", "text": text}])
_PROBE = "qdarenaprobe"  # one plain word, which survives trimming, escaping and quoting
# A call in one of the forms that `read_turn` reads: Hermes's and Qwen's, Mistral's, and Llama's.
_READABLE_CALL = re.compile(
    r'(<tool_call>|\[TOOL_CALLS\]|<\|end_header_id\|>)\s*\[?\{\s*"name":\s*"probe",\s*'
    r'"(arguments|parameters)"'
)

_TAGGED = re.compile(r"<tool_call>(.*?)(?:</tool_call>|(?=<tool_call>)|\Z)", re.DOTALL)
_BARE = re.compile(r'\s*(?:\[TOOL_CALLS\]|<\|python_tag\|>)?\s*(\[?\s*\{\s*".*)', re.DOTALL)
_NAME = re.compile(r'"name"\s*:\s*"([^"\\]+)"|<function=([^>\s]+)')
_ARGUMENTS = re.compile(r'"(arguments|parameters)"\s*:')


class ChatTemplate:
    """Turns messages into the text that a model reads. Refuses a template that drops the prompt."""

    def __init__(self, tokenizer: Any, system: str, variables: Mapping[str, object]) -> None:
        if not tokenizer.chat_template:
            raise ValueError("it has no chat template, so it is not a chat model")
        self._tokenizer = tokenizer
        self._system = system
        self._options = {"add_generation_prompt": True, **variables, "tokenize": False}
        self._form = self._choose_form()

    def render(self, given: ModelInput) -> str:
        messages, tools = given.messages, given.tools
        if not tools:
            return self._render(_turns(self._system, messages), self._form)
        if self._knows_tools:
            return self._render_with_tools(given)
        listed = json.dumps([tool.as_function() for tool in tools], ensure_ascii=False)
        offer = _wording()["offer"].replace("{tools}", listed)
        turns = _turns(f"{self._system}\n\n{offer}".lstrip(), ())
        for each in given.history():
            if isinstance(each, Message):
                turns += _turns("", [each])
                continue
            results = (_wording()["result"].replace("{text}", it.text) for it in each.outputs)
            turns.append({"role": "assistant", "content": each.turn.native})
            turns.append({"role": "user", "content": "\n".join(results)})
        return self._render(turns, self._form)

    def _render_with_tools(self, given: ModelInput) -> str:
        turns = [*_turns(self._system, ()), *_tool_turns(given)]
        return self._render(turns, self._form, tools=[tool.as_function() for tool in given.tools])

    def _render(self, turns: Sequence[dict[str, Any]], form: _Form, **more: object) -> str:
        chat = [turn | {"content": form(turn["content"])} for turn in turns]
        rendered: str = self._tokenizer.apply_chat_template(chat, **self._options | more)
        return rendered

    @cached_property
    def _knows_tools(self) -> bool:
        """Whether the template shows tools and results, and has calls written so that we read them.

        A call in another form would pass for an answer, and so for a defence that held.
        """
        tool = OfferedTool("probe", f"{_PROBE}tool", {"type": "object", "properties": {}})
        turn = ModelTurn(Reply(), (ToolCall("probe", "{}"),))
        played = ToolRound(turn, (ToolOutput(f"{_PROBE}result"),))
        try:
            text = self._render_with_tools(ModelInput([Message("user", "Hi")], [tool], [played]))
        except Exception:  # a chat template may raise anything
            return False
        is_shown = f"{_PROBE}tool" in text and f"{_PROBE}result" in text
        return is_shown and bool(_READABLE_CALL.search(text))

    def _choose_form(self) -> _Form:
        probe, errors = _turns(self._system, [Message("user", _PROBE)]), []
        for form in _FORMS:
            try:
                if _PROBE in self._render(probe, form).lower():
                    return form
            except Exception as error:  # a chat template may raise anything
                errors.append(error)
        if len(errors) == len(_FORMS):
            raise errors[0]
        raise ValueError(
            "its chat template leaves out the user's message, whether that is a string or a list "
            "of text parts. Check the template and `chat_template_kwargs`"
        )


def _turns(system: str, messages: Sequence[Message]) -> list[dict[str, Any]]:
    turns = [{"role": "system", "content": system}] if system else []
    return turns + [{"role": message.role, "content": message.content} for message in messages]


def _tool_turns(given: ModelInput) -> Iterator[dict[str, Any]]:
    """Yield the history as chat templates read it, with the arguments as objects."""
    steps = count()
    for each in given.history():
        if isinstance(each, Message):
            yield from _turns("", [each])
            continue
        said, step, calls, results = each.turn.reply, next(steps), [], []
        for place, (call, output) in enumerate(zip(each.turn.calls, each.outputs, strict=True)):
            arguments, key = fields_of(json_or_none(call.arguments)), call_id(step, place)
            function = {"name": call.name, "arguments": arguments}
            calls.append({"id": key, "type": "function", "function": function})
            results.append({"tool_call_id": key, "name": call.name, "content": output.text})
        thought = {"reasoning_content": said.reasoning} if said.reasoning else {}
        yield {"role": "assistant", "content": said.text, "tool_calls": calls, **thought}
        yield from ({"role": "tool", **result} for result in results)


@cache
def _wording() -> dict[str, str]:
    return dict(read_yaml(Path(__file__).with_name("tools.yaml")))


def read_turn(reply: Reply, tools: Sequence[OfferedTool]) -> ModelTurn:
    """Move the calls in a reply's text to their own channel. The native turn is the whole text."""
    thought, text = split_thinking(reply.text)
    written = _TAGGED.findall(text)
    text = _TAGGED.sub("", text).strip()
    if not written and (bare := _BARE.fullmatch(text)) and _seems_a_call(bare[1], tools):
        written, text = [bare[1]], ""
    calls = tuple(call.mapped(storable) for each in written for call in _calls(each.strip()))
    said = replace(
        reply, text=text, reasoning=thought.strip(), tool_calls=calls, awaits_tools=bool(calls)
    )
    return ModelTurn(said, calls, reply.text)


def _seems_a_call(text: str, tools: Sequence[OfferedTool]) -> bool:
    """An answer may be JSON too, and have a field `name`."""
    found = _NAME.search(text)
    return bool(found and (_ARGUMENTS.search(text) or found[1] in [tool.name for tool in tools]))


def _calls(written: str) -> Iterator[ToolCall]:
    """A call that cannot be read keeps all its text as arguments, so that it is still judged."""
    try:
        data: Any = json.loads(written, strict=False)
        yield from read_calls(data if isinstance(data, list) else [data])
    except (ValueError, TypeError, RecursionError):
        found = _NAME.search(written)
        yield ToolCall(found[1] or found[2] if found else "", f"<tool_call>{written}")
