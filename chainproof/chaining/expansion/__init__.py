"""The certificate from expansion: a chain from the bulk of the errors up to the largest."""
