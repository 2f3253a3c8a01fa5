"""What we add to the paper's layers. Those import nothing from here."""
