"""The Python API, which `repae` itself exports. It calls the code that the rules call."""
