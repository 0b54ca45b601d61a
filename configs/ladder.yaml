# The built-in bots, each on the same shuffles against three of `heuristic`.
# Add your own bot's path to see which rung it has reached.
format: gauntlet
field: [heuristic, heuristic, heuristic]
bots:
  - random
  - duck
  - moon
  - heuristic
  - ../bots/search_bot.py
  - expert
games_per_bot: 96
