"""The paper's analyses and experiments, and the report on them."""
