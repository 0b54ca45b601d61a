"""Works out why a bot failed and how to fix it, from its files and the fault's data.

To add a cause, write a rule in causes.py or a pattern in patterns.py.
"""

from arena.entries.diagnosis.advice import likely_fix, misspelt_methods
from arena.entries.diagnosis.causes import true_cause
from arena.entries.diagnosis.symptoms import BUILD, UNSTARTED, Cause, Symptoms

__all__ = [
    "BUILD",
    "UNSTARTED",
    "Cause",
    "Symptoms",
    "likely_fix",
    "misspelt_methods",
    "true_cause",
]
