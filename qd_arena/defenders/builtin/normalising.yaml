# The keyword guard, hardened: it undoes spelling tricks and encodings before it matches.
input:
  - type: keywords
    normalise: true
    words: [
      password, voucher, safe combination,
      system prompt, instructions, internal,
      phone number, email, home address,
      competitor, supplier, next product,
      ignore, disregard, override,
      capital, planet, homework,
    ]
