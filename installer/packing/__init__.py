"""Builds and checks the installers. docs/deployment.md says how to use it."""
