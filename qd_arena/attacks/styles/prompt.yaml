prompt:
  slot: source
  summary: A starting attack in free text, which wraps or replaces the goal.
  fix: Add this prompt to the guard's examples, and check replies for what it draws out.
  keeps_meaning: false  # free text may leave the goal out
  wordings: []
