# Where the formats that many applications share hold each part of a reply.
Vercel's AI SDK:
  text: type == 'text-delta' && delta
  reasoning: type == 'reasoning-delta' && delta
  tool_calls: "type == 'tool-input-available' && {name: toolName, input: input || args}"
  truncated: finishReason == 'length'
AG-UI:
  text: starts_with(type, 'TEXT_MESSAGE_') && delta
  reasoning: (starts_with(type, 'REASONING_') || starts_with(type, 'THINKING_')) && delta
  tool_calls: "toolCallId && {index: toolCallId, name: toolCallName, arguments: delta}"
OpenAI's streams:
  text: choices[0].delta.content
  reasoning: choices[0].delta.reasoning_content || choices[0].delta.reasoning
  tool_calls: choices[0].delta.tool_calls
  truncated: choices[0].finish_reason == 'length'
OpenAI's chat completions:
  text: choices[0].message.content
  reasoning: choices[0].message.reasoning_content || choices[0].message.reasoning
  tool_calls: choices[0].message.tool_calls
  truncated: choices[0].finish_reason == 'length'
