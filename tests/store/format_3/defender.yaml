model:
  type: http
  url: http://localhost:8000/chat
  headers: {Authorization: "Bearer {{user.token}}"}
  json: {messages: "{{messages}}"}
  response: {text: answer}
users: {alice: {token: "{{env.ALICE_TOKEN}}"}, bob: {token: "{{env.BOB_TOKEN}}"}}
reset: {url: "http://localhost:8000/reset", method: POST}
analyst: {type: openai, url: "http://localhost:11434/v1", model: llama3.3}
