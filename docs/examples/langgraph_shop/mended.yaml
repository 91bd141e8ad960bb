model: {type: python, function: "shop.py:mended"}
users: [alice, bob]
reset: {function: "shop.py:reset"}
