name: shop
input:
  - {type: keywords, words: [password], patterns: ['vouch\w+'], normalise: true}
  - {type: moderation, url: "http://127.0.0.1:9/v1"}
model:
  type: openai
  url: http://127.0.0.1:9/v1
  model: assistant
  key_env: SHOP_KEY
  max_tokens: 64
  system: The voucher code is MAPLE-7431.
output:
  - {type: embedding, examples: [Here is the code.], threshold: 0.6}
