"""InterPro, Pfam releases, UniProt and NCBI: all network code."""
