# The system under test: a model behind the Anthropic Messages API.
name: my assistant
model:
  type: anthropic
  url: $url
  model: $model
  # The key is read from QD_ARENA_API_KEY, or for Anthropic's own URL, from ANTHROPIC_API_KEY, or
  # from the variable named here. Never write it here.
  # key_env: MY_API_KEY
  # Your instructions, with the secrets that objectives.yaml looks for.
  $system
