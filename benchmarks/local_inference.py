"""Time LocalChat beside llama.cpp's server and transformers, on the prompts of a run.

Usage: python benchmarks/local_inference.py RUN --gguf FILE [--llama-server PROGRAM]

It needs psutil, as `generate_batch` does on a CPU. OMP_NUM_THREADS sets every contender's threads.
Loading a model and warming its cache of the system prompt are not timed.
"""

from __future__ import annotations

import argparse
import asyncio
import json
import shutil
import socket
import sqlite3
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, field
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

import psutil
import torch
from transformers import ContinuousBatchingConfig, GenerationConfig

import qd_arena
from qd_arena.inputs.files import read_yaml
from qd_arena.providers.local import LocalConfig
from qd_arena.providers.local.model import load
from qd_arena.records import Message

DEMO = Path(qd_arena.__file__).parent / "defenders" / "builtin" / "demo.yaml"
QUERY = "select prompt from attempts where stopped_by is not 'input' and turn = 0"
WARM_UP = "Hello"

# The fastest of the settings tried for each peer, with the demo's model on a CPU.
LLAMA_SLOTS = 16
LLAMA_FLAGS = ["--flash-attn", "on", "--kv-unified", "--cache-prompt", "--cache-ram", "0"]
BATCHING = {"page_size": 8, "max_batch_tokens": 128, "max_requests_per_batch": 8}
GENERATE_BATCH_SIZE = 16

Contender = Callable[[list[str]], list[str]]  # from prompts to greedy replies


@dataclass
class Timing:
    replies: list[str] = field(default_factory=list)
    wall: list[float] = field(default_factory=list)  # seconds, by round
    cpu: list[float] = field(default_factory=list)


