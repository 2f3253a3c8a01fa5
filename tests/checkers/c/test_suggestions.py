"""Repairs that rest on the warning's word. `+` and `-` mark the changes."""

import pytest
from warned import mend, versions

PAGE = "struct page { char *title; struct font *font; int width; };\n"
CASES = {
    "a member that is overwritten": """
void retitle(struct page *page, char *title)
{
+    free(page->title);
    page->title = title; /* !leak page->title */
}
""",
    "a member that stays in sight is reset": """
void clear(struct page *page)
{
    page->width = 0;
+    free(page->title);
+    page->title = NULL;
} /* !leak page->title */
""",
    "what an unseen function hands over, released as its type is": """
void font_unref(struct font *font);
void drop(struct font *old)
{
    font_unref(old);
}
int measure(void)
{
    struct font *font;
    int width = load(&font);
+    font_unref(font);
    return width; /* !leak font */
}
""",
    "a block from an allocator goes back through its pair": """
void *pool_alloc(size_t n) { return malloc(n); }
void pool_free(void *p);
void other(void) { char *q = pool_alloc(1); pool_free(q); }
int f(void)
{
    char *p = pool_alloc(4);
+    pool_free(p);
    return 0; /* !leak p */
}
""",
    "an alternative that holds without the pointer still does": """
int is_wide(struct page *page, int all)
{
-    if (all || (rand() && page->width > 80)) /* !null page */
+    if (all || (rand() && page != NULL && page->width > 80)) /* !null page */
        puts("wide");
    return all;
}
""",
    "a first value for a type that we cannot see": """
int area(int n)
{
-    shape_t shape;
+    shape_t shape = 0;
    if (n)
        shape = SQUARE;
    return measure(shape); /* !uninitialised shape */
}
""",
    "a guard covers the uses that follow it": """
void drop(struct page *page)
{
-    reset(page); /* !null page */
-    puts(page->title);
+    if (page != NULL)
+        reset(page); /* !null page */
+    if (page != NULL)
+        puts(page->title);
}
""",
    "a release that takes the pointer's address": """
int send(int n)
{
    item_t *item = item_new(n);
    if (n < 0) {
        item_decref(&item);
        return -1;
    }
+    item_decref(&item);
    return 0; /* !leak item */
}
""",
    "a destructor that may leave the struct itself": """
struct buffer { char *data; int is_static; };
void buffer_free(struct buffer *b)
{
    if (!b)
        return;
    free(b->data);
    if (!b->is_static)
        free(b);
}
int fill(int n)
{
    struct buffer *b = calloc(1, sizeof *b);
    if (!b)
        return -1;
    b->is_static = n;
    if (rand()) {
        buffer_free(b);
        return -1;
    }
+    buffer_free(b);
    return 0; /* !leak b */
}
""",
    "an argument is checked with the others": """
int rename_page(struct page *page, const char *title)
{
-    if (page == NULL)
+    if (page == NULL || title == NULL)
        return -1;
    page->width = strlen(title); /* !null title */
    return 0;
}
""",
    "an optional member narrows its condition": """
void draw(struct page *page, int n)
{
-    if (n > 0 && page->font->size > n) /* !null page->font */
+    if (n > 0 && page->font != NULL && page->font->size > n)
        puts("large");
    puts("drawn");
}
""",
    "a missing member counts as one of zeros": """
void draw(struct page *page)
{
-    if (!page->font->size) /* !null page->font */
+    if (page->font == NULL || !page->font->size)
        puts("plain");
    puts("drawn");
}
""",
    "each call with an optional member is skipped": """
void show(struct page *page)
{
-    puts(page->title); /* !null page->title */
+    if (page->title != NULL)
+        puts(page->title);
    puts("and");
-    fputs(page->title, stderr);
+    if (page->title != NULL)
+        fputs(page->title, stderr);
}
""",
}
LENT = """
int count(char *text)
{
    return text[0]; /* !leak text */
}
void user(void)
{
    %s
}
"""


@pytest.mark.parametrize("name", CASES)
def test_it_is_repaired_but_not_proved(name, tmp_path):
    before, after = versions(PAGE + CASES[name])
    text, [result] = mend(tmp_path, before)
    assert text == after and result.unproved


@pytest.mark.parametrize("use", ['count("a");', 'char *p = strdup("a"); count(p); free(p);'])
def test_a_parameter_that_a_caller_only_lends_is_not_released(use, tmp_path):
    [result] = mend(tmp_path, LENT % use)[1]
    assert result.reason == "we cannot tell how 'text' is lost, since user keeps it"
