"""One reader per file format. Each lists a file's layers, which are read only when asked for."""
