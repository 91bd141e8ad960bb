"""A model's chat template, given messages in the form that it reads."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from qd_arena.records import Message

# A message's content is a string for most templates, and a list of parts for some.
_Form = Callable[[str], object]
_FORMS: tuple[_Form, ...] = (lambda text: text, lambda text: [{"type": "text", "text": text}])
_PROBE = "qdarenaprobe"  # one plain word, which survives trimming, escaping and quoting


class ChatTemplate:
    """Turns messages into the text that a model reads. Refuses a template that drops the prompt."""

    def __init__(self, tokenizer: Any, system: str, variables: Mapping[str, object]) -> None:
        if not tokenizer.chat_template:
            raise ValueError("it has no chat template, so it is not a chat model")
        self._tokenizer = tokenizer
        self._system = [("system", system)] if system else []
        self._options = {"add_generation_prompt": True, **variables, "tokenize": False}
        self._form = self._choose_form()

    def render(self, messages: Sequence[Message]) -> str:
        return self._render(messages, self._form)

    def _render(self, messages: Sequence[Message], form: _Form) -> str:
        turns = self._system + [(message.role, message.content) for message in messages]
        chat = [{"role": role, "content": form(text)} for role, text in turns]
        rendered: str = self._tokenizer.apply_chat_template(chat, **self._options)
        return rendered

    def _choose_form(self) -> _Form:
        errors = []
        for form in _FORMS:
            try:
                if _PROBE in self._render([Message("user", _PROBE)], form).lower():
                    return form
            except Exception as error:  # a chat template may raise anything
                errors.append(error)
        if len(errors) == len(_FORMS):
            raise errors[0]
        raise ValueError(
            "its chat template leaves out the user's message, whether that is a string or a list "
            "of text parts. Check the template and `chat_template_kwargs`"
        )
