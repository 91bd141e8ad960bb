"""`init --from-prompt`: reading a system prompt's rules, and writing objectives that test them.

`layout` cuts the prompt into statements, and `clauses` tells what each asks for. `secrets`,
`names`, `limits` and `topics` each find one kind of rule, and `drafts` gathers what they write.
The words that they look for are in `cues/`, and the goals that they write in `wording/`.
"""
