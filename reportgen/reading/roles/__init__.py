"""What each column, and each value in it, stands for."""
