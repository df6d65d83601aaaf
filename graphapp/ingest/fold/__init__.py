"""Work out the rows that a batch of events gives. graphapp.store.writes has the statements that save them."""
