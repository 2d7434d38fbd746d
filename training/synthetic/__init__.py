"""Generated facades, buildings and streets with exact labels."""
