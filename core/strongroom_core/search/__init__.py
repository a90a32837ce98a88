"""From a query to ranked documents and passages."""
