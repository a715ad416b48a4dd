"""The certificate from electrical flows, which needs no expansion."""
