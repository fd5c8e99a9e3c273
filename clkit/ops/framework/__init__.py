"""What every operation is made with: its problem, its variants, their buffers and launches."""
