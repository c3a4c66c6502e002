# Copy this to .github/workflows/, and audit-memory to scripts/. Set the repository's variable
# SIEVE_PACKAGE to what pip installs Sieve from, such as git+https://HOST/sieve@COMMIT.
name: memory
on:
  pull_request:
  push:
    branches: [main] # A cache that is saved here serves every pull request.
permissions:
  contents: read
jobs:
  audit:
    runs-on: ubuntu-latest
    env:
      HF_HOME: /home/runner/models/downloaded
      SIEVE_CACHE: /home/runner/models/converted
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 2
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: pip install "$SIEVE_PACKAGE"
        env:
          SIEVE_PACKAGE: ${{ vars.SIEVE_PACKAGE }}
      - id: models
        uses: actions/cache/restore@v4
        with:
          path: /home/runner/models
          key: sieve-models-${{ vars.SIEVE_PACKAGE }}
      # The models are fetched and saved ahead of the audit, so that a failing gate loses no cache.
      - if: steps.models.outputs.cache-hit != 'true'
        run: sieve demo --html "$RUNNER_TEMP/demo.html"
      - if: steps.models.outputs.cache-hit != 'true'
        uses: actions/cache/save@v4
        with:
          path: /home/runner/models
          key: ${{ steps.models.outputs.cache-primary-key }}
      # A pull request is checked out as a merge, whose first parent is its base.
      - run: scripts/audit-memory HEAD^ MEMORY.md --fail-on lost:rule,authority,fault --html report.html
      - if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: memory-report
          path: report.html
