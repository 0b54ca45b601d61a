"""The competition's site. Its web process only reads, and stores uploads; a crew does the rest."""
