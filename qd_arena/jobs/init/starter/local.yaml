# The system under test: a Hugging Face chat model that runs on this machine, with no key.
# For your own endpoint, run `qd-arena init FOLDER --url URL`.
name: my assistant
model:
  type: local
  model: $model
  # Your instructions, with the secrets that objectives.yaml looks for.
  $system
