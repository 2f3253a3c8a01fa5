"""Finds the prose in each format of document.

- In `.md`, `.markdown`, `.mdx` and standard input, it reads paragraphs, list items, headings, table
  cells, footnotes, definitions and the text of links, and the callouts, tabs and components of
  MkDocs, MyST, MDX and Hugo. It leaves code, mathematics, HTML blocks, front matter, templates and
  the JavaScript in MDX. An `.mdx` file whose JavaScript does not parse is skipped and named.
- In `.txt`, it reads indented text too. It leaves build files such as `CMakeLists.txt`, and in a
  commit's message the trailers, git's comments and all below the scissors line.
- In `.rst`, it reads paragraphs, list items, titles, notes, tabs and the bodies of Sphinx's
  descriptions. It leaves literal blocks, roles, tables, fields and unknown directives.
- In `.tex`, it reads paragraphs, items, headings, captions and footnotes. It leaves the preamble,
  mathematics, comments, and unknown macros and environments.
- With `--comments`, it reads comments in any language that Pygments knows, and Python's docstrings.
  It leaves other strings, code, doctests, usage text and directives for tools.

A container's name says whether its content is read. `<Name>` in MDX, `:::name`, `/// name` and `{{%
name %}}` hold Markdown, so they are read unless the name speaks of code, as `CodeBlock` does. `{{<
name >}}`, `{% name %}` and MyST's directives can hold anything, so they are read only under a known
name, such as `note`.
"""
