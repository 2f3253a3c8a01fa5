"""The paper's front end for C and C++ (section 6.1), through libclang."""
