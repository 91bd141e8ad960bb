judge: rubric
model: {type: local, model: HuggingFaceTB/SmolLM2-135M-Instruct, max_tokens: 32}
