"""The process in which a user's kernels run: the parent's side, and the child's."""
