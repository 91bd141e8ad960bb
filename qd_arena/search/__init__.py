"""The attacker: a pure ask/tell search that knows goals, replies and verdicts, and nothing else."""
