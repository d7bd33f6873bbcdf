"""Item histories: tables of events, sorted into sequences or baskets."""
