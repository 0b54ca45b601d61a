"""What a run keeps on disk: its plan, its database, its folder, and feedback packs."""
