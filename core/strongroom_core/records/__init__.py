"""What Strongroom keeps of its own work: conversations, usage and the audit log."""
