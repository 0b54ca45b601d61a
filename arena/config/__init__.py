"""Read and validate what users write: the config, bot.yaml, options and API arguments."""
