"""Keep the people of a competition: who they are, their teams, and their submissions."""
