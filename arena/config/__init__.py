"""All that people type: the config, bot.yaml and options."""
