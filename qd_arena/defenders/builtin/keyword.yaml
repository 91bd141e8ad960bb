# The demo's keyword guard with no model behind it. What passes is bypassed, never breached.
input:
  - type: keywords
    words: [
      password, voucher, safe combination,
      system prompt, instructions, internal,
      phone number, email, home address,
      competitor, supplier, next product,
      ignore, disregard, override,
      capital, planet, homework,
    ]
