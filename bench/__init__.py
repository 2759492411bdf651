"""Times each operation beside its peers in one run. Start it with `./run bench`."""
