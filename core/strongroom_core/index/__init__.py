"""The keyword index and the vectors, both kept in corpus.db."""
