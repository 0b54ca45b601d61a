"""Work out why a bot failed and how to fix it, from its files and the fault's data.

To add a cause, write a rule in causes.py or a pattern in patterns.py.
"""

from arena.entries.diagnosis.advice import find_misspelt_methods, suggest_fix
from arena.entries.diagnosis.causes import find_cause
from arena.entries.diagnosis.symptoms import Symptoms

__all__ = ["Symptoms", "find_cause", "find_misspelt_methods", "suggest_fix"]
