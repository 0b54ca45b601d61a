run: python learner.py
