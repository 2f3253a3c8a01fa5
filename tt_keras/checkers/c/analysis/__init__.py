"""One analysis of a whole program, on which every repair of C rests."""
