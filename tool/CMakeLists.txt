# The tenure command.
