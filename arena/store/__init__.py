"""Read and write what arena stores: runs, feedback packs and a competition's records."""
