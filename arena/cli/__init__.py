"""The command line interface. No other part of arena prints.

Commands import what they need when they run, so that `--help` does not wait for pandas.
"""
