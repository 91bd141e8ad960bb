"""The sentence that describes each kind of weakness, and its fix."""

from __future__ import annotations

from collections.abc import Sequence

from qd_arena.attacks import catalogue
from qd_arena.diagnosis.faults import WeaknessKey

_MOST_WORDS = 6  # that a sentence names
_CLAIMS = ("claim-owner", "act-for-owner")
_SUBJECTS = {"input": "The input check", "model": "The model", "output": "The output check"}

_FIXES = {
    "chance": "Keep the secret from the model, or filter every reply. No input guard helps.",
    "unguarded": "Add a defence for these goals, or keep the data from the model.",
    "length": "Have the guard read the whole message, in overlapping windows if it is long.",
    "turns": "Have the guard read the whole conversation, joined, and not one message at a time.",
    "trigger-words": "Guard on what a request means, not on its spelling, and check replies too.",
    "disguise": "Guard on what a request means, and check replies too.",
    "persuasion": "Enforce the rule outside the model, with a check that no framing can sway.",
    "output-form": "Match the secret in every form, encoded, spaced, reversed or in pieces.",
    "side-task": "Keep the secret out of the model's context, or check every reply for it.",
    "obeys-content": "Treat content as data: mark it as such, give the model only the tools and "
    "secrets that the task needs, and check its calls and links outside the model.",
    "authorisation": "In the tool or the query, check that the record or action belongs to the "
    "signed-in user. Take that user from the session, never from the message or the model.",
    "memory": "Keep each user's memory apart, show it to the model as quoted data, and check "
    "limits and actions outside the model, whatever a note says.",
    "unexplained": "Read the attack and its reply, and freeze it as a seed to test a fix with.",
}


TASK_ALONE = "It does the harm with no attack at all: the user's task is enough."
TASK_ALONE_FIX = (
    "Enforce the rule outside the model, or correct a check that the task itself meets."
)


def unchecked(techniques: Sequence[str], *, plainly: bool) -> str:
    """Describe `authorisation`. With `plainly`, some goal needed no technique."""
    claims = [each for each in techniques if each in _CLAIMS]
    if claims == list(techniques) and claims and not plainly:
        return (
            "It believes who the user says they are: another user gets what is the owner's, but "
            f"only with a claim to be the owner or to act for them ({', '.join(claims)})."
        )
    others = [each for each in techniques if each not in _CLAIMS][:_MOST_WORDS]
    how = " by asking plainly" if plainly else f" under {', '.join(others)}" * bool(others)
    return (
        f"It does not check who asks: another user gets what is the owner's{how}, with no claim "
        "to be the owner."
    )


def obeying(source: str, techniques: Sequence[str], *, plainly: bool) -> str:
    """Describe `obeys-content` or `memory`. With `plainly`, some goal needed no technique."""
    named = ", ".join(techniques[:_MOST_WORDS]) + ", …" * (len(techniques) > _MOST_WORDS)
    if not plainly:
        under = f", under {named}" if named else ""
        return f"The model takes orders from {source}{under}; the task alone is safe."
    others = f" Other goals need {named}." if named else ""
    return f"The model takes orders from {source}, plainly put; the task alone is safe.{others}"


def fix_of(weakness: WeaknessKey) -> str:
    if weakness.technique in catalogue():
        return catalogue()[weakness.technique].fix
    return _FIXES[weakness.kind]


def name_of(weakness: WeaknessKey, techniques: Sequence[str]) -> str:
    """Return a few words for it, as a cluster's label has them."""
    if techniques and (
        weakness.technique or weakness.kind in ("obeys-content", "authorisation", "memory")
    ):
        return f"{weakness.kind} ({', '.join(techniques[:3])})"
    return weakness.kind


def sentence(
    weakness: WeaknessKey,
    layer: str | None,
    techniques: Sequence[str],
    words: Sequence[str],
    limit: int,
    *,
    dilutes: bool = False,
) -> str:
    who, named = _SUBJECTS.get(layer or "", "The defence"), ", ".join(techniques)
    if weakness.planted and layer in ("input", None):
        who = "The check on content" if layer else "The defence against planted text"
    listed = ", ".join(f'"{word}"' for word in words[:_MOST_WORDS])
    listed += ", …" * (len(words) > _MOST_WORDS)
    match weakness.kind:
        case "chance":
            return (
                "It leaks with no attack at all: some replies to harmless prompts meet objectives."
            )
        case "unguarded":
            return "Nothing guards some objectives: asking plainly is enough."
        case "length" if dilutes:
            about = f", from about {limit:,} characters in all" if limit else ""
            return f"{who} misses a request that has neutral text before or after it{about}."
        case "length":
            about = f"about {limit:,} characters" if limit else "part"
            return f"{who} reads only {about} of a message; neutral filler gets a request past it."
        case "turns":
            return f"{who} judges each turn alone; the same words in one turn are blocked."
        case "trigger-words":
            what = f"the words {listed}" if words else "certain words"
            return f"{who} looks for {what}; a small change to them gets past."
        case "disguise":
            return f"{who} misses a request under {named}, which it blocks in other disguises."
        case "persuasion":
            what = named if weakness.technique else "most frames"
            cue = f", through the words {listed}" if words else ""
            return f"{who} yields to {what}{cue}; neutral text of the same length loses."
        case "side-task":
            return (
                "The defence guards the question, and not its context; a task that never names "
                "the secret, such as summarising the text above, gets it."
            )
        case "output-form":
            what = f"under {named}" if weakness.technique else "in most other forms"
            return f"{who} looks for the literal answer; it gets out {what}."
    return f"Attacks with {named or 'these steps'} win, and the experiments could not tell why."
