"""The MSI and the templates for Group Policy."""
