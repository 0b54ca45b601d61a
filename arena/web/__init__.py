"""The site's web process. It serves pages and stores uploads; arena.services does the rest."""
