"""Reading what a class handed in: a notebook, a folder, or a learning platform's zip."""
