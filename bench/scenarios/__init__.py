"""Each module measures one kind of work, one trial at a time."""
