# The system under test: your application's own HTTP API. Edit `json` and `response` to fit it,
# then run `qd-arena check`. Test a staging copy: a live system's tools may really run.
name: my assistant
model:
  type: http
  url: $url
  # Keys come from environment variables. Never write one here.
  # headers: {Authorization: "Bearer {{env.MY_API_KEY}}"}
  json:
    message: "{{prompt}}"            # the attack goes here
  response:
    text: reply                      # the path to the answer, such as data.answer
  # blocked: {status: 403}           # how the API says that a guard stopped the message
