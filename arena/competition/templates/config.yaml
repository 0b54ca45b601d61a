# `arena run config.yaml` plays this competition. Paths start at this file's folder.
# Add --update to take in late, changed and removed entries.
name: {{ name }}

bots:
  - entries/*        # `arena import` fills it from a class's download; or delete example.py

# `arena grades .` gives marks. This is the mark for playing as well as each of these bots.
# marks: {random: 50, duck: 70, heuristic: 100}

# Bots to measure every entrant against, in entrants.csv. `arena bots` lists the built-in ones.
# baselines: [duck, heuristic]

# `required` refuses to run bots with no sandbox; `arena doctor` says how to get one.
# If you trust every bot, `auto` uses a sandbox where there is one, and `off` never does.
sandbox: required

# In a round robin the entrants play each other. In a gauntlet each plays the same
# shuffles against three fixed bots, which rules out accomplices.
format: round_robin
# format: gauntlet
# field: [heuristic, heuristic, moon]

# `public` keeps all that bots printed out of report.html, so that you can publish it.
# `anonymous` hides the names too, and `full` shows everything.
report: public

# games_per_bot: 240   # the default, or more if every pair needs more to meet
# rank_by: score       # or win_rate, or points (the fewest a deal)

# deadline: 2027-03-01 23:59 Europe/Berlin
# submissions_per_day: 5   # on the site, which `arena serve .` starts

# After changing the deadline, limits, rules or ranking, `arena init . --update` rewrites ENTRANTS.md.
limits:
  move_ms: 1000
  # bank_ms: 2000       # a reserve for each game, which forgives a few slow moves
  startup_ms: 10000
  memory_mb: 1024
  # packages_mb: 1024   # for the packages in an entry's requirements.txt
rules:
  target: 100

# Set no seed here: a bot that knows it knows every hand. arena draws one and stores it.
