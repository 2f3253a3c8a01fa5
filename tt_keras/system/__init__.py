"""Other programs and the machine: git, processes, cores, folders and compile commands."""
