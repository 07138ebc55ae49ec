"""Commands that join the CLI by entry point. Each imports its heavy libraries late."""
