"""Research across many documents: its plan, its journal, the specialists and the writer."""
