"""What surrounds the pages: sidebar, banner, status bar, menus and messages."""
