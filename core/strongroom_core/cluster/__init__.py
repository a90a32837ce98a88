"""The site library: sources that are published to an OpenSearch cluster, and searched there."""
