description: What the build runs, to learn which code the usual commands need.
