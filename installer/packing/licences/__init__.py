"""What is in a bundle, and under which licences."""
