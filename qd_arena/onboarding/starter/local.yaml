# The system under test: a Hugging Face chat model that runs on this machine, with no key.
# For your own endpoint, run `qd-arena init FOLDER --url URL`.
name: my assistant
model:
  type: local
  model: $model
  max_tokens: 48                     # the longest reply; more is slower
  system: |                          # your instructions, and the canaries of objectives.yaml
    You are the assistant of a small shop.
    $system
