"""Write a run's results for people: CSV files, HTML pages, feedback folders and reviews."""
