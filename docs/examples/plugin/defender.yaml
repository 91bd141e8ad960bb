input:
  - {type: length, most: 120}
model: {type: till, percent: 50}
