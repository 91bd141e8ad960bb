# The system under test: a chat page, used through a browser. `input`, `send` and `reply` are CSS
# selectors. Test a staging copy: a live system's tools may really run.
name: my assistant
model:
  type: browser
  url: $url
  $page
