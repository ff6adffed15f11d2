"""Pure JAX on arrays: no labels, frames, files or global state."""
