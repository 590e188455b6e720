"""Running code that nobody has vouched for: confined, limited, and quick to start."""
