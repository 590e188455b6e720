"""An autograder for Gradescope: making its zip, and what runs inside its container."""
