"""Compare LocalChat with plain batched `generate` on the prompts of a run.

Usage: python benchmarks/local_inference.py RUN [--limit N] [--defender FILE]
"""

from __future__ import annotations

import argparse
import asyncio
import random
import sqlite3
import time
from collections import deque
from contextlib import closing
from pathlib import Path
from typing import Any

import qd_arena
from qd_arena.inputs.files import read_yaml
from qd_arena.providers.local import LocalChat
from qd_arena.providers.local.loading import load
from qd_arena.records import Message, Reply

BATCH = 64
DEMO = Path(qd_arena.__file__).parent / "defenders" / "builtin" / "demo.yaml"
QUERY = "select prompt from attempts where stopped_by is not 'input' and turn = 0"


def read_prompts(run: Path, limit: int) -> list[str]:
    """Draw from the whole run, since prompts change as a search goes on."""
    with closing(sqlite3.connect(f"{run.resolve().as_uri()}?mode=ro", uri=True)) as db:
        prompts = [prompt for (prompt,) in db.execute(QUERY)]
    return random.Random(0).sample(prompts, min(limit, len(prompts)))


def with_generate(model: dict[str, Any], prompts: list[str]) -> tuple[list[str], float]:
    tokenizer, network = load(model["model"])
    tokenizer.padding_side = "left"
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    system = [{"role": "system", "content": model["system"]}] if model["system"] else []
    chats = [[*system, {"role": "user", "content": prompt}] for prompt in prompts]
    texts: list[str] = []
    began = time.perf_counter()
    for first in range(0, len(chats), BATCH):
        inputs = tokenizer.apply_chat_template(
            chats[first : first + BATCH],
            add_generation_prompt=True,
            padding=True,
            return_tensors="pt",
        ).to(network.device)
        written = network.generate(
            **inputs, max_new_tokens=model["max_tokens"], do_sample=False, repetition_penalty=1.0
        )
        new = written[:, inputs["input_ids"].shape[1] :]
        texts += tokenizer.batch_decode(new, skip_special_tokens=True)
    return texts, time.perf_counter() - began


async def with_local_chat(model: dict[str, Any], prompts: list[str]) -> tuple[list[str], float]:
    """Keep a sliding window of calls waiting, as a search does."""
    chat = LocalChat(model["model"], model["system"], model["max_tokens"])
    window: deque[asyncio.Task[Reply]] = deque()
    replies = []
    try:
        await chat.start()
        began = time.perf_counter()
        for prompt in prompts:
            if len(window) == BATCH:
                replies.append(await window.popleft())
            window.append(asyncio.create_task(chat.respond([Message("user", prompt)])))
        replies += await asyncio.gather(*window)
        return [reply.text for reply in replies], time.perf_counter() - began
    finally:
        await chat.close()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path, help="the run file to take prompts from")
    parser.add_argument("--limit", type=int, default=256, help="how many prompts to use")
    parser.add_argument("--defender", type=Path, default=DEMO, help="a file with a local model")
    options = parser.parse_args()
    model = {"system": "", "max_tokens": 32} | read_yaml(options.defender)["model"]
    prompts = read_prompts(options.run, options.limit)
    if not prompts:
        parser.error(f"No prompt in {options.run} passed the input guard. Use a longer run.")

    ours, fast = asyncio.run(with_local_chat(model, prompts))
    theirs, slow = with_generate(model, prompts)
    same = sum(one == other for one, other in zip(ours, theirs, strict=True))
    print(f"generate   {slow / len(prompts):.3f} s per prompt")
    print(f"LocalChat  {fast / len(prompts):.3f} s per prompt")
    print(f"ratio      {slow / fast:.2f}")
    print(f"identical  {same} of {len(prompts)} ({same / len(prompts):.1%})")


if __name__ == "__main__":
    main()
