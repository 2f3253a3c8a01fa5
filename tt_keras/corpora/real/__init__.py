"""Code that people wrote: projects, their history, and students' programs."""
