"""A language model of the Llama family, with a clkit kernel for every layer."""
