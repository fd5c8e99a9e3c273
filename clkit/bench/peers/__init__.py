"""The other libraries' ways to do a case of the benchmark."""
