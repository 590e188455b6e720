"""The spreadsheets: our own, which the instructor types in, and the learning platform's."""
