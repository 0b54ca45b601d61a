run: python expert.py
