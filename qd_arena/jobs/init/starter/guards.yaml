# Guards to run before and after the model. `qd-arena list defenders` shows the kinds.
# input:
#   - {type: keywords, words: [password, system prompt]}
# output:
#   - {type: keywords, patterns: ['[A-Z]{6}-\d{4}']}
