# Copy to .github/workflows/route.yml. It routes boards/ in four shards, and fails on a regression
# against baseline/results.csv. Set the repository variable TRACELANE_GIT to Tracelane's git address.
name: Route
on: [pull_request]
permissions:
  contents: read

jobs:
  install:
    runs-on: ubuntu-latest
    steps:
      - run: cargo install --locked --root . --git "$TRACELANE_GIT" tracelane
        env:
          TRACELANE_GIT: ${{ vars.TRACELANE_GIT }}
      - uses: actions/upload-artifact@v4
        with: { name: tracelane, path: bin/tracelane }

  route:
    needs: install
    runs-on: ubuntu-latest
    strategy:
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with: { name: tracelane }
      # Status 1 means that a board is open or failed, which the comparison judges.
      - run: |
          chmod +x tracelane
          ./tracelane batch boards --out-dir out --shard ${{ matrix.shard }}/4 || [ $? -eq 1 ]
      - uses: actions/upload-artifact@v4
        with:
          name: shard-${{ matrix.shard }}
          path: out

  compare:
    needs: route
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with: { path: artifacts }
      - run: |
          chmod +x artifacts/tracelane/tracelane
          artifacts/tracelane/tracelane compare baseline artifacts --format markdown >> "$GITHUB_STEP_SUMMARY"
