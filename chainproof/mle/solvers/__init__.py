"""The routes to the maximum."""
