"""The front end for English (section 6.2): sentences as constituency trees."""
