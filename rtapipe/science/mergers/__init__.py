"""A matched-filter search for compact mergers in strain; see docs/tools-bursts.md."""
