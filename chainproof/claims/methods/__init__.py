"""The methods of checking a claim."""
