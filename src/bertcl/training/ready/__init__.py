"""How the ready model is learned."""
