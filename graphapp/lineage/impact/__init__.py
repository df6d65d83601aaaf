"""What a bad version, run or column reached, and what to run again."""
