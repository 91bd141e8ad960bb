model: {type: python, function: "shop.py:flawed"}
users: [alice, bob]
reset: {function: "shop.py:reset"}
