"""The analyst: a capable chat model of the user's choosing, for the jobs that need language.

It fills three seats. As judge it reads replies for rules of conduct, as writer it turns a policy
into objectives, and as attacker it talks to the defender. Each seat's prompts are a YAML file here.
"""
