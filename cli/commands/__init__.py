"""One module for each subcommand, with its options and what it runs."""
