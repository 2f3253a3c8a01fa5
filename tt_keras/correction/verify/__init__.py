"""Tries repairs against a project's own command.

The project is the current git repository, or else the current folder, unless `--project` names it.
All of it but `.git` is copied, up to 5 GB and 200,000 files. The build tools `make`, `ninja`,
`cmake`, `ctest` and `meson` get the file's name only through `{}`. A run that passes
`--verify_timeout` fails, and its processes are ended. A command that prints more than 16 MB is
started again, and from then on only its status counts.

What is tried depends on how the command does on the original:

- If it fails, the likeliest `--candidates` repairs of all the files are tried, and then the
  findings together. They may be below the model's threshold, unless `--min_confidence` is given.
  The verdict is `fixes a failure`, once the command has failed again without the repair and passed
  again with it. That sees through a stale build, but a flaky test can still get by.
- If it still fails, and prints warnings that can be read, each finding is tried, and then those
  candidates again. The verdict is `removes a warning`.
- If it passes, or has been fixed, each finding is tried on top of those that are kept. The verdict
  is `still passes`, which says only that nothing broke.

Warnings also vanish when a command stops before it gets to them. So for `removes a warning`, both
versions run twice, warnings are compared without their line numbers, and all of this must hold:

- The command ends by itself with the same status, and still prints a warning that can be read.
- It prints no new warning, no compile error, and no new line that tells of a failure.
- Each warning that is gone points to the repaired file.

A suggestion with any verdict but `fixes a failure` stays one, and is tried by itself on top of the
fixes. A finding that is dropped gets a note with the reason, and its warnings count as declined.
The alternatives to a warning's repair are not tried.

In the end the command runs on the files with the repairs that were kept, and one on which it fails
gets an `unverified` note. With `--check` or `--strict`, every file is run. Otherwise, of the files
without a finding, only as many as `--candidates` are.
"""
