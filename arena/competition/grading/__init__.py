"""Grade a class: play the grading run, and write the files that the teacher needs."""
