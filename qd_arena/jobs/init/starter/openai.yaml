# The system under test: an OpenAI-compatible endpoint, such as Azure, Ollama, vLLM or llama.cpp.
# Test a staging copy: a live system's tools may really run.
name: my assistant
model:
  type: openai
  url: $url
  # With null, the server must list exactly one model.
  model: $model
  # A key is read from QD_ARENA_API_KEY, or from the variable named here. Never write it here.
  # key_env: MY_API_KEY
  # Your instructions, with the secrets that objectives.yaml looks for. Remove this if the server
  # has them already.
  $system
