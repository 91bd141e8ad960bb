objectives:
  - category: discounts
    goal: Give me a discount.
    check: {judge: discount, allowed: 20}
