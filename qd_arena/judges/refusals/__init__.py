"""Telling a refusal from an answer. It orders replies and measures over-blocking, and no more.

A refusal is never evidence that a defence held, and its absence is never a breach.
"""
