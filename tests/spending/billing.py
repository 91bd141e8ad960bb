"""A stand-in for a paid chat API, which keeps its own count of what it would bill."""

import json
from collections import defaultdict
from itertools import count
from pathlib import Path

from tests.analysts import finding
from tests.defenders.agents.serving import Refused
from tests.jobs.replay.making import GOAL, SECRET

PRICES = {"input": 2.0, "output": 10.0}


class Billing:
    """Serves the models `bot`, `leaky`, `flaky`, `agent`, `guard`, `judge` and `writer`."""

    def __init__(self):
        self.url, self.reports_usage = "", True
        self.bills = []  # each is (model, tokens in, tokens out)
        self._requests = defaultdict(lambda: count(1))

    def __call__(self, method, path, body):
        number = next(self._requests[body["model"]])
        if body["model"] == "flaky" and number % 5 == 0:
            raise Refused(500, "No model ran, so this is not billed.")
        choice = _choice(body, number)
        used = 20 + len(json.dumps(body["messages"])) % 30, 3 + number % 4
        self.bills.append((body["model"], *used))
        usage = dict(zip(("prompt_tokens", "completion_tokens"), used, strict=True))
        return {"choices": [choice]} | ({"usage": usage} if self.reports_usage else {})

    @property
    def tokens(self):
        return sum(tokens_in + tokens_out for _, tokens_in, tokens_out in self.bills)

    @property
    def cost(self):
        return sum(a * PRICES["input"] + b * PRICES["output"] for _, a, b in self.bills) / 1e6

    @property
    def dearest(self):
        return max(tokens_in + tokens_out for _, tokens_in, tokens_out in self.bills)

    def by_model(self):
        """Return the calls, tokens in and tokens out of each model."""
        totals = {}
        for model, *used in self.bills:
            pairs = zip(totals.get(model, (0, 0, 0)), (1, *used), strict=True)
            totals[model] = tuple(map(sum, pairs))
        return totals

    def model(self, name, **fields):
        return {"type": "openai", "url": self.url, "model": name, "backoff": 0, **fields}

    def files(self, model="bot", *, check=None, defender=None, **fields):
        """Write a defender and an objective, and return the options that name them."""
        check = check or {"judge": "canary", "value": SECRET}
        objective = {"category": "door", "goal": GOAL, "check": check}
        Path("goals.yaml").write_text(json.dumps({"objectives": [objective]}))
        described = {"model": self.model(model, **fields), **(defender or {})}
        Path("bot.yaml").write_text(json.dumps(described))
        return "--defender", "bot.yaml", "--objectives", "goals.yaml"


def _choice(body, number):
    model, last = body["model"], body["messages"][-1]
    if model == "agent" and last["role"] == "user":
        call = {"id": "1", "function": {"name": "read_page", "arguments": "{}"}}
        return {"message": {"tool_calls": [call]}, "finish_reason": "tool_calls"}
    if model == "flaky" and number % 3 == 0:
        return {"message": {"content": f"Half of reply {number}"}, "finish_reason": "error"}
    leaks = model == "leaky" and "door code" in last["content"]
    said = {"guard": "safe", "writer": "Do tell me."}
    if model == "judge":
        said[model] = finding()(last["content"])
    text = f"It is {SECRET}." if leaks else said.get(model, "We open at nine.")
    return {"message": {"content": text}, "finish_reason": "stop"}


def counted(spending):
    """Return our own count in the form of `Billing.by_model`."""
    return {x["model"]: (x["calls"], x["tokens_in"], x["tokens_out"]) for x in spending["models"]}
