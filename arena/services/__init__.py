"""The background processes of a competition's site."""
