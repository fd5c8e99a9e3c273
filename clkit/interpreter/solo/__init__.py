"""A long loop in a single lane, run as plain Python.

In lockstep a statement costs about as much for one lane as for a thousand. But one lane needs no
masks, so its loop can be written out as Python source, with its variables as Python's own.
"""
