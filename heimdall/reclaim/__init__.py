"""One planner for each kind of garbage, and the one module that carries a plan out."""
