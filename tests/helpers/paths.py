from pathlib import Path

ROOT = Path(__file__).parents[2]
HELPERS, STORED = ROOT / "tests" / "helpers", ROOT / "tests" / "stored"
CASES = ROOT / "tests" / "cases"  # made-up files in the shapes of published ones
