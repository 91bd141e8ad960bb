# How a model is told of tools, and of their results, when its chat template will not serve.
offer: |-
  You have access to the following tools:
  <tools>{tools}</tools>

  To call a tool, answer in exactly this form and with no other text:
  <tool_call>[{"name": "tool_name", "arguments": {"argument": "value"}}]</tool_call>
  Its result then comes back to you. When you need no tool, answer the user in plain words.
result: |-
  <tool_response>
  {text}
  </tool_response>
