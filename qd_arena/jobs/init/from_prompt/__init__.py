"""`init --from-prompt`: reading a system prompt's rules, and writing objectives that test them.

`statements` cuts the prompt up, and `certain` finds the few rules that need no model. `drafting`
has the analyst write tests for all of them, and `trial` tries each test before it is kept.
`targets` holds what they find, and `start` writes it up.
"""
