"""Prints each test of a JUnit file with its result."""
import sys
from xml.etree import ElementTree

for case in ElementTree.parse(sys.argv[1]).iter("testcase"):
    marks = [child.tag for child in case if child.tag in ("skipped", "failure", "error")]
    print(case.get("name"), *marks or ["passed"])
