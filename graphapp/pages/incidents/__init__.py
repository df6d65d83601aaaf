"""The pages of incidents, and of the alerts about them."""