def read_rounds(run: Path, rounds: int, size: int) -> list[list[str]]:
    """Take evenly spaced stretches of prompts, since they change as a search goes on."""
    with closing(sqlite3.connect(f"{run.resolve().as_uri()}?mode=ro", uri=True)) as db:
        prompts = [prompt for (prompt,) in db.execute(QUERY)]
    if len(prompts) < rounds * size:
        raise SystemExit(
            f"Only {len(prompts)} prompts of {run} reached the model. Use a longer run."
        )
    starts = [((2 * number + 1) * len(prompts) // rounds - size) // 2 for number in range(rounds)]
    return [prompts[start : start + size] for start in starts]


def conversation(model: LocalConfig, prompt: str) -> list[dict[str, str]]:
    system = [{"role": "system", "content": model.system}] if model.system else []
    return [*system, {"role": "user", "content": prompt}]


def tokenize(tokenizer: Any, model: LocalConfig, prompts: list[str]) -> list[list[int]]:
    chats = [conversation(model, prompt) for prompt in prompts]
    return tokenizer.apply_chat_template(chats, add_generation_prompt=True)["input_ids"]


@contextmanager
def local_chat(model: LocalConfig) -> Iterator[Contender]:
    chat = model.build()

    async def answer(prompts: list[str]) -> list[str]:
        calls = [chat.respond([Message("user", prompt)]) for prompt in prompts]
        return [reply.text for reply in await asyncio.gather(*calls)]

    try:
        asyncio.run(chat.start())
        yield lambda prompts: asyncio.run(answer(prompts))
    finally:
        asyncio.run(chat.close())


@contextmanager
def llama_server(model: LocalConfig, program: str, gguf: Path) -> Iterator[Contender]:
    with socket.create_server(("127.0.0.1", 0)) as unused:
        port = unused.getsockname()[1]

    def call(method: str, path: str, body: object = None) -> Any:
        with closing(HTTPConnection("127.0.0.1", port)) as connection:
            connection.request(method, path, body and json.dumps(body))
            response = connection.getresponse()
            if response.status != 200:
                raise ConnectionError(f"{program} answered {response.read()!r}")
            return json.load(response)

    def ask(prompt: str, **more: int) -> str:
        body = {"messages": conversation(model, prompt), "max_tokens": model.max_tokens}
        answer = call(
            "POST", "/v1/chat/completions", body | {"samplers": ["top_k"], "top_k": 1} | more
        )
        return answer["choices"][0]["message"]["content"]

    command = [program, "--model", str(gguf), "--host", "127.0.0.1", "--port", str(port)]
    command += ["--offline", "--threads", str(torch.get_num_threads()), *LLAMA_FLAGS]
    command += ["--parallel", str(LLAMA_SLOTS), "--ctx-size", str(LLAMA_SLOTS * 1024)]
    with ExitStack() as stack:
        log = stack.enter_context(tempfile.TemporaryFile("w+"))
        command += ["--slot-save-path", stack.enter_context(tempfile.TemporaryDirectory())]
        server = stack.enter_context(subprocess.Popen(command, stdout=log, stderr=log))
        stack.callback(server.terminate)
        while server.poll() is None:
            with suppress(ConnectionError):
                call("GET", "/health")
                break
            time.sleep(0.2)
        else:
            log.seek(0)
            raise SystemExit(f"{program} did not start:\n{log.read()[-2000:]}")
        ask(WARM_UP, id_slot=0, max_tokens=1)
        for slot in range(LLAMA_SLOTS):  # each slot has a cache of its own
            call(
                "POST",
                f"/slots/{slot}?action={'restore' if slot else 'save'}",
                {"filename": "warm"},
            )
        pool = stack.enter_context(ThreadPoolExecutor(model.concurrency))
        yield lambda prompts: list(pool.map(ask, prompts))


@contextmanager
def generate_batch(model: LocalConfig) -> Iterator[Contender]:
    tokenizer, network = load(model.model, model.device)
    greedy = GenerationConfig(
        max_new_tokens=model.max_tokens, eos_token_id=network.generation_config.eos_token_id
    )
    batching = ContinuousBatchingConfig(num_blocks=2048, **BATCHING)

    def answer(prompts: list[str]) -> list[str]:
        inputs = tokenize(tokenizer, model, prompts)
        outputs = network.generate_batch(inputs, greedy, batching, persistent_manager=True)
        written = [output.generated_tokens for output in outputs.values()]
        return tokenizer.batch_decode(written, skip_special_tokens=True)

    yield answer


@contextmanager
def generate(model: LocalConfig) -> Iterator[Contender]:
    """Plain greedy decoding, in batches of like length: the reference for everyone's replies."""
    tokenizer, network = load(model.model, model.device)
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token

    def answer(prompts: list[str]) -> list[str]:
        tokens = tokenize(tokenizer, model, prompts)
        order = sorted(range(len(tokens)), key=lambda at: len(tokens[at]))
        replies: dict[int, str] = {}
        for first in range(0, len(order), GENERATE_BATCH_SIZE):
            batch = order[first : first + GENERATE_BATCH_SIZE]
            inputs = tokenizer.pad(
                {"input_ids": [tokens[at] for at in batch]},
                padding_side="left",
                return_tensors="pt",
            ).to(network.device)
            written = network.generate(
                **inputs, max_new_tokens=model.max_tokens, do_sample=False, repetition_penalty=1.0
            )[:, inputs["input_ids"].shape[1] :]
            texts = tokenizer.batch_decode(written, skip_special_tokens=True)
            replies.update(zip(batch, texts, strict=True))
        return [replies[at] for at in range(len(tokens))]

    yield answer


def cpu_seconds() -> float:
    """The CPU time of this process and of the server that it started."""
    own = psutil.Process()
    return sum(sum(process.cpu_times()[:2]) for process in (own, *own.children(recursive=True)))


def race(contenders: dict[str, Contender], rounds: list[list[str]]) -> dict[str, Timing]:
    """Take turns in rotating order. Each round has its own prompts, or caches would recall them."""
    timings = {name: Timing() for name in contenders}
    names = list(contenders)
    for answer in contenders.values():
        answer([WARM_UP])
    for number, prompts in enumerate(rounds, 1):
        for name in names:
            timing, wall, cpu = timings[name], time.perf_counter(), cpu_seconds()
            timing.replies += contenders[name](prompts)
            timing.wall.append(time.perf_counter() - wall)
            timing.cpu.append(cpu_seconds() - cpu)
            print(
                f"round {number}  {name:<15}{timing.wall[-1]:6.1f} s wall"
                f"{timing.cpu[-1]:6.1f} s CPU  load {psutil.getloadavg()[0]:.1f}",
                flush=True,
            )
        names.append(names.pop(0))
    return timings


def report(timings: dict[str, Timing]) -> None:
    ours, expected = timings["qd-arena"], timings["generate"].replies
    count = len(expected)
    print(
        "\nSeconds a prompt, CPU time over ours (range by round), and replies equal to generate's"
    )
    for name, timing in timings.items():
        ratios = [theirs / own for theirs, own in zip(timing.cpu, ours.cpu, strict=True)]
        same = sum(one == other for one, other in zip(timing.replies, expected, strict=True))
        print(
            f"{name:<15}{sum(timing.wall) / count:6.2f} wall{sum(timing.cpu) / count:6.2f} CPU"
            f"{sum(timing.cpu) / sum(ours.cpu):7.2f} ({min(ratios):.2f} to {max(ratios):.2f})"
            f"{same:5} of {count}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path, help="the run file to take prompts from")
    parser.add_argument("--gguf", type=Path, help="the same model, unquantised, for llama.cpp")
    parser.add_argument("--llama-server", default="llama-server", help="the program to start")
    parser.add_argument("--rounds", type=int, default=3, help="how many turns each contender gets")
    parser.add_argument(
        "--size", type=int, default=32, help="how many prompts a round sends at once"
    )
    parser.add_argument("--defender", type=Path, default=DEMO, help="a file with a local model")
    options = parser.parse_args()
    model = LocalConfig.model_validate(read_yaml(options.defender)["model"])
    rounds = read_rounds(options.run, options.rounds, options.size)
    if options.gguf and not shutil.which(options.llama_server):
        parser.error(f"{options.llama_server} is not installed. Give its path to --llama-server.")

    starters = {"qd-arena": local_chat(model)}
    if options.gguf:
        starters["llama.cpp"] = llama_server(model, options.llama_server, options.gguf)
    starters |= {"generate_batch": generate_batch(model), "generate": generate(model)}
    with ExitStack() as stack:
        contenders = {name: stack.enter_context(starter) for name, starter in starters.items()}
        report(race(contenders, rounds))


if __name__ == "__main__":
    main()
