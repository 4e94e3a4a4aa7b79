"""One module for each workflow rule; `repae step NAME` runs that module's `main`."""
