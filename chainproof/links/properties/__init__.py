"""What is proved about a link: the assumptions, log-concavity, the constants and the rates."""
