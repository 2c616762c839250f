"""From geometry to ids, coordinates and a neighbour graph."""
