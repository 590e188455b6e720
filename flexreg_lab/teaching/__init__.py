"""The instructor's side: releasing exercises, marking a class, building the book."""
