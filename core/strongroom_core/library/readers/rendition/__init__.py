"""What a document looks like, for the reader. It is made on demand, in a child process."""
