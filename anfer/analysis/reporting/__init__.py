"""From a rule's fault to the error that a user reads."""
