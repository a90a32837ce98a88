"""What runs in the platform's own Python: PyInstaller's part, and the program's start."""
