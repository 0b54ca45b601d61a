"""Code that only Windows can run: jobs, overlapped pipes and hidden consoles."""
