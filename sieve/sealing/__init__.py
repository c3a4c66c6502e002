"""Keys, signatures, encryption, timestamps and seeded draws."""
