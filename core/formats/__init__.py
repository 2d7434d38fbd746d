"""Files that Windowsmith reads and writes."""
