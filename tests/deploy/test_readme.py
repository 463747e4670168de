"""The README's example is real, and the documents' links lead somewhere."""

import json
import re
import subprocess

from processes import ROOT

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]


def test_the_curl_example_gets_the_reply_shown(url):
    readme = (ROOT / "README.md").read_text()
    command, reply = re.search(r"^\$ (curl .*?)\n(.*?)```", readme, re.M | re.S).groups()
    output = subprocess.check_output(command.replace("localhost:8080", url), shell=True, cwd=ROOT)
    assert json.loads(output) == json.loads(reply)


def test_ci_builds_with_the_oldest_and_newest_cuda_that_the_documents_name():
    tested = re.findall(r"_CUDA := (.*)", (ROOT / "make/toolkits.mk").read_text())
    assert "CUDA {} to {}".format(*tested) in (ROOT / "docs/deploy.md").read_text()


def anchors(page):
    prose = re.sub(r"(?ms)^```.*?^```", "", page.read_text())
    headings = re.findall(r"(?m)^#+ (.*)", prose)
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


def test_links_name_headings_that_exist():
    broken = [
        f"{page.name}: {target}#{anchor}"
        for page in PAGES
        for target, anchor in re.findall(r"\]\(([\w./-]*)#(.*?)\)", page.read_text())
        if anchor not in anchors(page.parent / (target or page.name))
    ]
    assert not broken


def test_links_name_files_that_exist():
    broken = [
        f"{page.name}: {target}"
        for page in PAGES
        for target in re.findall(r'(?:\]\(|src=")([\w./-]+)[)#"]', page.read_text())
        if not (page.parent / target).exists()
    ]
    assert not broken
