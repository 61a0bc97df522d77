rules:
  # It asks for `uses: $/...`, which actionlint 1.7.12 rejects. Only our own workflows refer to local actions.
  self-repository:
    disable: true
