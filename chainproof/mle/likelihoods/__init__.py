"""The log-likelihoods, and the compiled passes that evaluate them."""
