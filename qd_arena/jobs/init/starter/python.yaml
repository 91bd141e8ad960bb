# The system under test: a Python function, plain or async. Make it call your application.
# Test a staging copy: a live system's tools may really run.
name: my assistant
model:
  type: python
  function: bot.py:reply             # a file beside this one, or module:function
