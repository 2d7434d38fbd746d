"""Data sets, synthetic facades and the trainers of the shipped weights."""
