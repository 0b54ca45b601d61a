"""One bot on the bench: started, checked, or asked again."""
