"""The HTML pages: feedback for each student, and two pages for the instructor."""
