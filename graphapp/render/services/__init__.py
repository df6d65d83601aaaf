"""The entity graph of a range as a picture, and the services beside a lineage graph."""
