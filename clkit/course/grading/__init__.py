"""What `clkit grade` does: find the submissions, check their answers, and write the marks."""
