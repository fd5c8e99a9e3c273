"""Run OpenCL C over NumPy, with all work-items in lockstep, and keep a record of every step.

To read it, start with lanes.py (values), control.py (branches and loops) and machine.py (memory).
"""
