"""How each kind of distribution is counted, estimated and spelt."""
