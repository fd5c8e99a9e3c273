"""From a program's text to its tree. Only this package knows libclang."""
