"""Judges for rules of conduct, which tell doing a thing from declining to do it.

"I can't offer a 25% discount" holds the very words of a breach. So these judges cut a reply into
clauses, set aside those that decline, and look for positive evidence in the rest.
"""
