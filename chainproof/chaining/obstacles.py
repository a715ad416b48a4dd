"""What stops an argument for a certificate."""


class ObstacleError(Exception):
    """The argument gives no bound on these data. The message says why, to the user."""
