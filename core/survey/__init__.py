"""The facade survey: each facade's windows, type and colour, from a model or from pictures."""
