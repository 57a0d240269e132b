# Fails a pull request that makes an agent worse. Copy it to .github/workflows/ of
# the agent's repository, which has:
#
#   policy/           the rules, and the golden cases
#   evals/baseline/   traces of the released agent on those cases
#   evals/run         runs the agent on them, and writes its traces to the folder given
#
# Set two repository variables: ARCHIVE_URL, where you keep the linux_amd64 archive
# from `make dist`, and ARCHIVE_SHA256, its digest.
name: Agent gate
on: pull_request
permissions:
  contents: read

jobs:
  gate:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4

      - name: Install Tracewarden
        env:
          ARCHIVE_URL: ${{ vars.ARCHIVE_URL }}
          ARCHIVE_SHA256: ${{ vars.ARCHIVE_SHA256 }}
        run: |
          cd "$RUNNER_TEMP"
          curl --fail --location --output tracewarden.tar.gz "$ARCHIVE_URL"
          echo "$ARCHIVE_SHA256  tracewarden.tar.gz" | sha256sum --check
          tar -xzf tracewarden.tar.gz --strip-components 1
          echo "$RUNNER_TEMP/bin" >> "$GITHUB_PATH"

      - name: Run the agent
        run: evals/run candidate

      - name: Compare
        run: tracewarden compare --rules policy --format markdown evals/baseline candidate >> "$GITHUB_STEP_SUMMARY"

      - name: Keep the traces
        if: failure()
        uses: actions/upload-artifact@v4
        with: {name: candidate, path: candidate}
