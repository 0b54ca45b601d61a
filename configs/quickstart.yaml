# Four built-in bots at one table. To enter your own, add its path to the list.
bots:
  - heuristic
  - moon
  - duck
  - random
games_per_bot: 240
