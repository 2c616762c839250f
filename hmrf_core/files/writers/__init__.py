"""Tables and layers as the bytes of other programs' formats."""
