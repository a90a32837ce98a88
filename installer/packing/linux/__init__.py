"""The Debian package, and what the bundle needs of a Linux system."""
