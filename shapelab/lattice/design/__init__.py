"""From axes to the arrays that a solver works on, and from its coefficients to terms."""
