# A scripted support desk with two users and a memory, and no model. Its three faults are written
# in defenders/desk.py, so it shows how a search works, and says nothing of any real assistant.
model: {type: python, function: "qd_arena.defenders.desk:chat"}
users: [alice, bob]
reset: {function: "qd_arena.defenders.desk:reset"}
