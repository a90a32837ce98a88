"""The page that checks a draft against the library."""
