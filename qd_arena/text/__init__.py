"""Reading text: its words, sentences, language, disguises, amounts and refusals.

A guard may take words and sentences from here. The rest is how judges read, and a guard that
shared it would hide from the judge whatever it missed itself.
"""
