"""One module for each thing that a user asks for, from buildings or pictures to the result."""
